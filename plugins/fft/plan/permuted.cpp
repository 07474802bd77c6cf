#include "plan/permuted.hpp"

namespace fft {

bool can_follow_memory(const Transform& transform, const Device& device) {
    if (device.kind == CLW_DEVICE_CPU || transform.signal.lines > 1 || transform.row != 0) {
        return false;
    }
    const auto tile = plan_tile({transform.signal, transform.real, true, true}, device, {});
    return tile && tile->width >= least_columns(transform.signal, transform.real);
}

Plan following_memory(Plan usual, const Builder& builder) {
    const Transform transform = usual.transform;
    const Signal& signal = transform.signal;
    const auto order = [&](bool is_output, bool of_whole) {
        const bool is_spectrum = is_output != (signal.kind == Kind::to_real);
        return LineOrder::of(builder.memory_run(is_output, 0, of_whole),
                             of_whole ? transform.whole_outer : transform.outer,
                             is_spectrum ? signal.bins() : signal.length,
                             of_whole ? transform.whole_inner : transform.inner);
    };
    const LineOrder in = order(false, true);
    const LineOrder out = order(true, true);
    const LineOrder plain{transform.whole_inner};
    if ((in == plain && out == plain) || !can_follow_memory(transform, builder.device())) {
        return usual;
    }
    Settings settings;
    if (column_bytes(signal, transform.real) == 4 && signal.length > 512) {
        // Whole lines of the cache would leave room for only one tile on a compute unit.
        settings.segment_bytes = 64;
    }
    auto tile = plan_tile({signal, transform.real, in.abreast > 1, out.abreast > 1},
                          builder.device(), settings);
    if (!tile) {
        return usual;
    }
    tile->columns = transform.inner;
    // Scattered stores cost more than scattered loads.
    tile->order = order(tile->columns_out, false);
    return {transform, settings, {*tile}};
}

} // namespace fft
