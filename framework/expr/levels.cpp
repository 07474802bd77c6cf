#include "expr/levels.hpp"

namespace clweave {
namespace {

Levels negated(const Levels& x) { return {x.step, -x.high, -x.low}; }

Levels either(const Levels& x, const Levels& y) {
    return {std::min(x.step, y.step), std::min(x.low, y.low), std::max(x.high, y.high)};
}

Levels sum(const Levels& x, const Levels& y) {
    return {std::min(x.step, y.step), x.low + y.low, x.high + y.high};
}

Levels product(const Levels& x, const Levels& y) {
    const auto [low, high] =
        std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
    return {x.step * y.step, low, high};
}

// Before the result is rounded or wrapped. With one operand, `x` and `y` are the same.
Levels exact_levels(std::string_view operation, const std::vector<Term>& operands, const Levels& x,
                    const Levels& y) {
    const bool unary = operands.size() == 1;
    const Term& last = operands.back();
    const double constant = last.constant && !is_complex(last.dtype) ? last.levels.low : NAN;
    if (operation == "+" || operation == "-") {
        const Levels term = operation == "-" ? negated(y) : y;
        return unary ? term : sum(x, term);
    }
    if (operation == "*" && !(is_complex(operands[0].dtype) && is_complex(last.dtype))) {
        return product(x, y);
    }
    if (operation == "/" && constant == last.levels.step) {
        return {x.step / constant, x.low / constant, x.high / constant};
    }
    if (operation == ">>" && constant >= 0 && constant < 64) {
        const double divisor = std::exp2(constant);
        return {1, std::floor(x.low / divisor), std::floor(x.high / divisor)};
    }
    if (operation == "complex" || operation == "real") {
        return either(x, y);
    }
    if (operation == "imag") {
        return either(x, {x.step, 0, 0});
    }
    return operation == "conj" ? either(x, negated(x)) : Levels{};
}

} // namespace

Levels levels_of(const Number& constant) {
    const double value = constant.value.real();
    if (constant.kind == Number::complex || !std::isfinite(value)) {
        return {};
    }
    double step = 0x1p60;
    while (step > 0x1p-60 && std::fmod(value, step) != 0) {
        step /= 2;
    }
    const bool is_exact = std::fmod(value, step) == 0 && std::abs(value) < 0x1p53;
    return is_exact ? Levels{step, value, value} : Levels{};
}

Levels levels_of(std::string_view operation, const std::vector<Term>& operands, Dtype dtype) {
    const Levels x = operands.front().levels.in(dtype);
    const Levels y = operands.back().levels.in(dtype);
    return x.known() && y.known() && dtype != Dtype::boolean
               ? exact_levels(operation, operands, x, y).in(dtype)
               : Levels::of(dtype);
}

} // namespace clweave
