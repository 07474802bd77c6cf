#include "expr/terms.hpp"

#include "core/template.hpp"
#include "kernels.hpp"

#include <bit>
#include <numbers>

namespace clweave {
namespace {

Number::Kind kind_of(Dtype dtype) {
    if (is_floating(dtype)) {
        return is_complex(dtype) ? Number::complex : Number::real;
    }
    return dtype == Dtype::boolean ? Number::boolean : Number::integer;
}

// The bits travel in halves, since a clw_length may have only 32.
std::string argument_text(uint64_t bits, Dtype dtype) {
    const auto half = [&](int shift) {
        return cat("(uint)clw_length(", static_cast<int32_t>(bits >> shift), ')');
    };
    const auto all = size_of(dtype) == 8 ? cat("upsample(", half(32), ", ", half(0), ')') : half(0);
    const auto type = opencl_type(dtype);
    return is_real(dtype) ? cat("as_", type, '(', all, ')') : cat("((", type, ')', all, ')');
}

std::string floating_text(const Term& term, Dtype dtype, std::complex<double> value) {
    if (!term.is_argument) {
        return literal(dtype, value.real(), value.imag());
    }
    const auto part = [&](double x) {
        return argument_text(is_double(dtype) ? std::bit_cast<uint64_t>(x)
                                              : std::bit_cast<uint32_t>(static_cast<float>(x)),
                             real_of(dtype));
    };
    return is_complex(dtype) ? cat("((", opencl_type(dtype), ")(", part(value.real()), ", ",
                                   part(value.imag()), "))")
                             : part(value.real());
}

std::string integer_text(const Term& term, Int128 n, Dtype dtype) {
    const int64_t bits = 8 * size_of(dtype) - (is_signed(dtype) ? 1 : 0);
    const Int128 least = is_signed(dtype) ? -(Int128{1} << bits) : 0;
    if (n < least || n >= Int128{1} << bits) {
        throw invalid(dtype, " cannot hold the integer ", Number::of(n),
                      "; cast the array to a wider type first, or write a real number");
    }
    return term.is_argument ? argument_text(static_cast<uint64_t>(n), dtype)
                            : cat("((", opencl_type(dtype), ')', static_cast<uint64_t>(n), "UL)");
}

std::string constant_as(const Term& term, const Number& number, Dtype dtype) {
    const Int128 n = number.whole.value_or(0);
    if (dtype == Dtype::boolean) {
        return number.value != 0.0 ? "((uchar)1)" : "((uchar)0)";
    }
    if (is_integer(dtype)) {
        return integer_text(term, n, dtype);
    }
    if (number.kind == Number::integer) {
        const double rounded = is_double(dtype) ? static_cast<double>(n) : static_cast<float>(n);
        if (term.is_literal && static_cast<Int128>(rounded) != n) {
            throw invalid(dtype, " cannot hold the integer ", number, " exactly; write ", number,
                          ".0 to round it, or use a wider dtype");
        }
        return floating_text(term, dtype, rounded);
    }
    return floating_text(term, dtype, number.value);
}

std::string library(Dtype dtype) {
    const Dtype real = real_of(dtype);
    if (is_integer(dtype)) {
        return fill_template(kernels::integer_math,
                             {{"T", dtype}, {"U", size_of(dtype) == 8 ? "ulong" : "uint"}});
    }
    const Hole pi("pi", literal(real, std::numbers::pi));
    if (is_real(dtype)) {
        return fill_template(kernels::real_math,
                             {{"T", real}, pi, {"is_float", is_double(real) ? 0 : 1}});
    }
    return fill_template(kernels::complex_math, {{"T", real},
                                                 pi,
                                                 {"log2_e", literal(real, std::numbers::log2e)},
                                                 {"log10_e", literal(real, std::numbers::log10e)}});
}

} // namespace

Term TermWriter::constant(const Number& number, bool is_literal) const {
    const Dtype real = has_float64_ ? Dtype::float64 : Dtype::float32;
    const Dtype integer = number.whole > INT64_MAX ? Dtype::uint64 : Dtype::int64;
    const std::array by_kind{Dtype::boolean, integer, real, complex_of(real)};
    return {by_kind.at(number.kind), true, "", number, is_literal};
}

Term TermWriter::emit(const Term& like, const std::string& code, int32_t cost) {
    const auto name = cat('e', variables_++);
    point_.body += cat("const ", opencl_type(like.dtype), ' ', name, " = ", code, ";\n");
    point_.cost += is_complex(like.dtype) ? 3 * cost : cost;
    return {.dtype = like.dtype, .weak = like.weak, .code = name, .is_picked = like.is_picked};
}

std::string TermWriter::as(const Term& term, Dtype dtype) {
    return term.constant ? constant_as(term, *term.constant, dtype)
                         : converted(term.code, term.dtype, dtype);
}

Term TermWriter::common(const Term& a, const Term& b) const {
    if (a.weak && b.weak) {
        return {.dtype = std::max(a.dtype, b.dtype),
                .weak = true,
                .is_picked = a.is_picked || b.is_picked};
    }
    if (!a.weak && !b.weak) {
        return {promote(a.dtype, b.dtype)};
    }
    const Term& array = a.weak ? b : a;
    const Dtype weak = a.weak ? a.dtype : b.dtype;
    if ((a.weak ? a : b).is_picked && is_integer(weak) && is_narrow_integer(array.dtype)) {
        return {weak};
    }
    if (kind_of(weak) <= kind_of(array.dtype)) {
        return {array.dtype};
    }
    if (is_integer(weak)) {
        return {weak};
    }
    const Term real = floated(array);
    return {is_complex(weak) ? complex_of(real.dtype) : real.dtype, real.weak};
}

Term TermWriter::floated(const Term& term) const {
    // A bool has no precision of its own: float32 would spoil x + (x > 0) * 0.1 for float64.
    if ((term.weak && !is_floating(term.dtype)) || term.dtype == Dtype::boolean) {
        return {has_float64_ ? Dtype::float64 : Dtype::float32, true};
    }
    return {floating(term.dtype, wide_), term.weak};
}

std::string TermWriter::math(std::string_view function, Dtype dtype, const std::string& arguments) {
    libraries_.insert(dtype);
    return cat("clw_", function, '_', opencl_type(dtype), '(', arguments, ')');
}

void TermWriter::fail_if(const std::string& condition, const std::string& message) {
    point_.body += cat("if (", condition, ") clw_fail();\n");
    point_.failure = message;
}

Point TermWriter::finish(const std::string& result) {
    for (const Dtype dtype : libraries_) {
        point_.declarations += library(dtype);
    }
    point_.body += cat("return ", result, ';');
    return point_;
}

} // namespace clweave
