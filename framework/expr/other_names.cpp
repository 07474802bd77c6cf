#include "expr/other_names.hpp"

#include <clweave/sdk/text.hpp>

#include <vector>

namespace clweave {

std::optional<std::string> function_advice(const std::string& name) {
    // Names with spaces between, and what to do.
    static const std::vector<std::pair<const char*, const char*>> entries{
        {"sum mean argmin argmax std var median prod any all amin amax",
         "over an axis, use a reduce stage"},
        {"cumsum diff sort argsort roll unwrap interp take pad stack reshape transpose fft ifft "
         "rfft irfft convolve",
         "it is an operation, so give it a stage of its own"},
        {"pow power float_power", "a power is written **"},
        {"square", "write x ** 2"},
        {"exp2", "write 2 ** x"},
        {"exp10", "write 10 ** x"},
        {"cbrt", "write sign(x) * abs(x) ** (1 / 3)"},
        {"rsqrt", "write 1 / sqrt(x)"},
        {"mod remainder", "write x % y"},
        {"fmod", "write sign(x) * (abs(x) % abs(y))"},
        {"floor_divide", "write x // y"},
        {"trunc fix", "write sign(x) * floor(abs(x))"},
        {"rint around", "write round(x)"},
        {"absolute fabs", "write abs(x)"},
        {"conjugate", "write conj(x)"},
        {"minimum", "write min(x, y)"},
        {"maximum", "write max(x, y)"},
        {"fmin", "write where(isnan(x) | (y < x), y, x)"},
        {"fmax", "write where(isnan(x) | (y > x), y, x)"},
        {"clamp", "write clip(x, low, high)"},
        {"ln", "write log(x)"},
        {"arcsin", "write asin(x)"},
        {"arccos", "write acos(x)"},
        {"arctan", "write atan(x)"},
        {"arctan2", "write atan2(y, x)"},
        {"asinh arcsinh",
         "for a real x, write sign(x) * log1p(abs(x) + x * x / (1 + hypot(1, x)))"},
        {"acosh arccosh", "write log(x + sqrt(x - 1) * sqrt(x + 1))"},
        {"atanh arctanh", "write (log1p(x) - log1p(-x)) / 2"},
        {"logaddexp", "write max(x, y) + log1p(exp(-abs(x - y)))"},
        {"expit sigmoid", "write 1 / (1 + exp(-x))"},
        {"logit", "write log(x / (1 - x))"},
        {"isinf", "for a real x, write abs(x) == inf"},
        {"isposinf", "write x == inf"},
        {"isneginf", "write x == -inf"},
        {"isreal", "write imag(x) == 0"},
        {"iscomplex", "write imag(x) != 0"},
        {"signbit", "x < 0 is the same, except for -0.0 and NaN"},
        {"nan_to_num", "to replace NaN, write where(isnan(x), 0, x)"},
        {"heaviside", "write where(x == 0, y, x > 0)"},
        {"deg2rad radians", "write x * pi / 180"},
        {"rad2deg degrees", "write x * 180 / pi"},
        {"logical_and logical_or logical_xor logical_not", "write &, |, ^ or ~ on bools"},
        {"erf erfc erfinv gamma gammaln i0 i1 j0 j1 jv iv expi expn exp1 expm exprel cosm1 sinm "
         "cosm tanm sinhm coshm tanhm logm sqrtm signm sindg cosdg tandg cot sec sici logaddexp2 "
         "logsumexp log_expit log_softmax softmax xlogy copysign ldexp frexp modf gcd lcm "
         "nextafter isclose isin isnat real_if_close complex64 complex128 argwhere nanmin nanmax "
         "nansum nanmean logspace mix minmax signum rand randn",
         "expressions lack it; a kernel stage can run any OpenCL C"}};
    for (const auto& [names, advice] : entries) {
        if (cat(' ', names, ' ').find(cat(' ', name, ' ')) != std::string::npos) {
            return cat("; ", advice);
        }
    }
    return std::nullopt;
}

} // namespace clweave
