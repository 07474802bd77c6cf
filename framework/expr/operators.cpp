// The operators of the expression language, with NumPy's types and results.
#include "expr/terms.hpp"

namespace clweave {
namespace {

// Signed overflow is undefined in OpenCL C, so integers wrap by way of an unsigned type.
std::string wrapping(Dtype dtype, const std::string& a, const std::string& op,
                     const std::string& b) {
    const char* bits = size_of(dtype) == 8 ? "(ulong)" : "(uint)";
    return cat('(', opencl_type(dtype), ")(", bits, a, ' ', op, ' ', bits, b, ')');
}

Error undefined_for(const std::string& op, Dtype dtype, const char* fix) {
    return invalid("'", op, "' is not defined for ", dtype, "; ", fix);
}

// Bools have no arithmetic of their own beyond + and *.
Term numeric(Term type) {
    if (type.dtype == Dtype::boolean) {
        type.dtype = type.weak ? Dtype::int64 : Dtype::int8;
    }
    return type;
}

Term unary(TermWriter& w, const std::string& op, const Term& a) {
    const auto x = TermWriter::as(a, a.dtype);
    if (op == "~") {
        if (is_floating(a.dtype)) {
            throw undefined_for(op, a.dtype, "it needs bools or integers");
        }
        return w.emit(a, a.dtype == Dtype::boolean ? cat('!', x) : cat('~', x));
    }
    if (a.dtype == Dtype::boolean) {
        throw undefined_for(op, a.dtype, "use ~ to invert it, or multiply it by 1 first");
    }
    if (op == "+") {
        return a;
    }
    return w.emit(a, is_integer(a.dtype) ? wrapping(a.dtype, "0", "-", x) : cat('-', x));
}

Term sum_or_product(TermWriter& w, const std::string& op, const Term& a, const Term& b) {
    const Term type = w.common(a, b);
    const Dtype t = type.dtype;
    // A real factor scales both parts, in two products instead of four.
    const auto operand = [&](const Term& term) {
        return TermWriter::as(term, op == "*" && !is_complex(term.dtype) ? real_of(t) : t);
    };
    if (t == Dtype::boolean) {
        if (op == "-") {
            throw undefined_for(op, t, "use ^, or multiply one side by 1 first");
        }
        return w.emit(type, cat(operand(a), op == "+" ? " | " : " & ", operand(b)));
    }
    if (is_integer(t)) {
        return w.emit(type, wrapping(t, operand(a), op, operand(b)));
    }
    if (op == "*" && is_complex(a.dtype) && is_complex(b.dtype)) {
        return w.emit(type, w.math("multiply", t, cat(operand(a), ", ", operand(b))), 2);
    }
    return w.emit(type, cat(operand(a), ' ', op, ' ', operand(b)));
}

Term quotient(TermWriter& w, const Term& a, const Term& b) {
    const Term type = w.common(w.floated(a), w.floated(b));
    const Dtype t = type.dtype;
    const auto x = TermWriter::as(a, t);
    if (is_complex(b.dtype)) {
        return w.emit(type, w.math("divide", t, cat(x, ", ", TermWriter::as(b, t))), 10);
    }
    // The reciprocal of a power of two is exact, and a product is much the faster.
    int exponent = 0;
    if (b.constant && std::frexp(b.constant->value.real(), &exponent) == 0.5 &&
        std::abs(exponent) < 100) {
        return w.emit(type, cat(x, " * ", literal(real_of(t), 1 / b.constant->value.real())));
    }
    return w.emit(type, cat(x, " / ", TermWriter::as(b, real_of(t))), 8);
}

Term power(TermWriter& w, const Term& a, const Term& b) {
    const Term type = numeric(w.common(a, b));
    const Dtype t = type.dtype;
    const Term base = w.emit(type, TermWriter::as(a, t), 0);
    const auto exponent = b.constant ? b.constant->value : std::complex<double>(NAN);
    if (exponent == 2.0 && t == a.dtype && !a.magnitude_of.empty()) {
        return apply_function(w, "abs2", {{complex_of(t), a.weak, a.magnitude_of}});
    }
    if (exponent == 2.0) {
        return sum_or_product(w, "*", base, base);
    }
    if (exponent == 0.5) {
        return apply_function(w, "sqrt", {base});
    }
    if (is_integer(t) && is_signed(b.dtype)) {
        const std::string refusal =
            "an integer has no negative power; make the base real, as in 2.0";
        if (exponent.real() < 0) {
            throw invalid(refusal);
        }
        if (!b.constant) {
            w.fail_if(cat(b.code, " < 0"), refusal);
        }
    }
    const auto arguments = cat(base.code, ", ", TermWriter::as(b, t));
    return w.emit(type, is_real(t) ? cat("pow(", arguments, ')') : w.math("power", t, arguments),
                  40);
}

Term division_or_shift(TermWriter& w, const std::string& op, const Term& a, const Term& b) {
    const Term type = numeric(w.common(a, b));
    const Dtype t = type.dtype;
    const bool shift = op == "<<" || op == ">>";
    if (is_complex(t) || (shift && is_real(t))) {
        throw undefined_for(op, t, shift ? "it needs integers" : "take real() or abs() first");
    }
    const char* shifter = op == "<<" ? "shift_left" : "shift_right";
    const char* divider = op == "%" ? "remainder" : "floor_divide";
    const auto arguments = cat(TermWriter::as(a, t), ", ", TermWriter::as(b, t));
    auto code = w.math(shift ? shifter : divider, t, arguments);
    // The host divides an index by a length as fast as by a constant.
    if (const Int128 length = b.is_argument ? b.constant->whole.value_or(0) : 0;
        !shift && is_integer(t) && length > 0 && length < 1 << 30) {
        const auto x = TermWriter::as(a, t);
        code = cat("(ulong)", x, " <= INT_MAX ? (", opencl_type(t), ")clw_index_",
                   op == "%" ? "remainder(" : "quotient(", static_cast<int64_t>(length), ", ", x,
                   ") : ", code);
    }
    return w.emit(type, code, shift ? 2 : 20);
}

Term bitwise(TermWriter& w, const std::string& op, const Term& a, const Term& b) {
    const Term type = w.common(a, b);
    if (is_floating(type.dtype)) {
        throw undefined_for(op, type.dtype,
                            op == "^" ? "a power is written **"
                                      : "put comparisons in parentheses, as in (a < b) & (b < c)");
    }
    return w.emit(type,
                  cat(TermWriter::as(a, type.dtype), ' ', op, ' ', TermWriter::as(b, type.dtype)));
}

// An integer array and a weak integer compare by value, even where the array's dtype cannot hold
// it.
std::string integer_comparison(const std::string& op, const Term& a, const Term& b) {
    const auto negative = [](const Term& term) {
        return is_signed(term.dtype) ? cat('(', TermWriter::as(term, Dtype::int64), " < 0)") : "0";
    };
    const auto bits = [](const Term& term) {
        return cat("(ulong)", TermWriter::as(term, term.dtype));
    };
    if (a.dtype != Dtype::uint64 && b.dtype != Dtype::uint64) {
        return cat(TermWriter::as(a, Dtype::int64), ' ', op, ' ', TermWriter::as(b, Dtype::int64));
    }
    return cat(negative(a), " != ", negative(b), " ? ", negative(b), ' ', op, ' ', negative(a),
               " : ", bits(a), ' ', op, ' ', bits(b));
}

// In float32, 100.000001 would equal the integer 100.
bool needs_own_precision(const Term& real, const Term& other) {
    const bool is_single = real.constant && static_cast<float>(real.constant->value.real()) ==
                                                real.constant->value.real();
    return real.weak && is_real(real.dtype) && is_integer(other.dtype) && !is_single;
}

Term comparison(TermWriter& w, const std::string& op, const Term& a, const Term& b) {
    Term type = w.common(a, b);
    if (needs_own_precision(a, b) || needs_own_precision(b, a)) {
        type.dtype = std::max({type.dtype, a.dtype, b.dtype});
    }
    const Term result{.dtype = Dtype::boolean, .weak = type.weak, .is_picked = type.is_picked};
    if (!is_floating(type.dtype) && (a.weak || b.weak)) {
        return w.emit(result, integer_comparison(op, a, b));
    }
    const auto x = w.emit(type, TermWriter::as(a, type.dtype), 0).code;
    const auto y = w.emit(type, TermWriter::as(b, type.dtype), 0).code;
    if (!is_complex(type.dtype)) {
        return w.emit(result, cat(x, ' ', op, ' ', y));
    }
    if (op == "==" || op == "!=") {
        return w.emit(result, cat(op == "==" ? "all(" : "any(", x, ' ', op, ' ', y, ')'));
    }
    // NumPy orders complex numbers by their real parts, then by their imaginary parts.
    return w.emit(result, cat(x, ".x == ", y, ".x ? ", x, ".y ", op, ' ', y, ".y : ", x, ".x ", op,
                              ' ', y, ".x && isordered(", x, ".y, ", y, ".y)"));
}

} // namespace

Term apply_operator(TermWriter& writer, const std::string& symbol,
                    const std::vector<Term>& operands) {
    const Term& a = operands.front();
    const Term& b = operands.back();
    if (operands.size() == 1) {
        return unary(writer, symbol, a);
    }
    if (symbol == "+" || symbol == "-" || symbol == "*") {
        return sum_or_product(writer, symbol, a, b);
    }
    if (symbol == "/") {
        return quotient(writer, a, b);
    }
    if (symbol == "**") {
        return power(writer, a, b);
    }
    if (symbol == "//" || symbol == "%" || symbol == "<<" || symbol == ">>") {
        return division_or_shift(writer, symbol, a, b);
    }
    if (symbol == "&" || symbol == "|" || symbol == "^") {
        return bitwise(writer, symbol, a, b);
    }
    return comparison(writer, symbol, a, b);
}

} // namespace clweave
