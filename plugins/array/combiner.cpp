#include "combiner.hpp"

#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

#include <bit>
#include <limits>

namespace clweave::arrays {
namespace {

bool seeks_least(const Combiner& c) {
    return c.function == Function::min || c.function == Function::argmin;
}

/// The value that changes no total. For a floating sum that is -0, as 0 + -0 is 0.
std::string identity(const Combiner& c) {
    if (c.multiplies()) {
        return converted("1", Dtype::int32, c.value);
    }
    if (is_floating(c.value)) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const double worst = seeks_least(c) ? infinity : -infinity;
        const double part = c.adds() ? -0.0 : worst;
        return literal(c.value, part, part);
    }
    if (c.adds()) {
        return cat('(', opencl_type(c.value), ")0");
    }
    return cat("convert_", opencl_type(c.value),
               seeks_least(c) ? "_sat(ULONG_MAX)" : "_sat(LONG_MIN)");
}

/// Whether `a` strictly beats `b`. NaN beats every number; complex numbers go by their real parts
/// and then by their imaginary parts. The operators do not branch, so that loops vectorise.
std::string beats(const Combiner& c, const std::string& a, const std::string& b) {
    const char* before = seeks_least(c) ? " < " : " > ";
    if (is_complex(c.value)) {
        return cat("!any(isnan(", b, ")) & (any(isnan(", a, ")) | (", a, ".x", before, b,
                   ".x) | ((", a, ".x == ", b, ".x) & (", a, ".y", before, b, ".y)))");
    }
    if (is_real(c.value)) {
        return cat('(', b, " == ", b, ") & !(", b, seeks_least(c) ? " <= " : " >= ", a, ')');
    }
    return cat(a, before, b);
}

/// The total of `a` and then `b`.
std::string combined(const Combiner& c) {
    if (c.finds_index()) {
        return cat('(', beats(c, "a.value", "b.value"), ") || !(", beats(c, "b.value", "a.value"),
                   " || b.index < a.index) ? a : b");
    }
    if (c.adds()) {
        // Signed overflow is undefined, and unsigned wraps.
        return is_signed(c.value) ? "(long)((ulong)a + (ulong)b)" : "a + b";
    }
    if (c.multiplies()) {
        return is_complex(c.value)  ? cat('(', opencl_type(c.value),
                                          ")(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)")
               : is_signed(c.value) ? "(long)((ulong)a * (ulong)b)"
                                    : "a * b";
    }
    return cat('(', beats(c, "b", "a"), ") ? b : a");
}

std::string finished(const Combiner& c, const std::string& total, const std::string& count) {
    if (c.function == Function::mean) {
        return cat(total, " / (", opencl_type(real_of(c.value)), ')', count);
    }
    return c.finds_index() ? cat(total, ".index") : total;
}

std::string own_combine(const Combiner& c) {
    const auto type = opencl_type(c.value);
    return cat(type, " CLW_OWN(combine)(", type, " a, ", type, " b) { return ", combined(c),
               "; }\n");
}

} // namespace

std::string Combiner::definitions() const {
    return render(kernels::combiner, {{"input", input},
                                      {"value", value},
                                      {"result", result()},
                                      {"finds_index", finds_index()},
                                      {"identity", identity(*this)},
                                      {"converted", converted("x", input, value)},
                                      {"combined", combined(*this)},
                                      {"finished", finished(*this, "total", "count")}});
}

Fold Combiner::fold() const {
    const auto next = converted("in0", input, value);
    Fold form;
    form.declarations = own_combine(*this);
    form.first = cat("return ", next, ';');
    form.next = cat("return CLW_OWN(combine)(total, ", next, ");");
    return form;
}

Row Combiner::row(int64_t length, int32_t lanes, int32_t run, const Device& device) const {
    Row form;
    form.lanes = lanes;
    form.input_run = std::max(run, 1);
    const int64_t sharers = std::max(lanes, 1);
    const int64_t slots = row_slots(length, sharers, form.input_run);
    const int64_t filled = length / (sharers * form.input_run) * form.input_run;
    // No part takes more than 16 values in turn, and a CPU gets enough parts to fill its vectors.
    const bool cpu = device.kind == CLW_DEVICE_CPU;
    const auto parts = static_cast<int64_t>(
        std::max(std::bit_ceil<uint64_t>(ceil_div(slots, 16)),
                 std::min<uint64_t>(std::bit_floor<uint64_t>(slots), cpu ? 32 : 2)));
    // Only unrolled loops leave `in` in a GPU's registers, of which a lane has at most 256.
    const bool unroll = !cpu && slots <= 256;
    form.registers = static_cast<int32_t>(slots * ceil_div(size_of(input), 4) +
                                          (parts + 1) * ceil_div(size_of(value), 4));
    int64_t levels = 0;
    for (int64_t totals = sharers; totals > 1; totals = ceil_div(totals, 8), ++levels) {
        form.local_bytes += totals * size_of(value);
    }
    form.declarations = own_combine(*this);
    form.body = render(kernels::reduce_row, {{"length", length},
                                             {"lanes", sharers},
                                             {"run", form.input_run},
                                             {"slots", slots},
                                             {"parts", parts},
                                             {"unguarded", filled / parts * parts},
                                             {"levels", levels},
                                             {"unroll", unroll ? "#pragma unroll" : ""},
                                             {"identity", identity(*this)},
                                             {"converted", converted("in[slot]", input, value)},
                                             {"finished", finished(*this, "total", cat(length))}});
    return form;
}

} // namespace clweave::arrays
