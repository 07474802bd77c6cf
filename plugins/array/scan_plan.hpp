// The kernels of a running sum, and how an array is divided among them.
#pragma once

#include "passes.hpp"

namespace clweave::arrays {

/// The running sums of one input of a stage.
struct Scan {
    Layout layout;
    Layout whole; ///< of the whole stage, where `layout` is a chunk's; it decides the rounding
    Dtype total;  ///< of the sums
    int32_t port = 0;
    std::optional<Shape> stored = {}; ///< the view of the output, if not that of the layout
    bool loads_down = false; ///< whether the input's memory runs down each column, and not across
    bool stores_down = false;
};

/// The scan with its lines in the order of the memory behind a fused permutation.
Scan following_memory(Scan scan, const Builder& builder);

/// How often the kernels load each element.
double scan_reads(const Stage& stage, const Device& device, const Scan& scan);

/// `emit` is OpenCL C that defines the function of that name, which takes each running sum, and
/// `payload_of`, which loads early whatever else `emit` needs.
Enqueue plan_scan(const Stage& stage, Builder& builder, const Scan& scan, const std::string& name,
                  const std::string& emit);

} // namespace clweave::arrays
