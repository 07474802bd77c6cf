// Running the stages that follow streams, on whatever rows have been handed in.
#pragma once

#include "run/stream/segment_run.hpp"

namespace clweave {

class StreamRun {
  public:
    /// All three must outlive this. Nothing runs before the first `advance`.
    StreamRun(RunState& run, const StreamPlan& plan, Scope& scope);

    /// Takes the rows of one of the flow's inputs, and is told of its end.
    RowBuffer& input(ArrayId stream) { return context_.buffers.at(stream); }

    /// Runs every whole block, and with `flush` every row that can be computed. Returns whether
    /// anything ran. The first call computes the early arrays and opens the live sinks.
    bool advance(bool flush);

    /// Whether some stage waits for more of an input than it has.
    [[nodiscard]] bool wants(ArrayId stream) const;

    /// Whether some stage may need more of an input later.
    [[nodiscard]] bool may_want(ArrayId stream) const { return needs_.contains(stream); }

    [[nodiscard]] bool has_finished() const { return needs_.empty(); }
    [[nodiscard]] bool has_lost_a_reader() const;

    /// The inputs are ending before their own ends, so their lengths need not suit the stages.
    bool is_cut_off = false;

    /// Finishes the live sinks, and returns what is left to run. Its given arrays are in the scope.
    /// If nothing was advanced, that is the whole graph.
    Graph finish();

  private:
    /// Takes rows on the host: a live sink, or the copy of a stream that is kept whole.
    struct Outlet {
        std::vector<ArrayId> inputs;
        std::optional<PendingSink> sink;
        std::optional<RowBuffer> kept;
        int64_t taken = 0;
        bool has_ended = false;
    };

    void start();
    void drain(Outlet& outlet);
    void find_needs();
    [[nodiscard]] bool is_awaited(const Segment& segment) const;

    StreamContext context_;
    bool has_started_ = false;
    std::vector<std::unique_ptr<SegmentRun>> segments_;
    std::vector<Outlet> outlets_;
    std::map<ArrayId, Rows> needs_; ///< of each stream that anything still reads
};

} // namespace clweave
