// Running one segment of a stream, block after block.
#pragma once

#include "run/interpreter.hpp"
#include "store/row_buffer.hpp"
#include "stream/segments.hpp"
#include "stream/window.hpp"

namespace clweave {

using RowBuffers = std::map<ArrayId, RowBuffer>;

/// What the segments of one run share.
struct StreamContext {
    RunState& run;
    const StreamPlan& plan;
    Scope& scope; ///< has the early arrays, and takes the totals
    RowBuffers buffers;
};

class SegmentRun {
  public:
    /// The context and the segment must outlive the result.
    static std::unique_ptr<SegmentRun> of(StreamContext& context, const Segment& segment);

    SegmentRun(StreamContext& context, const Segment& own)
        : segment(own), context_(context), flow_(context.plan.flow) {}
    SegmentRun(const SegmentRun&) = delete;
    SegmentRun& operator=(const SegmentRun&) = delete;
    virtual ~SegmentRun() = default;

    /// Runs one block if it can, and says whether it did. With `flush`, a short block will do.
    /// Where the inputs were cut off, rows that make no whole result are dropped.
    bool advance(bool flush, bool was_cut_off);

    /// The rows of each input that the next whole block needs.
    [[nodiscard]] virtual std::map<ArrayId, Rows> needs() const;

    const Segment& segment;
    bool has_ended = false;

  protected:
    /// How many rows of the results the inputs allow so far.
    [[nodiscard]] virtual int64_t ready() const;

    /// Computes some of these rows, from the first on, and returns how many. It may decline a
    /// short block.
    virtual int64_t run_block(Rows rows) = 0;

    /// Computes what is left, where each stream that the nodes read or give has these lengths.
    virtual void run_last_block(const Lengths& ends);

    [[nodiscard]] Lengths input_lengths() const;
    [[nodiscard]] Arrays inputs_of(const Window& window, const Reach& reach) const;

    /// Runs a whole window, and hands on its results and its state.
    void run_window(const Window& window, const Program& program, const Reach& reach);

    [[nodiscard]] const Streaming& declared() const {
        return flow_.declared.at(segment.nodes.back());
    }

    [[nodiscard]] const Node& last_node() const { return context_.plan.last_node(segment); }
    [[nodiscard]] Program lowered(const Window& window) const;

    StreamContext& context_;
    const Flow& flow_;
    int64_t done_ = 0; ///< rows, as Segment::grain counts them

  private:
    void close(bool was_cut_off);

    std::vector<std::shared_ptr<StoredArray>> state_; ///< empty before the first block
};

} // namespace clweave
