#include "stream/segments.hpp"

#include <numeric>

namespace clweave {
namespace {

// A stage that skips or adds more rows than this would make its neighbours' windows as much longer.
constexpr int64_t longest_shift = 1 << 16;

bool has_state(const Streaming& node) {
    return node.kind == Streaming::Kind::varying ||
           (node.kind == Streaming::Kind::rows && !node.state.empty());
}

class SegmentFinder {
  public:
    SegmentFinder(Flow flow, const Device& device) : plan{std::move(flow)}, flow_(plan.flow) {
        for (NodeId id = flow_.graph.nodes.size(); id-- > 0;) {
            find_needs(id);
        }
        find_borders();
        find_segments();
        for (Segment& segment : plan.segments) {
            size_blocks(segment, device);
        }
        plan.before = flow_.graph;
        std::erase_if(plan.before.nodes, [](const Node& node) { return node.is_sink(); });
        plan.before.wanted = early_;
        plan.before.prune();
        plan.is_eager = flow_.is_live || std::ranges::any_of(flow_.inputs, [&](ArrayId input) {
                            return !endless_.contains(input);
                        });
    }

    StreamPlan plan;

  private:
    [[nodiscard]] static bool gives(const Node& node, const std::set<ArrayId>& arrays) {
        return std::ranges::any_of(node.outputs, [&](ArrayId a) { return arrays.contains(a); });
    }

    [[nodiscard]] double bytes_per_origin_row(ArrayId stream) const {
        return flow_.paces.at(stream).rows * static_cast<double>(flow_.row_bytes(stream));
    }

    // Frames that overlap are many times their signal, so the signal is kept in their place.
    [[nodiscard]] bool is_better_computed_later(NodeId id, ArrayId stream) const {
        const auto declared = flow_.declared.find(id);
        return declared != flow_.declared.end() && declared->second.limit == unknown &&
               bytes_per_origin_row(stream) > bytes_per_origin_row(flow_.paces.at(stream).origin);
    }

    void find_needs(NodeId id) {
        const Node& node = flow_.graph.nodes[id];
        const auto inputs = flow_.streams_into(id);
        for (const ArrayId output : node.outputs) {
            const bool is_wanted = flow_.graph.wanted.contains(output);
            if (!flow_.streams.contains(output) || !(is_wanted || for_later_.contains(output))) {
                continue;
            }
            if (!is_wanted && !plan.kept.contains(output) && is_better_computed_later(id, output)) {
                for_later_.insert(inputs.begin(), inputs.end());
            } else {
                plan.kept.insert(output);
                endless_.insert(output);
            }
        }
        if (flow_.waiting.contains(id)) {
            for_later_.insert(inputs.begin(), inputs.end());
        } else if (node.is_sink()) {
            (flow_.live_sinks.contains(id) ? borders_ : plan.kept)
                .insert(inputs.begin(), inputs.end());
            endless_.insert(inputs.begin(), inputs.end());
        } else if (flow_.declared.contains(id)) {
            add_if_needed(id);
        }
    }

    void add_if_needed(NodeId id) {
        const Node& node = flow_.graph.nodes[id];
        const Streaming& own = flow_.declared.at(id);
        const bool is_total = own.kind == Streaming::Kind::total;
        if (!is_total && !gives(node, endless_) && !gives(node, read_)) {
            return;
        }
        running_.insert(id);
        for (const ArrayId input : node.inputs) {
            (flow_.streams.contains(input) ? read_ : early_).insert(input);
            if (own.limit == unknown && (is_total || gives(node, endless_))) {
                endless_.insert(input);
            }
        }
    }

    // A border is a stream that the host holds, between segments.
    void find_borders() {
        borders_.insert(plan.kept.begin(), plan.kept.end());
        borders_.insert(flow_.inputs.begin(), flow_.inputs.end());
        for (const NodeId id : running_) {
            const Node& node = flow_.graph.nodes[id];
            const Streaming& own = flow_.declared.at(id);
            const auto inputs = flow_.streams_into(id);
            const bool is_alone = has_state(own) || flow_.by_split_rule.contains(id) ||
                                  std::max(-own.history, -own.ahead) > longest_shift;
            // Two grids that do not nest would make one far coarser than either.
            int64_t coarsest = own.step;
            for (const ArrayId input : inputs) {
                coarsest = std::max(coarsest, grain_of(input));
            }
            if (is_alone || std::lcm(input_grain(id), own.step) > coarsest) {
                borders_.insert(inputs.begin(), inputs.end());
            }
            if (is_alone || own.limit != unknown || node.outputs.size() > 1) {
                borders_.insert(node.outputs.begin(), node.outputs.end());
            }
            grains_[node.outputs[0]] = grain_after(own, input_grain(id));
        }
    }

    [[nodiscard]] int64_t grain_of(ArrayId stream) const {
        return borders_.contains(stream) ? 1 : grains_.at(stream);
    }

    [[nodiscard]] int64_t input_grain(NodeId id) const {
        int64_t grain = 1;
        for (const ArrayId input : flow_.streams_into(id)) {
            grain = std::lcm(grain, grain_of(input));
        }
        return grain;
    }

