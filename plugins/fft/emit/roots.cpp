#include "emit/roots.hpp"

#include "kernels.hpp"
#include "plan/factors.hpp"

#include <clweave/sdk/compute.hpp>

#include <numbers>

namespace fft {

using namespace clweave;

namespace {

// The forward transform of n values `stride` apart; `roots` are those of n * stride.
void transform_exactly(const Exact* in, Exact* out, int64_t n, int64_t stride,
                       const std::vector<Exact>& roots) {
    if (n == 1) {
        *out = *in;
        return;
    }
    int64_t radix = 2;
    while (n % radix != 0) {
        ++radix;
    }
    const int64_t rest = n / radix;
    for (int64_t q = 0; q < radix; ++q) {
        transform_exactly(in + q * stride, out + q * rest, rest, stride * radix, roots);
    }
    std::array<Exact, largest_prime_radix> column;
    for (int64_t k = 0; k < rest; ++k) {
        for (int64_t q = 0; q < radix; ++q) {
            column.at(q) = out[q * rest + k];
        }
        for (int64_t bin = k; bin < n; bin += rest) {
            out[bin] = column[0];
            for (int64_t q = 1; q < radix; ++q) {
                out[bin] += column.at(q) * roots[q * bin % n * stride];
            }
        }
    }
}

// Horner's form in z = x^2 of the series whose terms are -1 / first!, 1 / (first + 2)!, ...
std::string taylor_tail(Dtype real, int first) {
    const int terms = is_double(real) ? 8 : 5 - first / 3;
    double coefficient = first == 2 ? -1.0 / 2 : -1.0 / 6;
    std::string text;
    for (int k = 0; k < terms; ++k) {
        text += cat('(', literal(real, coefficient), k + 1 < terms ? " + z * " : "");
        coefficient /= -(first + 2 * k + 1) * (first + 2 * k + 2);
    }
    return text + std::string(terms, ')');
}

} // namespace

Exact root(int64_t m, int64_t n) {
    m %= n;
    const int64_t quarter = (8 * m + n) / (2 * n);
    const long double angle = std::numbers::pi_v<long double> *
                              static_cast<long double>(4 * m - quarter * n) /
                              static_cast<long double>(2 * n);
    const long double c = std::cos(angle);
    const long double s = std::sin(angle);
    return std::array{Exact(c, -s), Exact(-s, -c), Exact(-c, s), Exact(s, c)}.at(quarter % 4);
}

std::vector<Exact> chirp(int64_t n) {
    std::vector<Exact> values;
    for (int64_t k = 0; k < n; ++k) {
        values.push_back(root(k * k, 2 * n));
    }
    return values;
}

std::vector<Exact> chirp_spectrum(int64_t n, int64_t padded) {
    const auto values = chirp(n);
    std::vector<Exact> wrapped(padded);
    std::vector<Exact> roots;
    for (int64_t k = 0; k < padded; ++k) {
        if (const int64_t distance = std::min(k, padded - k); distance < n) {
            wrapped[k] = std::conj(values[distance]) / static_cast<long double>(padded);
        }
        roots.push_back(root(k, padded));
    }
    std::vector<Exact> spectrum(padded);
    transform_exactly(wrapped.data(), spectrum.data(), padded, 1, roots);
    std::ranges::transform(spectrum, spectrum.begin(), [](Exact z) { return std::conj(z); });
    return spectrum;
}

int64_t Constants::add(const std::vector<Exact>& values) {
    const int64_t first = std::ssize(parts_) / 2;
    for (const Exact& value : values) {
        parts_.insert(parts_.end(), {value.real(), value.imag()});
    }
    return first;
}

int64_t Constants::add_roots(int64_t count, int64_t n) {
    std::vector<Exact> values;
    for (int64_t k = 0; k < count; ++k) {
        values.push_back(root(k, n));
    }
    return add(values);
}

std::string common_code(Dtype real, const char* prefix) {
    return render(kernels::common, {{"real", real},
                                    {"prefix", prefix},
                                    {"sine", taylor_tail(real, 3)},
                                    {"cosine", taylor_tail(real, 2)}});
}

std::string root_integer(int64_t n) { return n < int64_t{1} << 29 ? "int" : "long"; }

std::string root_macro(const std::string& name, Dtype real, int64_t n, const char* prefix) {
    const auto step =
        static_cast<double>(std::numbers::pi_v<long double> / static_cast<long double>(2 * n));
    return cat("#define ", name, "(m) ", prefix, "root_", root_integer(n), '_', opencl_type(real),
               "(m, ", n, ", ", literal(real, step), ")\n");
}

} // namespace fft
