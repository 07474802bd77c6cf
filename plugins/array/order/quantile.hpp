// What the ways to find quantiles share.
#pragma once

#include "order.hpp"

namespace clweave::arrays::ordering {

/// Quantile k lies weights[k] of the way from the element of rank ranks[k] to the next.
struct Quantiles {
    Lines lines;
    Keys keys;
    Dtype result;
    bool is_median; ///< which NumPy rounds as a mean
    Shape ranks;
    std::vector<double> weights;
};

/// Whether one work-group, or one work-item of a CPU, can take each line for all its quantiles.
bool selects_in_one_launch(const Quantiles& quantiles, const Device& device);

/// The kernel for that, and how often it loads each element.
Enqueue plan_selection(const Quantiles& quantiles, Builder& builder);
double selection_reads(const Quantiles& quantiles, const Device& device);

/// For any other lines, this adds the stages that give [quantiles, lines].
Array expand_long_quantiles(const Quantiles& quantiles, Subgraph& graph);

/// Past this many quantiles, sorting the lines is quicker than searching for each.
inline constexpr int64_t most_searched = 6;

} // namespace clweave::arrays::ordering
