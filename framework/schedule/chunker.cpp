// The rule of each node, and the graph of a chunk.
#include "schedule/chunk.hpp"

#include "fuse/memory_order.hpp"

#include <numeric>

namespace clweave {
namespace {

const LoadedOperation& cropping() {
    static const LoadedOperation operation{{"crop"}};
    return operation;
}

std::shared_ptr<const WholeNode> host_gather(const Shape& from, const Shape& to,
                                             std::optional<size_t> border) {
    return std::make_shared<WholeNode>(
        WholeNode{nullptr, std::make_shared<Point>(reshaping_gather(from, to, border)), to,
                  std::vector(border ? 2 : 1, from)});
}

double region_bytes(const Region& region, Dtype dtype) {
    return static_cast<double>(region.count()) * static_cast<double>(size_of(dtype));
}

} // namespace

FileOrder source_order(const Graph& graph, const Node& source) {
    const auto* extension = source.extension<clw_order>(CLW_EXTENSION_ORDER);
    if (extension == nullptr) {
        return {};
    }
    std::vector<int32_t> row_major(graph.arrays[source.outputs[0]].rank());
    std::iota(row_major.begin(), row_major.end(), 0);
    auto axes = row_major;
    const StageCall call(graph, source);
    call.check(extension->axes(call.stage(), axes.data()));
    if (!std::ranges::is_permutation(axes, row_major)) {
        throw source.origin->locate(failure("the plugin's order of axes does not name each once"));
    }
    return {axes.begin(), axes.end()};
}

Chunker::Chunker(const Graph& expanded, const Device& device, const FusionOptions& options,
                 CutRule cut_rule)
    : rule(cut_rule), formed_(expanded, device), orders_(expanded.arrays.size()) {
    for (ArrayId array = 0; array < expanded.arrays.size(); ++array) {
        shapes_.push_back(expanded.bounded(array).shape);
    }
    std::vector<WholeNode> wholes;
    for (const Node& node : expanded.nodes) {
        WholeNode whole{std::make_shared<StageCall>(expanded, node),
                        formed_.forms[wholes.size()].as_point};
        whole.output = node.is_sink() ? Shape() : shape(node.outputs[0]);
        for (const ArrayId input : node.inputs) {
            whole.inputs.push_back(shape(input));
        }
        wholes.push_back(std::move(whole));
        if (rule == CutRule::by_traffic && is_source(node)) {
            orders_[node.outputs[0]] = source_order(expanded, node);
        }
    }
    const Fusion fusion = fuse(formed_, options);
    for (const Group& group : fusion.groups) {
        wholes[group.members[0]].runs = memory_runs(formed_, fusion, group.members[0]);
        for (const auto& entry : group.frames) {
            if (std::ranges::any_of(formed_.consumers[entry.first], [&](NodeId reader) {
                    return std::ranges::count(group.members, reader) == 0;
                })) {
                written_.insert(entry.first);
            }
        }
        for (const auto& [id, row] : group.chain.rows) {
            wholes[id].lanes = group.chain.lanes;
            wholes[id].run = row->input_run;
        }
    }
    for (WholeNode& whole : wholes) {
        wholes_.push_back(std::make_shared<WholeNode>(std::move(whole)));
    }
}

bool Chunker::is_loaded(const Targets& targets, ArrayId array) const {
    return formed_.forms[formed_.producer[array]].kind <= Form::source ||
           targets.staged.contains(array);
}

void Chunker::ask_plugin(NodeId id, const clw_split& split, Piece& piece) const {
    const WholeNode& whole = *wholes_[id];
    const Region wanted = piece.output;
    clw_region output = to_c(wanted);
    std::vector<clw_region> inputs;
    std::vector<clw_region*> pointers;
    inputs.reserve(piece.inputs.size());
    for (const Region& region : piece.inputs) {
        pointers.push_back(&inputs.emplace_back(to_c(region)));
    }
    clw_piece c{sizeof c, &output, pointers.data(), 0};
    whole.call->check(split.needs(whole.call->stage(), &c));

    const Node& node = formed_.node(id);
    const auto clipped = [&](const clw_region& region, const Shape& array) {
        if (region.rank != std::ssize(array)) {
            throw node.origin->locate(failure("the plugin's split rule changes a region's rank"));
        }
        return intersection(from_c(region), Region::whole(array));
    };
    for (size_t port = 0; port < inputs.size(); ++port) {
        piece.inputs[port] = clipped(inputs[port], whole.inputs[port]);
    }
    piece.work = c.work;
    if (!formed_.graph.arrays[node.outputs[0]].known()) {
        piece.output.shape[0] = output.shape[0];
    } else if (!whole.point) {
        piece.output = clipped(output, whole.output);
        if (intersection(piece.output, wanted) != wanted) {
            throw node.origin->locate(
                failure("the plugin's split rule leaves out a part of the region that is wanted"));
        }
    }
}

Piece Chunker::needs(NodeId id, const Region& wanted) const {
    const Node& node = formed_.node(id);
    const Form& form = formed_.forms[id];
    const WholeNode& whole = *wholes_[id];
    Piece piece{wanted, {}};
    for (const Shape& input : whole.inputs) {
        piece.inputs.push_back(Region::whole(input));
    }
    const auto* split = node.extension<clw_split>(CLW_EXTENSION_SPLIT);
    const bool one_shape = std::ranges::all_of(
        node.outputs, [&](ArrayId output) { return shape(output) == whole.output; });
    if (wanted.count() == 0 || !one_shape || node.state_count > 0 ||
        (!form.as_point && split == nullptr)) {
        piece.output = Region::whole(whole.output);
    } else if (form.is(CLW_POINT_RESHAPE)) {
        piece.inputs = regions_before_reshape(whole.inputs[0], whole.output, wanted);
        return piece;
    } else if (form.is(CLW_POINT_VALUE)) {
        for (size_t port = 0; port < piece.inputs.size(); ++port) {
            piece.broadcast(port);
        }
    } else if (split != nullptr) {
        ask_plugin(id, complete(split), piece);
    }
    if (piece.work > 0) {
        return piece;
    }
    if (form.as_point) {
        piece.work = static_cast<double>(wanted.count()) * (1 + form.as_point->cost);
        return piece;
    }
    piece.work = region_bytes(piece.output, formed_.graph.arrays[node.outputs[0]].dtype);
    for (size_t port = 0; port < node.inputs.size(); ++port) {
        piece.work +=
            region_bytes(piece.inputs[port], formed_.graph.arrays[node.inputs[port]].dtype);
    }
    return piece;
}

Graph Chunker::graph_of(const Chunk& chunk) const {
    Graph graph;
    graph.registry = formed_.graph.registry;
    for (const ChunkArray& array : chunk.arrays) {
        ArrayType& type = graph.arrays.emplace_back(formed_.graph.arrays[array.whole]);
        const bool known = type.known();
        type.shape = array.region.shape;
        type.bound = known ? 0 : std::exchange(type.shape[0], unknown);
    }
    for (const ChunkNode& part : chunk.nodes) {
        const Node& original = formed_.node(part.node);
        Node node{nullptr, {}, {}, {}, {}, {}, false, original.origin};
        if (part.kind == ChunkNode::same) {
            node = original;
            node.whole = wholes_[part.node];
        } else if (part.kind != ChunkNode::load) {
            node.operation = part.kind == ChunkNode::crop ? &cropping() : original.operation;
            node.input_names.assign(part.inputs.size(), "x");
            node.whole = host_gather(shape(chunk.arrays[part.inputs[0]].whole),
                                     shape(chunk.arrays[part.outputs[0]].whole), part.border);
        }
        node.inputs = part.inputs;
        node.outputs = part.outputs;
        graph.nodes.push_back(std::move(node));
    }
    graph.wanted.insert(chunk.results.begin(), chunk.results.end());
    return graph;
}

} // namespace clweave
