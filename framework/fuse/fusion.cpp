#include "fuse/grouping.hpp"

namespace clweave {
namespace {

bool leaves_the_device(const FormedGraph& graph, ArrayId array) {
    return graph.graph.wanted.contains(array) ||
           std::ranges::any_of(graph.consumers[array],
                               [&](NodeId id) { return graph.forms[id].kind == Form::sink; });
}

// A broadcast along a row pays if a row, a fold or a sink takes its result. Otherwise the group
// would write whole rows, where one value for each is enough for the next kernel.
bool broadcasts_in_vain(const FormedGraph& graph, const Group& group, NodeId point) {
    const Node& node = graph.node(point);
    if (!graph.forms[point].is(CLW_POINT_VALUE) ||
        std::ranges::none_of(node.inputs, [&](ArrayId input) {
            return group.frames.contains(input) &&
                   graph.count(input) < graph.count(node.outputs[0]);
        })) {
        return false;
    }
    std::set<ArrayId> results{node.outputs[0]};
    for (const NodeId member : group.members) {
        if (std::ranges::any_of(graph.node(member).inputs,
                                [&](ArrayId input) { return results.contains(input); })) {
            if (graph.forms[member].kind == Form::compute) {
                return false;
            }
            results.insert(graph.node(member).outputs[0]);
        }
    }
    return std::ranges::none_of(results, [&](ArrayId a) { return leaves_the_device(graph, a); });
}

Fusion join_without_vain_broadcasts(const FormedGraph& graph, const FusionOptions& options) {
    for (std::set<NodeId> vain;;) {
        Fusion fusion = join_producers(graph, options, vain);
        const size_t known = vain.size();
        for (const auto& [id, index] : fusion.group_of) {
            if (broadcasts_in_vain(graph, fusion.groups[index], id)) {
                vain.insert(id);
            }
        }
        if (vain.size() == known) {
            return fusion;
        }
    }
}

// Why an array goes through memory, where no refusal says so.
std::string plain_reason(const FormedGraph& graph, ArrayId array) {
    for (const NodeId consumer : graph.consumers[array]) {
        if (graph.forms[consumer].kind == Form::sink) {
            return cat(stage_title(graph, consumer), " runs on the host");
        }
    }
    return graph.graph.wanted.contains(array)
               ? "it is wanted after these steps"
               : cat(stage_title(graph, graph.producer[array]), " writes memory itself");
}

} // namespace

void start_group(const FormedGraph& graph, NodeId root, Fusion& fusion) {
    Group group{{root}};
    for (const ArrayId output : graph.node(root).outputs) {
        group.frames[output] = output;
    }
    // What ran as a row in the whole job must round in the same way where a chunk has it alone.
    if (const auto& whole = graph.node(root).whole; whole && graph.forms[root].has_row) {
        if (RowChain chain = negotiate_rows(graph, {root}, {}); chain.refusal.empty()) {
            group.chain = std::move(chain);
        }
    }
    fusion.group_of[root] = fusion.groups.size();
    fusion.groups.push_back(std::move(group));
}

std::string isolation(const FormedGraph& graph, const FusionOptions& options, NodeId id) {
    if (!options.enabled) {
        return "fusion is off";
    }
    return options.apart.contains(graph.node(id).origin->full_number())
               ? "the fused kernel did not build"
               : "";
}

bool can_fail(const FormedGraph& graph, NodeId id) {
    return graph.forms[id].as_point && !graph.forms[id].as_point->failure.empty();
}

std::vector<ArrayId> arrays_needing_all_of(const FormedGraph& graph, ArrayId array) {
    std::vector found{array};
    for (size_t k = 0; k < found.size(); ++k) {
        for (const NodeId reader : graph.consumers[found[k]]) {
            const Form& form = graph.forms[reader];
            const Node& node = graph.node(reader);
            if (node.outputs.size() != 1 || !graph.graph.arrays[node.outputs[0]].known()) {
                continue;
            }
            const int64_t count = graph.count(node.outputs[0]);
            const bool reads_all = form.as_point
                                       ? !form.is(CLW_POINT_GATHER)
                                       : node.inputs.size() == 1 && form.hooks.reads >= 1 &&
                                             count < graph.count(found[k]);
            if (reads_all && count > 0 && std::ranges::count(found, node.outputs[0]) == 0) {
                found.push_back(node.outputs[0]);
            }
        }
    }
    return found;
}

Fusion fuse(const FormedGraph& graph, const FusionOptions& options) {
    Fusion fusion = join_without_vain_broadcasts(graph, options);
    place_loose_points(graph, options, fusion);
    for (const auto& entry : fusion.group_of) {
        for (const ArrayId output : graph.node(entry.first).outputs) {
            fusion.reasons.emplace(output, plain_reason(graph, output));
        }
    }
    return fusion;
}

} // namespace clweave
