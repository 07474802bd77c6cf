#include "ops/operations.hpp"

CLWEAVE_PLUGIN("fft", "1.0.0", plugin) {
    fft::add_axis_operations(plugin);
    fft::add_self_check(plugin);
    fft::add_twiddle(plugin);
    fft::add_chirp(plugin);
    fft::add_transforms(plugin);
    fft::add_shifts(plugin);
    fft::add_cosine_transforms(plugin);
    fft::add_convolve(plugin);
    fft::add_mel_bands(plugin);
}
