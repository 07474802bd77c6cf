// Driving sources and sinks, region by region.
#pragma once

#include "device/transfers.hpp"
#include "pipeline/graph.hpp"

#include <clweave/sdk/io.hpp>

namespace clweave {

/// Contiguous regions of at most `most` elements that cover a shape in order; at least one.
std::vector<Region> cut_into_regions(const Shape& shape, int64_t most);

/// Reads a source whose shape is known into a device's buffer.
void upload_source(const Graph& graph, const Node& node, Transfers& transfers, cl_mem buffer);

/// Reads a source of unknown length to its end.
HostArray read_stream(const Graph& graph, const Node& node);

/// A sink that has all its data and has finished. Dropping it without a commit aborts it.
class PendingSink {
  public:
    PendingSink(const Graph& graph, const Node& node, Transfers& transfers,
                const std::vector<cl_mem>& inputs);

    void commit();
    [[nodiscard]] int stage_number() const { return stage_number_; }

  private:
    void write(const std::vector<Region>& regions, const std::vector<MemorySpan>& spans,
               Transfers& transfers);

    std::shared_ptr<StageCall> call_;
    clw_sink sink_;
    std::shared_ptr<void> state_;
    int stage_number_;
};

} // namespace clweave
