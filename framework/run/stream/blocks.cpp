// The ways to run a segment's blocks. Each has only a few shapes of block, and so of kernel.
#include "run/stream/segment_run.hpp"
#include "run/stream/tiles.hpp"
#include "stream/undeclared.hpp"

#include <bit>

namespace clweave {
namespace {

// Each block is a whole window. Its length is the segment's block, or for a stage with state, its
// grain times a power of four.
class WholeBlocks : public SegmentRun {
  public:
    using SegmentRun::SegmentRun;

  protected:
    int64_t run_block(Rows rows) override {
        int64_t count = segment.block;
        if (segment.kind == Segment::Kind::stateful && rows.count() < count) {
            for (count = segment.grain; 4 * count <= rows.count();) {
                count *= 4;
            }
        }
        if (rows.count() < count) {
            return 0;
        }
        rows.end = rows.first + count;
        const Reach reach = reach_of(flow_, segment.nodes, rows);
        std::optional<Planned> first;
        auto& planned = reach.meets_the_start ? first : planned_[count];
        if (!planned) {
            Window window = make_window(flow_, reach, rows, context_.scope.planning.models.data());
            planned = {lowered(window), std::move(window)};
        }
        run_window(planned->window, planned->program, reach);
        return count;
    }

  private:
    struct Planned {
        Program program;
        Window window;
    };

    std::map<int64_t, std::optional<Planned>> planned_;
};

// Each block is some tiles of a window. A tile may reach past the rows that have come, whose place
// zeros take, and the results there are dropped.
class TiledBlocks : public WholeBlocks {
  public:
    using WholeBlocks::WholeBlocks;

  protected:
    /// Computes some of `rows` by a window whose results start at the stream's row `base`.
    int64_t run_tiles(WindowTiles& tiles, const Reach& reach, int64_t base, Rows rows) {
        Rows own{rows.first - base, std::min(rows.end - base, tiles.rows())};
        if (own.count() <= 0) {
            throw last_node().origin->locate(
                failure("gives fewer rows than its plugin's declaration of streaming says"));
        }
        Arrays results;
        try {
            const int64_t tile = is_exact_ ? exact_tile(own) : padded_tile(own, reach);
            own.end = is_exact_ ? own.first + tile : own.end;
            results = tiles.run(context_.run, inputs_of(tiles.window, reach), own, tile, place());
        } catch (const Error& error) {
            // A stage that checks its data may refuse the zeros.
            if (error.status != CLW_FAILED || error.cause != Error::Cause::job ||
                std::exchange(is_exact_, true)) {
                throw;
            }
            return run_tiles(tiles, reach, base, rows);
        }
        for (size_t port = 0; port < results.size(); ++port) {
            context_.buffers.at(last_node().outputs[port])
                .append(*results.at(tiles.window.results[port]), own);
        }
        return own.count();
    }

    [[nodiscard]] size_t axis() const { return flow_.axis(last_node().outputs[0]); }

  private:
    static int64_t exact_tile(Rows rows) {
        const auto longest =
            static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(rows.count())));
        return rows.first == 0 ? longest : std::min(longest, rows.first & -rows.first);
    }

    // Each size is 16 times the one before, so up to four of a smaller one waste less.
    [[nodiscard]] int64_t padded_tile(Rows rows, const Reach& reach) const {
        int64_t tile = segment.block;
        while (!reach.meets_the_start && tile > segment.least_block) {
            const int64_t smaller = std::max(tile / 16, segment.least_block);
            if (ceil_div(rows.end, smaller) - rows.first / smaller > 4) {
                break;
            }
            tile = smaller;
        }
        return tile;
    }

    // With several devices the rows go to the host, since a stream cannot be read again if the
    // device that holds them is lost.
    [[nodiscard]] WindowTiles::Place place() const {
        const auto has_a_result = [&](const std::set<ArrayId>& arrays) {
            return std::ranges::any_of(last_node().outputs,
                                       [&](ArrayId output) { return arrays.contains(output); });
        };
        if (std::ranges::any_of(context_.plan.segments, has_a_result, &Segment::inputs)) {
            return context_.run.workers.size() == 1 ? WindowTiles::Place::device
                                                    : WindowTiles::Place::host;
        }
        return has_a_result(context_.plan.kept) ? WindowTiles::Place::host
                                                : WindowTiles::Place::passing;
    }

    bool is_exact_ = false;
};

// One window serves the first rows, whose history would lie before the stream's start. Another
// moves along the stream, and serves all the rest.
class StatelessBlocks final : public TiledBlocks {
  public:
    StatelessBlocks(StreamContext& context, const Segment& own)
        : TiledBlocks(context, own), steady_from_(first_steady_row(flow_, own)),
          steady_(tiles_for({steady_from_, steady_from_ + own.block})) {}

    /// Throws if the window can only run in several phases.
    void plan() { steady_.schedule(context_.plan.is_eager ? segment.least_block : segment.block); }

