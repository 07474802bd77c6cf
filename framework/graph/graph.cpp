#include "graph/graph.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "graph/float16.hpp"
#include "graph/loop.hpp"
#include "registry/options.hpp"

#include <bit>

namespace clweave {
namespace {

void check_input_count(const Node& node) {
    const auto& ports = node.operation->inputs;
    const size_t least =
        ports.size() - std::ranges::count(ports, CLW_PORT_OPTIONAL, &Port::presence);
    const bool takes_names = (node.operation->flags & CLW_OP_NAMED_INPUTS) != 0;
    const bool named = takes_names && !node.input_names.empty();
    const bool open_ended = !ports.empty() && (named || ports.back().presence == CLW_PORT_REPEATED);
    const size_t count = node.inputs.size();
    if (count > most_stage_inputs) {
        throw invalid("has more than ", most_stage_inputs, " inputs; join them in several stages")
            .at("in");
    }
    if (count < least || (count > ports.size() && !open_ended)) {
        throw invalid("has ", count, count == 1 ? " input" : " inputs", "; ",
                      ports.empty() ? "it takes none, so remove 'in'"
                                    : cat("it takes ", ports_text(ports)),
                      takes_names ? ", or any number as in: {name: id, ...}" : "")
            .at("in");
    }
}

void check_inputs(const Graph& graph, Node& node) {
    check_input_count(node);
    const LoadedOperation& operation = *node.operation;
    for (size_t k = 0; k < node.inputs.size(); ++k) {
        const Port& port = operation.inputs[std::min(k, operation.inputs.size() - 1)];
        const ArrayType& type = graph.arrays[node.inputs[k]];
        if (node.input_names.size() == k) {
            node.input_names.push_back(port.name);
        }
        const Dtype accepted = type.dtype == Dtype::float16 ? Dtype::float32 : type.dtype;
        if ((port.dtypes & (only(type.dtype) | only(accepted))) == 0) {
            throw invalid("the input '", node.input_names[k], "' is ", type.dtype, "; cast it to ",
                          std::has_single_bit(port.dtypes) ? "" : "one of ",
                          dtype_set_text(port.dtypes))
                .at("in");
        }
        if (!type.known() && (operation.flags & CLW_OP_UNKNOWN_LENGTH) == 0) {
            throw invalid("needs the length of axis ",
                          std::ranges::find(type.shape, unknown) - type.shape.begin(), " of ",
                          shape_text(type.shape),
                          ", which is unknown until the run; reduce it first. To take such an "
                          "input, its plugin must declare how it streams, or set "
                          "CLW_OP_UNKNOWN_LENGTH; see \"Streams\" in docs/plugins.md");
        }
    }
}

clw_status add_output(clw_outputs* outputs, const clw_array* c) {
    return for_plugin([&] {
        const ArrayType type = from_c(complete(c));
        if (std::ranges::any_of(type.shape, [](int64_t n) { return n < unknown; })) {
            throw failure("the plugin gave the shape ", shape_text(type.shape));
        }
        if (std::ranges::count(type.shape, unknown) > 1) {
            throw invalid("the result ", shape_text(type.shape),
                          " would have two unknown lengths; only one can be");
        }
        static_cast<void>(type.count());
        static_cast<std::vector<ArrayType>*>(outputs->host_data)->push_back(type);
    });
}

std::vector<ArrayType> infer_stage(const Graph& graph, Node& node) {
    check_inputs(graph, node);
    Node untyped = node;
    untyped.outputs.clear();
    std::vector<ArrayType> types;
    clw_outputs outputs{sizeof outputs, &types, add_output};
    const StageCall call(graph, untyped, &node.files);
    throw_if_failed(node.operation->callbacks.infer(call.stage(), &outputs));
    if (types.size() != node.operation->outputs.size()) {
        throw failure("the plugin typed ", types.size(), " outputs and declares ",
                      node.operation->outputs.size());
    }
    return types;
}

} // namespace

HostArray HostArray::allocate(ArrayType type) {
    void* memory = std::malloc(static_cast<size_t>(type.bytes()) + 1);
    if (memory == nullptr) {
        throw failure("the host has no ", byte_text(type.bytes()), " to spare for ", type);
    }
    prefer_huge_pages(memory, static_cast<size_t>(type.bytes()));
    return {std::move(type), {static_cast<std::byte*>(memory), [](std::byte* p) { std::free(p); }}};
}

HostArray HostArray::of(int64_t value) {
    HostArray array = allocate({Dtype::int64, {}});
    std::memcpy(array.data.get(), &value, sizeof value);
    return array;
}

const Node& Graph::producer_of(ArrayId array) const {
    return *std::ranges::find_if(
        nodes, [&](const Node& node) { return std::ranges::count(node.outputs, array) != 0; });
}

void Graph::infer(Node& node) {
    auto types = node.loop ? infer_loop(*this, node) : infer_stage(*this, node);
    for (size_t port = 0; port < types.size(); ++port) {
        if (node.outputs.size() == port) {
            node.outputs.push_back(new_array());
        }
        arrays[node.outputs[port]] = std::move(types[port]);
    }
}

void Graph::infer_located(Node& node) {
    try {
        infer(node);
    } catch (const Error& error) {
        throw node.origin->locate(error, node.options);
    }
}

const Node& Graph::add(Node node) {
    infer(node);
    return nodes.emplace_back(std::move(node));
}

void Graph::give(ArrayId id, const HostArray& array) {
    const auto producer = nodes.begin() + (&producer_of(id) - nodes.data());
    Node given = Node::giving(id, producer->origin, array);
    // The stage may still be needed for its other outputs, so it gets a spare array.
    std::ranges::replace(producer->outputs, id, new_array(arrays[id]));
    arrays[id] = array.type;
    nodes.insert(producer, std::move(given));
}

void Graph::infer_all() {
    for (Node& node : nodes) {
        if (!node.inputs.empty()) {
            infer_located(node);
        }
    }
}

void Graph::prune() { prune_nodes(nodes, wanted); }

void prune_nodes(std::vector<Node>& nodes, std::set<ArrayId> needed) {
    std::vector<Node> kept;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (node->is_sink() ||
            std::ranges::any_of(node->outputs, [&](ArrayId a) { return needed.contains(a); })) {
            if (node->loop) {
                prune_loop(*node);
            }
            needed.insert(node->inputs.begin(), node->inputs.end());
            kept.push_back(std::move(*node));
        }
    }
    nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

ArrayType Graph::bounded(ArrayId id) const {
    ArrayType allocated = arrays[id];
    std::ranges::replace(allocated.shape, unknown, allocated.bound);
    return allocated;
}

StageCall::StageCall(const Graph& graph, const Node& node, std::set<std::string>* files,
                     InputLevels levels)
    : node_(node), registry_(graph.registry) {
    owner_ = {registry_.get(),
              [origin = node.origin](const std::string& message) {
                  const Error located = origin->locate(invalid(message));
                  warn(located.what(), located.place);
              },
              files, std::move(levels)};
    const auto type = [&](ArrayId id) { return arena_.keep(to_c(graph.arrays[id])); };
    const auto input_type = [&](ArrayId id) {
        return arena_.keep(to_c(seen_type(node, graph.arrays[id])));
    };
    const auto first_port = [&](ArrayId id) {
        return static_cast<int32_t>(std::ranges::find(node.inputs, id) - node.inputs.begin());
    };
    stage_ = {sizeof stage_,
              &owner_,
              node.operation != nullptr ? node.operation->callbacks.user : nullptr,
              node.wide ? 1 : 0,
              node.inputs.size(),
              arena_.list(node.inputs, input_type),
              arena_.texts(node_.input_names),
              node.outputs.size(),
              arena_.list(node.outputs, type),
              arena_.value(node_.options),
              node.whole && node.whole->call ? node.whole->call->stage() : nullptr,
              node.streamed ? 1 : 0,
              node.state_count,
              arena_.list(node.inputs, first_port)};
}

void StageCall::check(clw_status status) const {
    try {
        throw_if_failed(status);
    } catch (const Error& error) {
        throw node_.origin->locate(error, node_.options);
    }
}

} // namespace clweave
