// Operations with the faults that `clweave test-plugin` must find, and their sound twins.
#include <clweave/sdk.hpp>

using namespace clweave;

namespace {

ArrayType type_of_input(const Stage& stage) { return stage.input(); }

// y[k] = x[k] + x[k - 1] within a row, by way of scratch. One program serves every fault.
Enqueue prepare_pairs(const Stage& stage, Builder& builder) {
    const char* source = R"(
CLW_KERNEL void pairs(CLW_PARAMS, global const float* x, global float* y, long length) {
    const long k = get_group_id(0);
    y[k] = x[k] + (k % length > 0 ? x[k - 1] : 0);
})";
    const std::string& fault = stage.text("fault");
    const int64_t count = stage.input().count();
    const int64_t length = stage.input().shape.back();
    const Kernel kernel = builder.kernel({"pairs", source, {1}});
    const Buffer x = builder.input();
    const Buffer y = builder.output();
    const Buffer scratch = builder.scratch(Dtype::float32, count - (fault == "scratch" ? 1 : 0));
    const int64_t items = count + (fault == "overrun" ? 1 : 0) - (fault == "short" ? 1 : 0);
    return [=](Queue& queue) {
        queue.launch(kernel, {count}, {x, scratch, length});
        queue.launch(kernel, {items}, {x, y, length});
    };
}

ArrayType infer_pairs(const Stage& stage) {
    return stage.text("fault") == "dtype" ? stage.input().with(Dtype::float64) : stage.input();
}

void split_pairs(const Stage& stage, Piece& piece) {
    piece.halo(stage.input().rank() - 1, stage.text("fault") == "halo" ? 0 : 1, 0);
}

// Rolls eight elements by one. The faulty inverse rolls them the other way.
Point roll(const Stage& stage, const Device& /*device*/) {
    return Point::gather("return in0((i0 + 7) % 8);",
                         cat("put((i0 + ", stage.text("fault") == "scatter" ? 7 : 1, ") % 8);"));
}

Enqueue prepare_twice(const Stage& stage, Builder& builder) {
    const Shape view{stage.input().count()};
    const Kernel kernel = builder.kernel({"twice",
                                          "CLW_KERNEL void twice(CLW_PARAMS) { "
                                          "store0(get_group_id(0), 2 * load0(get_group_id(0))); }",
                                          {1},
                                          {load_hook(0, view), store_hook(0, view)}});
    return [=](Queue& queue) { queue.launch(kernel, {view[0]}); };
}

// Its faulty row form triples.
Row twice_row(const Stage& stage, const Device& /*device*/, int32_t lanes, int32_t /*run*/) {
    Row row{lanes};
    row.body =
        cat("for (int j = 0; j < ", row_slots(stage.input().shape.back(), std::max(lanes, 1), 1),
            "; ++j) out[j] = ", stage.text("fault") == "row" ? 3 : 2, " * in[j];");
    return row;
}

// Running sums. One fault forgets the earlier blocks, and one adds their sum last.
Enqueue prepare_sums(const Stage& stage, Builder& builder) {
    const char* source = R"(
CLW_KERNEL void sums(CLW_PARAMS, global const float* x, global float* y, long count, float first,
                     float last, global const float* before, global float* after) {
    float sum = first * *before;
    for (long k = 0; k < count; ++k) {
        sum += x[k];
        *after = y[k] = sum + last * *before;
    }
})";
    const Kernel kernel = builder.kernel({"sums", source});
    const State state = builder.state(stage, {Dtype::float32, {1}});
    const auto is = [&](const char* fault) { return stage.text("fault") == fault ? 1.0F : 0.0F; };
    const std::vector<Argument> arguments{builder.input(), builder.output(), stage.input().count(),
                                          is("none"),      is("bits"),       state.before,
                                          state.after};
    return [=](Queue& queue) { queue.launch(kernel, {1}, arguments); };
}

// Numbers the elements of uint8[4, 6].
class Counter : public Source {
  public:
    explicit Counter(std::string fault) : fault_(std::move(fault)) {}

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        for_each_run(region, {4, 6}, [&](int64_t in_array, int64_t in_region, int64_t count) {
            count += (fault_ == "overrun" ? 1 : 0) - (fault_ == "short" ? 1 : 0);
            for (int64_t k = 0; k < count; ++k) {
                data[in_region + k] =
                    static_cast<std::byte>((fault_ == "region" ? in_region : in_array) + k);
            }
        });
        return std::nullopt;
    }

  private:
    std::string fault_;
};

} // namespace

CLWEAVE_PLUGIN("flawed", "1.0.0", plugin) {
    // Example k + 1 has fault k, and the first is "none".
    const auto add = [&](const char* name, const std::vector<std::string>& faults,
                         const char* before) -> Operation& {
        Operation& operation = plugin.operation(name, "").choice("fault", faults, "");
        for (const auto& fault : faults) {
            operation.example(cat(before, "- {op: ", name, ", fault: ", fault, '}'));
        }
        return operation;
    };
    add("pairs", {"none", "overrun", "scratch", "short", "dtype", "halo"},
        "- {op: random, shape: [5, 16]}\n")
        .input("x")
        .infer(infer_pairs)
        .prepare(prepare_pairs)
        .split(split_pairs);
    add("roll", {"none", "scatter"}, "- {op: random, shape: 8}\n")
        .input("x")
        .infer(type_of_input)
        .point(roll);
    add("twice", {"none", "row"}, "- {op: random, shape: 8}\n")
        .input("x")
        .infer(type_of_input)
        .prepare(prepare_twice)
        .anchor()
        .row(twice_row);
    add("sums", {"none", "state", "bits"}, "- {op: random, shape: 99}\n")
        .input("x")
        .infer(type_of_input)
        .prepare(prepare_sums)
        .stream({.state = {{Dtype::float32, {1}}}});
    add("lagged", {"none", "history"}, "- {op: random, shape: 99}\n")
        .input("x")
        .infer(type_of_input)
        .point([](const Stage&, const Device&) {
            return Point::gather("return i0 > 0 ? in0(i0 - 1) : 0;");
        })
        .stream([](const Stage& stage) {
            return Streaming{.history = stage.text("fault") == "history" ? 0 : 1};
        });
    add("counter", {"none", "overrun", "short", "region"}, "")
        .infer([](const Stage&) {
            return ArrayType(Dtype::uint8, {4, 6});
        })
        .source([](const Stage& stage) { return std::make_unique<Counter>(stage.text("fault")); });
    plugin.pointwise("bare", "Has no example.").input("x").body("return x;");
}
