#include "rank.hpp"

namespace clweave::ranks {

Shape window_sizes(const Stage& stage) {
    const ArrayType& x = stage.input();
    Shape sizes = stage.integers("size");
    if (sizes.empty() || sizes.size() > x.rank()) {
        throw invalid("a window of ", shape_text(sizes), " does not suit ", x, "; ",
                      x.rank() == 0 ? "reshape the scalar to [1] first"
                                    : "give one size for each of its last axes")
            .at("size");
    }
    sizes.insert(sizes.begin(), x.rank() - sizes.size(), 1);
    return sizes;
}

Streaming window_stream(const Stage& stage) {
    const int64_t reach = window_sizes(stage)[stream_axis(stage.input()).value()] / 2;
    return {.history = reach, .ahead = reach};
}

void add_rank_filters(Plugin& plugin) {
    add_medfilt(plugin);
    add_maximum_filter(plugin);
    add_find_peaks(plugin);
}

} // namespace clweave::ranks
