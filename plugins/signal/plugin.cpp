#include "filters.hpp"
#include "rank/rank.hpp"

CLWEAVE_PLUGIN("signal", "1.0.0", plugin) {
    plugin.service(CLW_SERVICE_LATER_BUILT_IN, nullptr);
    clweave::filters::add_designs(plugin);
    clweave::filters::add_recursive_filters(plugin);
    clweave::filters::add_resampling(plugin);
    clweave::ranks::add_rank_filters(plugin);
}
