// Testing a transform on the host in linear time.
//
// The chirp w(k) = exp(i pi k (k + q) / n) has the period n where q + n is even, and then
//     sum of w(k) X(k)  =  (sum of w(k)) * (sum of conj(w(s j)) x(j)),
// for the transform X of x whose exponent has the sign s. All the weights on either side have one
// size, so a wrong value shows wherever it stands in the input or the result.
#include "ops/operations.hpp"

#include <clweave/sdk/self_check.hpp>

#include <numbers>
#include <numeric>

namespace fft {
namespace {

using Weights = std::vector<std::complex<double>>;

struct ChirpPair {
    Weights of_result;
    Weights of_input;
};

ChirpPair chirp_pair(int64_t n, bool inverse) {
    // With q = 0 the chirp would be even, and blind to the exponent's sign.
    const int64_t q = n + 2 * (n / 5 + 1);
    ChirpPair pair;
    for (int64_t k = 0, phase = 0; k < n; phase = (phase + 2 * k++ + 1 + q) % (2 * n)) {
        pair.of_result.push_back(std::polar(1.0, std::numbers::pi * static_cast<double>(phase) /
                                                     static_cast<double>(n)));
    }
    const auto sum = std::reduce(pair.of_result.begin(), pair.of_result.end());
    for (int64_t j = 0; j < n; ++j) {
        pair.of_input.push_back(sum * std::conj(pair.of_result[inverse ? j : (n - j) % n]));
    }
    return pair;
}

/// One line of [outer, stored, inner]. If fewer than `length` are stored, it is half a spectrum.
struct StoredLine {
    const HostValues& values;
    int64_t first;
    int64_t stride;
    int64_t stored;
    int64_t length;

    std::complex<double> operator[](int64_t k) const {
        return k < stored ? values[first + k * stride]
                          : std::conj(values[first + (length - k) * stride]);
    }
};

Verdict test_transform(const Stage& stage, const Trial& trial) {
    const Transform t = transform_of(stage);
    const int64_t n = t.signal.length;
    const int64_t columns = n / t.signal.lines;
    const ChirpPair down = chirp_pair(t.signal.lines, t.inverse);
    const ChirpPair across = chirp_pair(columns, t.inverse);
    const auto axis = static_cast<size_t>(stage.integer("axis"));
    for (int64_t line = 0; line < t.outer * t.inner; ++line) {
        const auto line_of = [&](const HostValues& values, const ArrayType& type) {
            const int64_t stored = type.shape[axis];
            return StoredLine{values, line / t.inner * stored * t.inner + line % t.inner, t.inner,
                              stored, n};
        };
        const StoredLine x = line_of(trial.inputs[0], stage.input());
        const StoredLine result = line_of(trial.outputs[0], stage.output());
        std::complex<double> residue = 0;
        double energy = 0;
        for (int64_t k = 0; k < n; ++k) {
            const bool counts_as_real = t.signal.kind == Kind::to_real && (k == 0 || 2 * k == n);
            const auto input = t.scale * (counts_as_real ? x[k].real() : x[k]);
            residue += result[k] * down.of_result[k / columns] * across.of_result[k % columns] -
                       input * down.of_input[k / columns] * across.of_input[k % columns];
            energy += std::norm(input);
        }
        if (!is_rounding(std::abs(residue), std::sqrt(energy * static_cast<double>(n)), t.real)) {
            return Verdict::wrong;
        }
    }
    return Verdict::right;
}

} // namespace

void add_self_check(Plugin& plugin) {
    add_identity<test_transform>(plugin, "fft_axis");
    add_device_test(plugin, "transforms of 360 points",
                    "[{op: random, shape: [9, 360], dtype: complex64}, {op: fft}]");
    add_device_test(plugin, "transforms of 101 points, a prime",
                    "[{op: random, shape: [5, 101], dtype: complex64}, {op: ifft}]");
    add_device_test(plugin, "real transforms over two axes",
                    "[{op: random, shape: [7, 20, 18]}, {op: rfft, axes: [1, 2]}]");
    add_device_test(plugin, "transforms in float64",
                    "[{op: random, shape: [3, 64], dtype: complex128}, {op: fft}]");
}

} // namespace fft