    // A node joins the segment of its readers, if they have just one.
    void find_segments() {
        std::map<ArrayId, std::set<NodeId>> readers; // by the last nodes of their segments
        std::map<NodeId, Segment> segments;
        for (auto id = running_.rbegin(); id != running_.rend(); ++id) {
            const ArrayId output = flow_.graph.nodes[*id].outputs[0];
            if (readers[output].size() != 1) {
                borders_.insert(output);
            }
            const NodeId last = borders_.contains(output) ? *id : *readers[output].begin();
            segments[last].nodes.insert(segments[last].nodes.begin(), *id);
            for (const ArrayId input : flow_.streams_into(*id)) {
                readers[input].insert(last);
            }
        }
        for (auto& [last, segment] : segments) {
            for (const NodeId id : segment.nodes) {
                segment.grain = grains_[flow_.graph.nodes[id].outputs[0]] =
                    grain_after(flow_.declared.at(id), input_grain(id));
                std::ranges::copy_if(flow_.streams_into(id),
                                     std::inserter(segment.inputs, segment.inputs.end()),
                                     [&](ArrayId input) { return borders_.contains(input); });
            }
            segment.kind = kind_of(last);
            plan.segments.push_back(std::move(segment));
        }
    }

    [[nodiscard]] Segment::Kind kind_of(NodeId last) const {
        const Streaming& own = flow_.declared.at(last);
        if (own.kind == Streaming::Kind::total) {
            return Segment::Kind::total;
        }
        if (flow_.by_split_rule.contains(last)) {
            return Segment::Kind::by_split_rule;
        }
        return has_state(own) ? Segment::Kind::stateful : Segment::Kind::stateless;
    }

    // A block is large enough to hide the host's work, and on a CPU small enough for its cache.
    void size_blocks(Segment& segment, const Device& device) const {
        constexpr double least_bytes = 2048;
        const Reach one = reach_of(flow_, segment.nodes, {0, segment.grain});
        Reach two = reach_of(flow_, segment.nodes, {0, 2 * segment.grain});
        // Of each grain: the bytes that enter or leave, and those of every array.
        double moved = 1;
        double all = 1;
        int64_t history = 0;
        for (const NodeId id : segment.nodes) {
            const Streaming& own = flow_.declared.at(id);
            const int64_t rows = std::max(two.reads[id].end - one.reads.at(id).end, own.step);
            history = std::max(history, own.history / rows);
            for (const auto* arrays :
                 {&flow_.graph.nodes[id].inputs, &flow_.graph.nodes[id].outputs}) {
                const int64_t count =
                    arrays == &flow_.graph.nodes[id].inputs ? rows : rows / own.step * own.results;
                for (const ArrayId array : *arrays) {
                    const double bytes = flow_.streams.contains(array)
                                             ? static_cast<double>(count * flow_.row_bytes(array))
                                             : 0;
                    all += bytes;
                    moved = borders_.contains(array) ? std::max(moved, bytes) : moved;
                }
            }
        }
        const double most_moved = static_cast<double>(device.workers) *
                                  (device.kind == CLW_DEVICE_CPU ? 4 << 20 : 16 << 20);
        const double most = std::min(static_cast<double>(device.memory_bytes) / 2, 0x1p31);
        int64_t grains = 1;
        while (static_cast<double>(2 * grains) * all <= most &&
               (static_cast<double>(2 * grains) * moved <= most_moved ||
                (grains < 4 * history && history * segment.grain <= longest_shift))) {
            grains *= 2;
        }
        segment.block = segment.least_block = grains * segment.grain;
        for (; grains > 1 && static_cast<double>(grains) * moved > 2 * least_bytes; grains /= 2) {
            segment.least_block /= 2;
        }
    }

    const Flow& flow_;
    std::set<ArrayId> for_later_; ///< streams that a waiting stage reads
    std::set<ArrayId> endless_;   ///< streams of which every row is needed
    std::set<ArrayId> read_;      ///< streams that a running node reads
    std::set<ArrayId> early_;
    std::set<ArrayId> borders_;
    std::set<NodeId> running_;
    std::map<ArrayId, int64_t> grains_;
};

} // namespace

Graph StreamPlan::rest() const {
    Graph graph = flow.graph;
    for (auto id = flow.live_sinks.rbegin(); id != flow.live_sinks.rend(); ++id) {
        graph.nodes.erase(graph.nodes.begin() + static_cast<ptrdiff_t>(*id));
    }
    std::set<ArrayId> given = kept;
    given.insert(before.wanted.begin(), before.wanted.end());
    for (const Segment& segment : segments) {
        if (segment.kind == Segment::Kind::total) {
            given.insert(last_node(segment).outputs.begin(), last_node(segment).outputs.end());
        }
    }
    for (const ArrayId array : given) {
        graph.give(array, {graph.arrays[array], nullptr});
    }
    graph.prune();
    return graph;
}

int64_t first_steady_row(const Flow& flow, const Segment& segment) {
    int64_t row = 0;
    while (reach_of(flow, segment.nodes, {row, row + segment.grain}).meets_the_start) {
        row = std::max(2 * row, segment.grain);
    }
    return row;
}

Schedule tiled_window(const Window& window, const Graph& expanded, size_t axis, int64_t rows,
                      const Planning& planning) {
    const Chunker chunker(expanded, planning.models[0], planning.plan.fusion);
    const Shape& shape = chunker.shape(window.results[0]);
    Phase phase{{window.results}, {shape, shape, axis}};
    if (rows < shape[axis]) {
        phase.grid.tile[axis] = rows;
    } else if (planning.models[0].workers > 1 || planning.cut.forced > 0) {
        phase.grid.tile = find_tiling(chunker, phase.targets, planning.cut).tile;
    }
    Schedule schedule{expanded, {phase}, planning.plan};
    schedule.plan.expanded = true;
    // A position may be far beyond the window's own indices.
    schedule.plan.wide_indices = planning.plan.wide_indices || !window.positions.empty();
    fit_schedule(schedule, chunker);
    return schedule;
}

StreamPlan plan_streams(Flow flow, const Device& device) {
    return SegmentFinder(std::move(flow), device).plan;
}

} // namespace clweave
