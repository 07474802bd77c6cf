#include "operations.hpp"

CLWEAVE_PLUGIN("array", "1.0.0", plugin) {
    using namespace clweave::arrays;
    add_self_check(plugin);
    add_constant(plugin);
    add_elementwise(plugin);
    add_layout(plugin);
    add_pad(plugin);
    add_units(plugin);
    add_helpers(plugin);
    add_joins(plugin);
    add_take(plugin);
    add_take_along_axis(plugin);
    add_roll(plugin);
    add_differences(plugin);
    add_interp(plugin);
    add_frames(plugin);
    add_frame_pairs(plugin);
    add_overlap_add(plugin);
    add_window(plugin);
    add_reduce(plugin);
    add_scans(plugin);
    add_check(plugin);
    add_order(plugin);
}
