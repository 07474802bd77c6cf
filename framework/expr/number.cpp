#include "expr/number.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace clweave {
namespace {

constexpr Int128 integer_limit = Int128{1} << 126;

Error too_large() {
    return invalid("an integer here reaches 2**126; write it as a real number, such as 1e40");
}

Int128 checked(Int128 n) {
    if (n >= integer_limit || n <= -integer_limit) {
        throw too_large();
    }
    return n;
}

Int128 product(Int128 a, Int128 b) {
    Int128 result = 0;
    if (__builtin_mul_overflow(a, b, &result)) {
        throw too_large();
    }
    return checked(result);
}

Int128 power(Int128 base, Int128 exponent) {
    Int128 result = (exponent & 1) != 0 ? base : 1;
    while ((exponent >>= 1) > 0) {
        base = product(base, base);
        result = (exponent & 1) != 0 ? product(result, base) : result;
    }
    return result;
}

std::optional<Int128> parse_digits(std::string_view digits, int base) {
    Int128 n = 0;
    for (const char& c : digits) {
        int digit = 0;
        if (std::from_chars(&c, &c + 1, digit, base).ec != std::errc()) {
            return std::nullopt;
        }
        n = product(n, base) + digit;
    }
    return digits.empty() ? std::nullopt : std::optional(checked(n));
}

// The integer that a literal such as 1.5e18 spells, which its double may have rounded.
std::optional<Int128> spelled_integer(const std::string& text, double value) {
    if (value >= 1e30) {
        return std::nullopt;
    }
    const size_t e = std::min(text.find_first_of("eE"), text.size());
    std::string digits = text.substr(0, e);
    long exponent =
        e < text.size() ? std::clamp(std::strtol(&text[e + 1], nullptr, 10), -99'999L, 99'999L) : 0;
    if (const size_t point = digits.find('.'); point != std::string::npos) {
        digits.erase(point, 1);
        exponent -= static_cast<long>(digits.size() - point);
    }
    for (; !digits.empty() && digits.back() == '0'; digits.pop_back()) {
        ++exponent;
    }
    if (digits.empty()) {
        return 0;
    }
    if (exponent < 0 || exponent > 30) {
        return std::nullopt;
    }
    return product(parse_digits(digits, 10).value_or(0), power(10, exponent));
}

template <class T> std::optional<Number> compare(std::string_view op, T a, T b) {
    const std::map<std::string_view, bool> results{{"<", a < b},   {"<=", a <= b}, {">", a > b},
                                                   {">=", a >= b}, {"==", a == b}, {"!=", a != b}};
    const auto found = results.find(op);
    return found == results.end() ? std::nullopt : std::optional(Number::of(found->second));
}

template <class T> std::optional<T> ring_operation(std::string_view op, T a, T b) {
    if (op == "+") {
        return a + b;
    }
    if (op == "-") {
        return a - b;
    }
    if (op != "*") {
        return std::nullopt;
    }
    if constexpr (std::is_same_v<T, Int128>) {
        return product(a, b);
    } else {
        return a * b;
    }
}

std::optional<Number> fold_reals(std::string_view op, double a, double b) {
    if (const auto result = ring_operation(op, a, b)) {
        return Number::of(*result);
    }
    if (op == "/" || op == "**") {
        return Number::of(op == "/" ? a / b : std::pow(a, b));
    }
    if (op == "%" || op == "//") {
        const double r = std::fmod(a, b);
        const bool below = r != 0 && (r < 0) != (b < 0);
        if (op == "%") {
            return Number::of(std::copysign(below ? r + b : r, b));
        }
        const double q = b == 0 ? a / b : (a - r) / b - (below ? 1 : 0);
        const double low = std::floor(q);
        return Number::of(std::copysign(q - low > 0.5 ? low + 1 : low, a / b));
    }
    if (op == "atan2" || op == "complex") {
        return op == "atan2" ? Number::of(std::atan2(a, b)) : Number::of(std::complex(a, b));
    }
    if (op == "hypot") {
        return Number::of(std::hypot(a, b));
    }
    if (op == "min" || op == "max") {
        return Number::of(std::isnan(a) || (op == "min" ? a < b : a > b) ? a : b);
    }
    return compare(op, a, b);
}

std::optional<Int128> integer_operation(std::string_view op, Int128 a, Int128 b) {
    if (const auto result = ring_operation(op, a, b)) {
        return result;
    }
    if (op == "%" || op == "//") {
        if (b == 0) {
            return 0;
        }
        const bool below = a % b != 0 && (a < 0) != (b < 0);
        return op == "%" ? a % b + (below ? b : 0) : a / b - (below ? 1 : 0);
    }
    if (b >= 0 && (op == "**" || op == "<<")) {
        return op == "**" ? power(a, b) : product(a, power(2, b));
    }
    if (b >= 0 && op == ">>") {
        return a >> std::min<Int128>(b, 127);
    }
    const std::map<std::string_view, Int128> results{
        {"&", a & b}, {"|", a | b}, {"^", a ^ b}, {"min", std::min(a, b)}, {"max", std::max(a, b)}};
    const auto found = results.find(op);
    return found != results.end() ? std::optional(found->second) : std::nullopt;
}

using Complex = std::complex<double>;

// A small whole exponent goes by products, so that 2j**2 is exactly -4.
Complex complex_power(Complex base, const Number& exponent) {
    const Int128 n = exponent.whole.value_or(integer_limit);
    if (exponent.kind == Number::complex || n < -100 || n > 100) {
        return std::pow(base, exponent.value);
    }
    Complex result = 1;
    for (Int128 k = n < 0 ? -n : n; k > 0; --k) {
        result *= base;
    }
    return n < 0 ? 1.0 / result : result;
}

std::optional<Number> complex_function(std::string_view name, Complex z) {
    const std::map<std::string_view, Complex> complexes{
        {"sqrt", std::sqrt(z)},   {"exp", std::exp(z)},
        {"log", std::log(z)},     {"log2", std::log(z) / std::log(2.0)},
        {"log10", std::log10(z)}, {"sin", std::sin(z)},
        {"cos", std::cos(z)},     {"tan", std::tan(z)},
        {"tanh", std::tanh(z)},   {"conj", std::conj(z)},
        {"asin", std::asin(z)},   {"acos", std::acos(z)},
        {"atan", std::atan(z)},   {"sinh", std::sinh(z)},
        {"cosh", std::cosh(z)}};
    const std::map<std::string_view, double> reals{{"abs", std::abs(z)},
                                                   {"abs2", std::norm(z)},
                                                   {"angle", std::arg(z)},
                                                   {"real", z.real()},
                                                   {"imag", z.imag()}};
    if (const auto found = complexes.find(name); found != complexes.end()) {
        return Number::of(found->second);
    }
    const auto found = reals.find(name);
    return found != reals.end() ? std::optional(Number::of(found->second)) : std::nullopt;
}

} // namespace