  private:
    [[nodiscard]] WindowTiles tiles_for(Rows rows) const {
        const Planning& planning = context_.scope.planning;
        return {
            make_window(flow_, reach_of(flow_, segment.nodes, rows), rows, planning.models.data()),
            axis(), planning};
    }

    int64_t run_block(Rows rows) override {
        if (rows.first >= steady_from_) {
            opening_.reset();
            const int64_t base = rows.first / segment.grain * segment.grain;
            return run_tiles(steady_, reach_of(flow_, segment.nodes, {base, base + segment.block}),
                             base, rows);
        }
        const Rows first{0, steady_from_ + segment.grain};
        if (!opening_) {
            opening_.emplace(tiles_for(first));
        }
        return run_tiles(*opening_, reach_of(flow_, segment.nodes, first), 0,
                         {rows.first, std::min(rows.end, steady_from_)});
    }

    int64_t steady_from_;
    WindowTiles steady_;
    std::optional<WindowTiles> opening_;
};

// See stream/undeclared.hpp.
class SplitRuleBlocks final : public TiledBlocks {
  public:
    SplitRuleBlocks(StreamContext& context, const Segment& own) : TiledBlocks(context, own) {
        lengthen(LongStage::first_length);
    }

    [[nodiscard]] std::map<ArrayId, Rows> needs() const override {
        const int64_t end = std::min(done_ + segment.block, stage_->result_rows());
        Rows needed = stage_->needs({done_, end});
        needed.end = std::max(needed.end, stage_->length - spare_rows(end));
        std::map<ArrayId, Rows> all;
        for (const ArrayId input : segment.inputs) {
            all[input] = needed;
        }
        return all;
    }

  private:
    void lengthen(int64_t rows) {
        // The stage must be far longer than a block, or no block would be clear of its end.
        constexpr int64_t margin = 4;
        const Planning& planning = context_.scope.planning;
        for (;; rows *= 16) {
            stage_ = std::make_unique<LongStage>(flow_, segment.nodes[0], rows, planning);
            if (stage_->result_rows() >= margin * (done_ + segment.block)) {
                break;
            }
        }
        tiles_ = std::make_unique<WindowTiles>(stage_->window, axis(), planning);
    }

    // How many of the stage's input rows could be missing, if so many results are still to exist.
    [[nodiscard]] int64_t spare_rows(int64_t results) const {
        const double pace = flow_.paces.at(last_node().outputs[0]).rows /
                            flow_.paces.at(flow_.streams_into(segment.nodes[0])[0]).rows;
        return static_cast<int64_t>(static_cast<double>(stage_->result_rows() - results) / pace);
    }

    [[nodiscard]] int64_t ready() const override {
        int64_t arrived = INT64_MAX;
        for (const auto& [input, rows] : input_lengths()) {
            arrived = std::min(arrived, rows);
        }
        int64_t low = done_;
        for (int64_t high = done_ + segment.block; low < high;) {
            const int64_t end = low + (high - low + 1) / 2;
            if (stage_->length - spare_rows(end) <= arrived &&
                stage_->needs({end - 1, end}).end <= arrived) {
                low = end;
            } else {
                high = end - 1;
            }
        }
        return low;
    }

    [[nodiscard]] Reach all_of(const Lengths& lengths) const {
        Reach reach{{{segment.nodes[0], {0, Rows::to_the_end}}}};
        for (const ArrayId input : segment.inputs) {
            reach.inputs[input] = {0, lengths.contains(input) ? lengths.at(input) : stage_->length};
        }
        return reach;
    }

    int64_t run_block(Rows rows) override {
        const int64_t half = stage_->result_rows() / 2;
        const int64_t count =
            run_tiles(*tiles_, all_of({}), 0, {rows.first, std::min(rows.end, half)});
        if (rows.first + count == half) {
            lengthen(stage_->length * 1024);
        }
        return count;
    }

    void run_last_block(const Lengths& ends) override {
        if (const Rows rows{done_, ends.at(last_node().outputs[0])}; rows.count() > 0) {
            const Window window = make_window(flow_, all_of(ends), rows, nullptr);
            run_window(window, lowered(window), all_of(ends));
        }
    }

    std::unique_ptr<LongStage> stage_;
    std::unique_ptr<WindowTiles> tiles_;
};

} // namespace

std::unique_ptr<SegmentRun> SegmentRun::of(StreamContext& context, const Segment& segment) {
    if (segment.kind == Segment::Kind::by_split_rule) {
        return std::make_unique<SplitRuleBlocks>(context, segment);
    }
    const auto& outputs = context.plan.last_node(segment).outputs;
    const auto& types = context.plan.flow.graph.arrays;
    const auto is_like_the_first = [&](ArrayId a) {
        return types[a].shape == types[outputs[0]].shape;
    };
    if (segment.kind == Segment::Kind::stateless &&
        std::ranges::all_of(outputs, is_like_the_first)) {
        try {
            auto tiled = std::make_unique<StatelessBlocks>(context, segment);
            tiled->plan();
            return tiled;
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory) {
                throw;
            }
        }
    }
    return std::make_unique<WholeBlocks>(context, segment);
}

} // namespace clweave
