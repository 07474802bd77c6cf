#include "chunks.hpp"

#include <clweave/sdk/running_total.hpp>

#include <bit>
#include <numeric>

namespace clweave::matmul {
namespace {

/// Devices do about this many multiply-adds in the time that a copy takes for one byte.
constexpr double terms_per_byte = 8;

struct Footprint {
    int64_t total = 0;
    int64_t largest = 0;

    [[nodiscard]] bool fits(const Device& device, int64_t times) const {
        return total <= device.memory_bytes / times && largest <= device.max_buffer_bytes;
    }
};

/// Of the operands, their packed copies and the result.
Footprint footprint(const Product& p, const Variant& variant) {
    const auto stored = [&](const Operand& operand) {
        return operand.matrices() * operand.lines * p.k * size_of(operand.dtype);
    };
    const auto [packed_a, packed_b] = variant.packed(p);
    Footprint sum;
    for (const int64_t bytes : {stored(p.a), stored(p.b), packed_a, packed_b,
                                element_count(p.result) * size_of(p.dtype)}) {
        sum = {sum.total + bytes, std::max(sum.largest, bytes)};
    }
    return sum;
}

/// The length of k for each product of the batch, or 0 if k can stay whole.
int64_t run_length(const Product& p, const Device& device, const Variant& variant) {
    constexpr int64_t shortest = 64;
    Product block = small_block(p, device);
    if (p.k <= shortest || has_room_for(block, variant, device) ||
        footprint(p, variant).fits(device, 1)) {
        return 0;
    }
    // With room for several blocks, a chunk can use what it loads more often.
    block.k = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(p.k - 1)));
    while (block.k > shortest && !footprint(block, variant).fits(device, 8)) {
        block.k /= 2;
    }
    return block.k;
}

/// An operand with k in runs of `length`, which are a last batch axis.
Array in_runs(const Stage& stage, Subgraph& graph, size_t port, Array x, int64_t length) {
    Shape shape = stage.input(port).shape;
    const size_t axis = k_axis(stage, port);
    const int64_t runs = ceil_div(shape[axis], length);
    if (const int64_t missing = runs * length - shape[axis]; missing > 0) {
        x = graph.add("pad", {x}, options({{"axis", axis}, {"after", missing}}));
    }
    if (shape.size() == 1) {
        shape = stores_k_last(stage, port) ? Shape{runs, 1, length} : Shape{runs, length, 1};
        return graph.add("reshape", {x}, options({{"shape", shape}}));
    }
    shape[axis] = length;
    shape.insert(shape.begin() + static_cast<int64_t>(axis), runs);
    x = graph.add("reshape", {x}, options({{"shape", shape}}));
    if (!stores_k_last(stage, port)) {
        return x;
    }
    Shape axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes[axis - 1], axes[axis]);
    return graph.add("transpose", {x}, options({{"axes", axes}}));
}

/// With the precision of `like`.
Array widened(Subgraph& graph, Array x, Dtype like) {
    const Dtype now = graph.type(x).dtype;
    const Dtype wanted = is_complex(now) ? complex_of(like) : real_of(like);
    return now == wanted ? x : graph.add("cast", {x}, options({{"dtype", wanted}}));
}

Array plus_addend(const Stage& stage, Subgraph& graph, const Product& p, Array sum) {
    const bool complex = stage.value("beta").kind == CLW_VALUE_COMPLEX;
    const Array beta =
        graph.add("constant", {},
                  options({{"values", complex ? stage.value("beta") : Value(p.beta.real())},
                           {"dtype", complex ? p.dtype : real_of(p.dtype)}}));
    return graph.add("map", {sum, beta, widened(graph, Subgraph::input(2), p.dtype)},
                     options({{"expr", p.beta == 1.0 && !complex ? "x + z" : "x + y * z"}}));
}

} // namespace

Product one_matrix(Product p) {
    p.batch = p.a.batch = p.b.batch = {};
    p.result = {p.m(), p.n()};
    return p;
}

Product small_block(Product p, const Device& device) {
    const int64_t lines = device.kind == CLW_DEVICE_CPU ? 32 : 128;
    p.a.lines = std::min(p.m(), lines);
    p.b.lines = std::min(p.n(), lines);
    return one_matrix(p);
}

bool has_room_for(const Product& block, const Variant& variant, const Device& device) {
    return footprint(block, variant).fits(device, 2);
}

void expand_into(const char* operation, const Stage& stage, Subgraph& graph, Value more_options) {
    std::vector<Array> inputs;
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        inputs.push_back(Subgraph::input(port));
    }
    for (const std::string& key : stage.options.keys) {
        more_options.set(key, stage.value(key));
    }
    graph.output(graph.add(operation, inputs, more_options));
}