Number Number::of(double x) {
    const bool exact = std::abs(x) <= 0x1p53 && x == std::trunc(x);
    return {real, exact ? std::optional(static_cast<Int128>(x)) : std::nullopt, x};
}

std::string to_string(const Number& number) {
    if (number.kind == Number::complex) {
        return cat(number.value.real(), number.value.imag() < 0 ? "" : "+", number.value.imag(),
                   'j');
    }
    if (number.kind == Number::real) {
        return cat(number.value.real());
    }
    const Int128 n = number.whole.value_or(0);
    std::string digits;
    for (Int128 rest = n < 0 ? -n : n; rest > 0 || digits.empty(); rest /= 10) {
        digits.insert(digits.begin(), static_cast<char>('0' + rest % 10));
    }
    return (n < 0 ? "-" : "") + digits;
}

std::optional<Number> parse_number(std::string_view written) {
    std::string text(written);
    std::erase(text, '_');
    for (const auto& [prefix, base] : {std::pair{"0x", 16}, {"0X", 16}, {"0o", 8}, {"0b", 2}}) {
        if (text.starts_with(prefix)) {
            const auto n = parse_digits(text.substr(2), base);
            return n ? std::optional(Number::of(*n)) : std::nullopt;
        }
    }
    if (text.find_first_not_of("0123456789") == std::string::npos) {
        return Number::of(parse_digits(text, 10).value_or(0));
    }
    const bool imaginary = text.ends_with('j') || text.ends_with('J');
    const char* end = text.data() + text.size() - (imaginary ? 1 : 0);
    double value = 0;
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ptr != end) {
        return std::nullopt;
    }
    if (parsed.ec != std::errc()) {
        throw invalid(written, " is outside the range of float64");
    }
    return imaginary ? Number::of(std::complex(0.0, value))
                     : Number{Number::real, spelled_integer(text, value), value};
}

