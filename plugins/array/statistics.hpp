// The functions of `reduce` that expand into other stages, and have no Combiner of their own.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::arrays {

inline const std::vector<std::string> statistic_names{"median", "var", "std", "any", "all"};

/// Whether the option `fn` is one of those.
bool is_statistic(const Stage& stage);

/// Whether it is var or std.
bool measures_spread(const Stage& stage);

Dtype statistic_dtype(const Stage& stage);

/// `axes` are those to reduce, in rising order.
Streaming statistic_streaming(const Stage& stage, const std::vector<size_t>& axes);
void expand_statistic(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph);

} // namespace clweave::arrays
