// From a region of a phase to the graph that a device plans for it.
#pragma once

#include "schedule/schedule.hpp"

namespace clweave {

/// What `make_plan` takes for a chunk. Arrays are numbered as in the chunk.
struct ChunkGraph {
    Graph graph;
    /// Has feedback only if the chunk computes the next value of each region that it loads.
    PlanOptions options;
};

ChunkGraph chunk_graph(const Chunker& chunker, const Chunk& chunk, PlanOptions options);

/// The chunks of one schedule on one device. Thread-safe.
class ScheduleChunks {
  public:
    /// The schedule and the device must outlive this.
    ScheduleChunks(const Schedule& schedule, const Device& device);

    [[nodiscard]] std::shared_ptr<const Chunk> chunk(const Phase& phase,
                                                     const std::optional<Region>& region) const;
    [[nodiscard]] ChunkGraph graph(const Chunk& chunk) const;

    /// The graph of a usual chunk. Where that is the whole graph, it keeps its sinks.
    [[nodiscard]] ChunkGraph sample(const Phase& phase) const;

    /// The best half of a tile among those that need less memory, if there is one.
    [[nodiscard]] std::optional<Shape> halved(const Phase& phase, const Shape& tile) const;

  private:
    const Schedule& schedule_;
    std::shared_ptr<const Chunk> whole_; ///< or else there is a chunker
    std::optional<Chunker> chunker_;
};

} // namespace clweave