std::optional<Number> fold_constants(std::string_view operation, const Number& a) {
    using Function = double (*)(double);
    static const std::map<std::string_view, Function> functions{
        {"sqrt", std::sqrt},
        {"exp", std::exp},
        {"log", std::log},
        {"log2", std::log2},
        {"log10", std::log10},
        {"sin", std::sin},
        {"cos", std::cos},
        {"tan", std::tan},
        {"tanh", std::tanh},
        {"asin", std::asin},
        {"acos", std::acos},
        {"atan", std::atan},
        {"sinh", std::sinh},
        {"cosh", std::cosh},
        {"log1p", std::log1p},
        {"expm1", std::expm1},
        {"sign", [](double x) { return x > 0   ? 1
                                       : x < 0 ? -1
                                               : std::abs(x); }},
        {"floor", std::floor},
        {"ceil", std::ceil},
        {"round", std::rint},
        {"abs2", [](double x) { return x * x; }}};
    if (a.kind == Number::boolean) {
        return std::nullopt;
    }
    const bool rounds = operation == "floor" || operation == "ceil" || operation == "round";
    const bool absolute = operation == "abs" && a.kind != Number::complex;
    if (operation == "-" || (absolute && std::signbit(a.value.real()))) {
        return Number{a.kind, a.whole ? std::optional(-*a.whole) : std::nullopt,
                      a.kind == Number::complex ? 0.0 - a.value : -a.value.real()};
    }
    if (operation == "+" || absolute || (rounds && a.kind == Number::integer)) {
        return a;
    }
    if (operation == "sign" && a.kind == Number::integer) {
        return Number::of(std::clamp<Int128>(a.whole.value_or(0), -1, 1));
    }
    if (operation == "~" && a.kind == Number::integer) {
        return Number::of(~a.whole.value_or(0));
    }
    if (a.kind == Number::complex) {
        return complex_function(operation, a.value);
    }
    const auto function = functions.find(operation);
    if (function == functions.end()) {
        return std::nullopt;
    }
    return Number::of(function->second(a.value.real()));
}

std::optional<Number> fold_constants(std::string_view operation, const Number& a, const Number& b) {
    const auto kind = std::max(a.kind, b.kind);
    if (kind == Number::boolean) {
        return std::nullopt;
    }
    if (kind == Number::complex && operation == "**") {
        return Number::of(complex_power(a.value, b));
    }
    if (kind == Number::complex) {
        const auto result =
            operation == "/" ? a.value / b.value : ring_operation(operation, a.value, b.value);
        return result ? std::optional(Number::of(*result)) : std::nullopt;
    }
    if (kind == Number::integer) {
        const Int128 x = a.whole.value_or(0);
        const Int128 y = b.whole.value_or(0);
        if (const auto result = integer_operation(operation, x, y)) {
            return Number::of(checked(*result));
        }
        if (operation == "/" && y != 0 && x % y == 0) {
            const Int128 quotient = x / y;
            return Number{Number::real, quotient, static_cast<double>(quotient)};
        }
        if (auto result = compare(operation, x, y)) {
            return result;
        }
    }
    auto result = fold_reals(operation, a.value.real(), b.value.real());
    // 1e18 + 1 is whole, though no double holds it.
    if (result && a.whole && b.whole && std::abs(result->value.real()) < 1e30) {
        if (const auto exact = ring_operation(operation, *a.whole, *b.whole)) {
            result->whole = exact;
        }
    }
    return result;
}

} // namespace clweave
