#include "passes.hpp"

#include "kernels.hpp"

#include <bit>
#include <numeric>

namespace clweave::matmul {
namespace {

constexpr int32_t port_c = 2;

/// A length as a kernel sees it.
struct Length {
    int64_t value;
    bool is_argument;
    int64_t unit; ///< a divisor that the kernel knows

    /// One that fills every method's tiles gets a build of its own, which checks no bounds.
    static Length argument(int64_t value) {
        constexpr int64_t largest_tile = 256;
        return {value, true, value % largest_tile == 0 ? largest_tile : 1};
    }

    [[nodiscard]] std::string text() const {
        return is_argument ? cat("clw_length(", value, ')') : cat("(clw_index)", value);
    }
};

/// Short lengths, and powers of two up to 2^15, are constants. The rest, such as a recording's, are
/// arguments, in a few classes by their unit.
class Lengths {
  public:
    Lengths(const Product& product, const Device& device)
        : product_(product), is_cpu_(device.kind == CLW_DEVICE_CPU) {}

    [[nodiscard]] Length of(int64_t value) const {
        constexpr int64_t longest_constant = 32;
        constexpr int64_t longest_round = 1 << 15;
        const bool is_round = std::has_single_bit(static_cast<uint64_t>(value));
        const bool is_constant =
            product_.fixes_lengths || value <= (is_round ? longest_round : longest_constant);
        return is_constant ? Length{value, false, value} : Length::argument(value);
    }

    /// The flat index into `from` of the element that broadcasts to `index` of `to`.
    [[nodiscard]] std::string broadcast_index(const std::string& index, Shape from,
                                              const Shape& to) const {
        if (element_count(from) == element_count(to)) {
            return index;
        }
        from.insert(from.begin(), to.size() - from.size(), 1);
        std::string sum = "0";
        for (size_t axis = 0; axis < to.size(); ++axis) {
            if (from[axis] != 1) {
                sum += cat(" + ", index, " / ", of(element_count(to, axis + 1)).text(),
                           axis > 0 ? cat(" % ", of(to[axis]).text()) : "", " * ",
                           of(element_count(from, axis + 1)).text());
            }
        }
        return sum;
    }

    /// The elements of a hook's wide access along a last axis of that length. A CPU gains
    /// too little from them to build a program for each width.
    [[nodiscard]] int32_t hook_width(int64_t length, int64_t run, const Pass& pass) const {
        const int64_t divisor = is_cpu_ ? of(length).unit : length;
        const int64_t known = pass.has_edge_code && length >= product_.strip() ? run : divisor;
        return static_cast<int32_t>(std::gcd(std::gcd(known, run), product_.strip()));
    }

