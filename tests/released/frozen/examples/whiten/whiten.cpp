// A point: code for one element. The host puts it inside its neighbours' kernels, so that
// `fft, whiten, ifft` is one launch that reads and writes the data once.
#include <clweave/sdk.hpp>

CLWEAVE_PLUGIN("whiten", "1.0.0", plugin) {
    plugin.pointwise("whiten", "Keeps the phase of a spectrum: x / max(abs(x), floor).")
        .input("x", clweave::complex_types)
        .option<double>("floor", 1e-6, "Smaller magnitudes are not raised to 1", clweave::positive)
        // A complex number is a float2 or a double2.
        .body("return x / fmax(hypot(x.x, x.y), {{floor}});")
        .example("[{op: random, shape: [5, 16], dtype: complex64}, {op: whiten, floor: 0.5}]");
}
