// The comparisons that find the medians of neighbouring windows.
#pragma once

#include <string>

namespace clweave::ranks {

/// OpenCL C that sets medians[k], for each k below `run`, to the median of KEY(row, column) over
/// all the rows and the `size` columns from k on. It calls `min` and `larger`.
std::string median_network(int rows, int size, int run);

} // namespace clweave::ranks
