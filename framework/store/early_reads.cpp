#include "store/early_reads.hpp"

#include "core/system.hpp"
#include "graph/expansion.hpp"
#include "schedule/chunk.hpp"
#include "stream/flow.hpp"

namespace clweave {
namespace {

// The sources as a run will have them, such as a file's integers before they are scaled. Only
// clweave's own are sure to expand alike for every device, and to lose nothing by a wasted read.
Graph expanded_sources(Graph graph, int64_t least_bytes) {
    graph.prune();
    std::erase_if(graph.nodes, [&](const Node& node) {
        return !is_source(node) || !node.operation->is_built_in() || !node.inputs.empty() ||
               graph.arrays[node.outputs[0]].bytes() < least_bytes;
    });
    for (const Node& node : std::exchange(graph.nodes, {})) {
        const auto parts = expand_once(graph, node, Device{sizeof(Device)}, 0);
        graph.nodes.push_back(parts.empty() ? node : parts[0]);
    }
    return graph;
}

} // namespace

EarlyReads::EarlyReads(const Graph& graph, int64_t most_bytes) {
    constexpr int64_t least_bytes = 1 << 20;
    if (has_streams(graph)) {
        return;
    }
    const Graph sources = expanded_sources(graph, least_bytes);
    for (const Node& node : sources.nodes) {
        const int64_t bytes = sources.arrays[node.outputs[0]].bytes();
        if (is_source(node) && bytes <= most_bytes && std::ssize(readers_) < usable_cores() &&
            std::ranges::is_sorted(source_order(sources, node))) {
            most_bytes -= bytes;
            readers_.emplace_back(std::make_shared<SourceReader>(sources, node))->start_reading();
        }
    }
}

std::shared_ptr<SourceReader> EarlyReads::take(const Graph& graph, const Node& source) {
    const auto found = std::ranges::find_if(
        readers_, [&](const auto& reader) { return reader && reader->reads(graph, source); });
    return found != readers_.end() ? std::move(*found) : nullptr;
}

} // namespace clweave