  private:
    const Product& product_;
    bool is_cpu_;
};

std::string product_text(const Product& p, const Lengths& lengths, const Slices& slices) {
    const Length m = p.free_rows ? Length::argument(p.m()) : lengths.of(p.m());
    const Length n = lengths.of(p.n());
    const Length k = lengths.of(p.k);
    const bool slices_vary = !p.fixes_lengths && slices.count > 1 &&
                             (p.batches() > 1 || m.is_argument || n.is_argument || k.is_argument);
    return render(kernels::product,
                  {{"type", p.dtype},
                   {"real", real_of(p.dtype)},
                   {"strip", vector_type(p.dtype, 16)},
                   {"parts", p.parts()},
                   {"m", p.free_rows ? "" : m.text()},
                   {"n", n.text()},
                   {"k", k.text()},
                   {"m_unit", m.unit},
                   {"n_unit", n.unit},
                   {"k_unit", k.unit},
                   {"free_rows", p.free_rows},
                   {"one_slice", slices.count == 1},
                   {"slices", Length{slices.count, slices_vary, 1}.text()},
                   {"slice_length", Length{slices.length, slices_vary || k.is_argument, 1}.text()},
                   {"matrix_a", lengths.broadcast_index("(batch)", p.a.batch, p.batch)},
                   {"matrix_b", lengths.broadcast_index("(batch)", p.b.batch, p.batch)}});
}

/// An input's element in the dtype of the arithmetic.
std::string widened(const std::string& value, Dtype from, Dtype to) {
    return from == Dtype::float16 ? converted(cat("from_float16(", value, ')'), Dtype::float32, to)
                                  : converted(value, from, to);
}

std::string load_text(const Product& p, const Lengths& lengths, const Pass& pass,
                      std::vector<Hook>& hooks) {
    std::vector<Hole> holes;
    const auto add = [&](const Operand& operand, int64_t run, char side) {
        const Shape view = operand.along_k ? Shape{operand.matrices(), operand.lines, p.k}
                                           : Shape{operand.matrices(), p.k, operand.lines};
        hooks.push_back(load_hook(operand.port, view, lengths.hook_width(view.back(), run, pass)));
        const auto value = widened("stored[j]", operand.dtype, p.dtype);
        holes.insert(holes.end(),
                     {{cat("along_k_", side), operand.along_k},
                      {cat("width_", side), hooks.back().width},
                      {cat("stored_", side), operand.dtype},
                      {cat("load_", side), cat("load", operand.port)},
                      {cat("value_", side), operand.conjugate ? value + " * (T)(1, -1)" : value}});
    };
    add(p.a, pass.run_a, 'a');
    add(p.b, pass.run_b, 'b');
    return render(kernels::load, holes);
}

/// `real` and `imag` are the text of the factor's parts. A real factor scales each part of the
/// value alone, so that an infinite part leaves the other as it is.
std::string times(std::complex<double> factor, const std::string& real, const std::string& imag,
                  const std::string& value) {
    if (factor.imag() != 0) {
        return cat("multiply_add((T)(", real, ", ", imag, "), ", value, ", (T)0)");
    }
    // NVIDIA's compiler would merge a bare product with the next stage's sum.
    return factor == 1.0 ? value : cat(real, " * ", value, " + 0");
}

std::string addend_text(const Product& p, const Lengths& lengths, const ArrayType& c,
                        std::vector<Hook>& hooks) {
    const Shape rows(c.shape.begin(), c.shape.end() - 1);
    const Shape result_rows(p.result.begin(), p.result.end() - 1);
    hooks.push_back(load_hook(port_c, {element_count(rows), c.shape.back()}));
    const auto element =
        cat("load", port_c, '(', lengths.broadcast_index("flat_row", rows, result_rows),
            c.shape.back() == 1 ? ", 0)" : ", column)");
    return times(p.beta, literal(real_of(p.dtype), p.beta.real()),
                 literal(real_of(p.dtype), p.beta.imag()), widened(element, c.dtype, p.dtype));
}

std::string store_text(const Product& p, const Lengths& lengths, const Pass& pass,
                       std::vector<Hook>& hooks) {
    const int32_t width = p.swapped ? 1 : lengths.hook_width(p.n(), pass.run_out, pass);
    hooks.push_back(
        store_hook(0, {p.batches(), p.swapped ? p.n() : p.m(), p.swapped ? p.m() : p.n()}, width));
    return render(
        kernels::store,
        {{"width", width},
         {"swapped", p.swapped},
         {"product", times(p.alpha, "alpha_real", "alpha_imag", "sum")},
         {"result", p.c ? "product + " + addend_text(p, lengths, *p.c, hooks) : "product"}});
}

struct Launch {
    Kernel kernel;
    int64_t groups;
    int64_t groups_at_once;
    std::vector<Argument> arguments;