void split_block(const Stage& stage, Piece& piece) {
    const std::array has_lines{stage.input(0).rank() > 1, stage.input(1).rank() > 1};
    const size_t batch_rank = piece.output.shape.size() - std::ranges::count(has_lines, true);
    if (stage.has("gram")) {
        for (const size_t axis : {batch_rank, batch_rank + 1}) {
            piece.output.set(axis, 0, stage.output().shape[axis]);
        }
    }
    size_t next_line = batch_rank;
    for (size_t port = 0; port < 2; ++port) {
        if (!has_lines.at(port)) {
            continue;
        }
        const Shape& shape = stage.input(port).shape;
        piece.follow(port, line_axis(stage, port), next_line++);
        for (size_t axis = 0; axis + 2 < shape.size(); ++axis) {
            if (shape[axis] != 1) {
                piece.follow(port, axis, batch_rank + 2 - shape.size() + axis);
            }
        }
    }
    if (stage.inputs.size() > 2) {
        piece.broadcast(2);
    }
    const Dtype dtype = stage.output().dtype;
    const auto results = static_cast<double>(piece.output.count());
    const auto terms = static_cast<double>(stage.input(0).shape[k_axis(stage, 0)]) *
                       (is_complex(dtype) ? 4 : 1) * (is_double(dtype) ? 2 : 1);
    piece.work = results * (terms / terms_per_byte + static_cast<double>(size_of(dtype)));
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        piece.work +=
            static_cast<double>(piece.inputs[port].count() * size_of(stage.input(port).dtype));
    }
}

void expand_long_sum(const Stage& stage, Subgraph& graph, const Variant& variant) {
    const Product p = product_of(stage);
    const int64_t length = run_length(p, graph.device(), variant);
    // The host sizes a chunk by its arrays, so it would not see that only the copies are too large.
    if (length != 0 && variant.packed(p) != std::array<int64_t, 2>{} &&
        footprint(p, {}).total / 4 <= graph.device().memory_bytes) {
        expand_into("matmul_unpacked", stage, graph);
        return;
    }
    // The runs need an axis of their own.
    if (length == 0 || p.result.size() == CLW_MAX_RANK) {
        return;
    }
    // c may be wider than both operands, and then sets the precision of the sum.
    const Array a = p.c ? widened(graph, Subgraph::input(0), p.dtype) : Subgraph::input(0);
    Array x = graph.add(
        p.allows_packing ? "matmul" : "matmul_unpacked",
        {in_runs(stage, graph, 0, a, length), in_runs(stage, graph, 1, Subgraph::input(1), length)},
        stage.options);
    x = graph.add("reduce", {x}, options({{"fn", "sum"}, {"axis", -3}}));
    x = graph.add("reshape", {x}, options({{"shape", stage.output().shape}}));
    graph.output(p.c ? plus_addend(stage, graph, p, x) : x);
}

Streaming product_streaming(const Stage& stage) {
    const auto sums_a_stream = [&](size_t port) {
        return stage.input(port).shape[k_axis(stage, port)] == unknown;
    };
    const Shape& result = stage.output().shape;
    const Shape addend = stage.inputs.size() > 2 ? stage.input(2).shape : Shape();
    bool fits = sums_a_stream(0) == sums_a_stream(1);
    for (size_t back = 1; back <= addend.size(); ++back) {
        const int64_t length = addend[addend.size() - back];
        fits = fits && (length == 1 || length == result[result.size() - back]);
    }
    if (!fits) {
        throw invalid("needs the stream to be as long as another input");
    }
    if (!sums_a_stream(0)) {
        return {};
    }
    return {.kind = Streaming::Kind::total, .state = {stage.output(), stage.output()}};
}

void expand_block_of_sum(Stage stage, Subgraph& graph) {
    stage.inputs.resize(stage.inputs.size() - stage.state_count());
    const Product p = product_of(stage);
    const auto first = static_cast<int32_t>(stage.inputs.size());
    const Array a = p.c ? widened(graph, Subgraph::input(0), p.dtype) : Subgraph::input(0);
    Array term = graph.add("matmul", {a, Subgraph::input(1)}, stage.options);
    if (graph.type(term).dtype != p.dtype) {
        term = graph.add("cast", {term}, options({{"dtype", p.dtype}}));
    }
    const RunningTotal total =
        RunningTotal{Subgraph::input(first), Subgraph::input(first + 1)}.plus(graph, term);
    graph.output(p.c ? plus_addend(stage, graph, p, total.value(graph)) : total.value(graph));
    graph.output(total.sum);
    graph.output(total.lost);
}

} // namespace clweave::matmul
