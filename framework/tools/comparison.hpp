// How far two arrays are apart.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

struct Difference {
    /// The relative L2 error; infinite where the shapes differ, or only one of two values is
    /// finite.
    double error = 0;
    int64_t unequal = 0; ///< elements
};

Difference difference(const HostArray& got, const HostArray& want);

} // namespace clweave