    void enqueue(Queue& queue) const {
        if (groups_at_once == 0) {
            queue.launch(kernel, {groups}, arguments);
            return;
        }
        for (int64_t first = 0; first < groups; first += groups_at_once) {
            std::vector<Argument> all = arguments;
            all.emplace_back(first);
            queue.launch(kernel, {std::min(groups_at_once, groups - first)}, all);
        }
    }
};

/// With `partials`, the pass stores its sums there and not in the result.
Launch build_pass(Builder& builder, const Product& p, const Slices& slices, Pass pass,
                  std::optional<Buffer> partials) {
    const Lengths lengths(p, builder.device());
    std::string text = product_text(p, lengths, slices);
    if (pass.run_a > 0) {
        text += load_text(p, lengths, pass, pass.kernel.hooks);
    }
    if (pass.run_out > 0 && partials) {
        text += kernels::store_slice;
        pass.arguments.insert(pass.arguments.begin(), *partials);
    } else if (pass.run_out > 0) {
        text += store_text(p, lengths, pass, pass.kernel.hooks);
        for (const double part : {p.alpha.imag(), p.alpha.real()}) {
            pass.arguments.insert(pass.arguments.begin(),
                                  is_double(p.dtype) ? Argument(part) : static_cast<float>(part));
        }
    }
    if (p.free_rows) {
        pass.arguments.insert(pass.arguments.begin(), p.m());
    }
    pass.kernel.source.insert(0, text);
    return {builder.kernel(pass.kernel), pass.groups, pass.groups_at_once, pass.arguments};
}

Pass adding_pass(const Product& p, const Device& device, const Slices& slices, Buffer partials) {
    const int64_t count = element_count(p.result);
    const int64_t group = std::min<int64_t>(device.max_group_size, 128);
    // A small result would leave a GPU waiting for one item's loads after another.
    const auto runs = static_cast<int64_t>(std::bit_ceil<uint64_t>(ceil_div(slices.count, 16)));
    const bool shares = device.kind != CLW_DEVICE_CPU && count < 512 * device.compute_units &&
                        group % runs == 0 && group * size_of(p.dtype) <= device.local_bytes;
    const int64_t lanes = shares ? runs : 1;
    return {.kernel = {"matmul_add_slices",
                       render(kernels::add_slices, {{"group", group}, {"shares", shares}}),
                       {group}},
            .groups = ceil_div(count, group / lanes),
            .arguments = {partials, count, group / lanes},
            .run_out = 1};
}

} // namespace

Slices slice_k(const Product& product, const SliceLimits& limits) {
    constexpr int64_t most_slices = 512;
    constexpr int64_t room = 256 << 20;
    const int64_t result_bytes = element_count(product.result) * size_of(product.dtype);
    const int64_t wanted = std::max(std::min(limits.wanted, product.k / limits.shortest),
                                    ceil_div(product.k, limits.longest));
    const int64_t count =
        std::max<int64_t>(std::min({wanted, most_slices, room / result_bytes}), 1);
    const int64_t length = ceil_div(product.k, count * limits.unit) * limits.unit;
    return {ceil_div(product.k, length), length};
}

std::string vector_type(Dtype dtype, int64_t bytes) {
    return cat(opencl_type(real_of(dtype)), bytes / size_of(real_of(dtype)));
}

Enqueue build_passes(Builder& builder, const Product& product, const Slices& slices,
                     std::vector<Pass> passes) {
    std::optional<Buffer> partials;
    if (slices.count != 1) {
        const int64_t count = slices.count * element_count(product.result);
        partials = builder.scratch(product.dtype, std::max<int64_t>(count, 1));
    }
    if (slices.count > 1) {
        builder.note("sums k in ", slices.count, " slices of ", slices.length);
    }
    std::vector<Launch> launches;
    for (Pass& pass : passes) {
        launches.push_back(build_pass(builder, product, slices, std::move(pass), partials));
    }
    if (partials) {
        // This pass has no use for k, and all long odd ones give the same text.
        Product any_k = product;
        any_k.k |= 1;
        launches.push_back(build_pass(
            builder, any_k, slices, adding_pass(product, builder.device(), slices, *partials), {}));
    }
    return [launches = std::move(launches)](Queue& queue) {
        for (const Launch& launch : launches) {
            launch.enqueue(queue);
        }
    };
}

} // namespace clweave::matmul
