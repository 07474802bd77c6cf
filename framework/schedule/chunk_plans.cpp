#include "schedule/chunk_plans.hpp"

namespace clweave {
namespace {

Feedback feedback_within(const Chunk& chunk, const Feedback& whole) {
    Feedback own;
    for (const ChunkNode& node : chunk.nodes) {
        const ChunkArray& load = chunk.arrays[node.outputs[0]];
        if (node.kind != ChunkNode::load || !load.is_needed || !whole.contains(load.whole)) {
            continue;
        }
        const auto next =
            std::ranges::find(chunk.results, ChunkArray{whole.at(load.whole), load.region},
                              [&](ArrayId result) { return chunk.arrays[result]; });
        if (next == chunk.results.end()) {
            return {};
        }
        own[node.outputs[0]] = *next;
    }
    return own;
}

std::vector<int64_t> signature_of(const Chunk& chunk) {
    std::vector<int64_t> words;
    const auto add_list = [&](const auto& list) {
        words.push_back(std::ssize(list));
        words.insert(words.end(), list.begin(), list.end());
    };
    for (const ChunkArray& array : chunk.arrays) {
        words.push_back(static_cast<int64_t>(array.whole));
        add_list(array.region.shape);
    }
    for (const ChunkNode& node : chunk.nodes) {
        add_list(std::array<size_t, 3>{node.kind, node.node, node.border.value_or(0)});
        add_list(node.inputs);
    }
    add_list(chunk.results);
    return words;
}

Chunk whole_chunk(const Graph& graph, const Phase& phase) {
    Chunk chunk;
    for (ArrayId array = 0; array < graph.arrays.size(); ++array) {
        chunk.arrays.push_back({array, Region::whole(graph.bounded(array).shape)});
    }
    for (const auto& load : phase.loads) {
        chunk.nodes.push_back({ChunkNode::load, 0, {}, {load.first}});
    }
    chunk.results = phase.targets.arrays;
    return chunk;
}

} // namespace

ChunkGraph chunk_graph(const Chunker& chunker, const Chunk& chunk, PlanOptions options) {
    options.feedback = feedback_within(chunk, options.feedback);
    return {chunker.graph_of(chunk), std::move(options)};
}

ScheduleChunks::ScheduleChunks(const Schedule& schedule, const Device& device)
    : schedule_(schedule) {
    if (schedule.phases.at(0).is_whole_graph) {
        whole_ = std::make_shared<Chunk>(whole_chunk(schedule.graph, schedule.phases[0]));
    } else {
        chunker_.emplace(schedule.graph, device, schedule.plan.fusion);
    }
}

std::shared_ptr<const Chunk> ScheduleChunks::chunk(const Phase& phase,
                                                   const std::optional<Region>& region) const {
    if (!chunker_) {
        return whole_;
    }
    const auto chunk = std::make_shared<Chunk>(chunker_->cut(phase.targets, region));
    chunk->signature = signature_of(*chunk);
    return chunk;
}

ChunkGraph ScheduleChunks::graph(const Chunk& chunk) const {
    if (chunker_) {
        return chunk_graph(*chunker_, chunk, schedule_.plan);
    }
    Graph graph = schedule_.graph;
    std::erase_if(graph.nodes, [](const Node& node) { return node.is_sink(); });
    graph.wanted = {chunk.results.begin(), chunk.results.end()};
    return {std::move(graph), schedule_.plan};
}

ChunkGraph ScheduleChunks::sample(const Phase& phase) const {
    return chunker_ ? graph(sample_chunk(*chunker_, phase.targets, phase.grid.tile))
                    : ChunkGraph{schedule_.graph, schedule_.plan};
}

std::optional<Shape> ScheduleChunks::halved(const Phase& phase, const Shape& tile) const {
    return chunker_ ? smaller_tile(*chunker_, phase.targets, tile) : std::nullopt;
}

} // namespace clweave
