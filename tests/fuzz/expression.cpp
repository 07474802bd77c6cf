// Expressions, as numeric options and as the text of a `map`. Three bytes first choose the types.
#include "fuzz.hpp"

#include "core/template.cpp"
#include "expr/expression.cpp"
#include "expr/functions.cpp"
#include "expr/number.cpp"
#include "expr/operators.cpp"
#include "expr/syntax.cpp"
#include "expr/terms.cpp"

using namespace clweave;

std::vector<std::string> fuzz::seeds() {
    std::vector<std::string> all;
    for (const char* text :
         {"2**20 // 3 % 7 - 0x10 + 1_000", "1 / 49 * 49", "-9223372036854775808 // -1",
          "(1 << 63) | ~5 ^ 3 & 18446744073709551615 >> 2", "1e308 * 2j ** .5 + .inf - nan",
          "where(x > 0, abs2(x), min(y, max(i0, n1))) != true", "exp(2j * pi * coord / rate * i)",
          "round(floor(x) + ceil(1.5)) <= atan2(sinc(y), tanh(log2(3)))", "x ** y << 3 == isnan(x)",
          "complex(real(x), imag(conj(y))) * angle(sqrt(log(log10(sin(cos(tan(abs(x))))))))"}) {
        all.push_back(cat("\x09\x03\x7f", text));
        all.push_back(cat("\x04\x01\x08", text));
    }
    return all;
}

void fuzz::try_input(std::string_view input) {
    if (input.size() < 3) {
        return;
    }
    const auto dtype = [](int byte) { return static_cast<Dtype>((byte & 15) % CLW_DTYPE_COUNT); };
    ExpressionScope scope{
        {"x", "y"}, {dtype(input[0]), dtype(input[1])}, {Dtype::float32, {3, 5}}, std::nullopt};
    if ((input[2] & 15) < CLW_DTYPE_COUNT) {
        scope.cast = dtype(input[2]);
    }
    scope.has_float64 = (input[2] & 16) != 0;
    scope.wide = (input[2] & 32) != 0;
    scope.levels = {Levels::of(scope.dtypes[0]), Levels::of(scope.dtypes[1])};
    scope.output.axes.back() = {"Hz", 0, 0.2, 1};
    const std::string_view text = input.substr(3);
    try {
        if ((input[0] & 64) != 0) {
            to_string(evaluate_constant(text));
            return;
        }
        const std::string body = translate_expression(text, scope).point.body;
        require(body.find_first_of("\"'\\#`$@") == body.npos, "no user's text reaches a kernel");
        require(std::ranges::count(body, '(') == std::ranges::count(body, ')'), "brackets pair");
    } catch (const Error& error) {
        require(error.status == CLW_INVALID, "a bad expression is the user's error");
        require(error.place.column <= std::ssize(text) + 1, "an error points into the text");
    }
}
