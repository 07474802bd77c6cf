#include "graph/expansion.hpp"

#include "graph/float16.hpp"
#include "graph/levels.hpp"
#include "graph/loop.hpp"
#include "registry/options.hpp"

namespace clweave {
namespace {

constexpr int deepest_expansion = 16;

// The subgraph of one stage, as its plugin builds it.
struct Expansion {
    Graph& graph;
    const Node& parent;
    std::vector<ArrayId> arrays; ///< by the plugin's numbers
    std::vector<Node> nodes;
    std::vector<ArrayId> outputs;
    clw_array shown{};

    static Expansion& of(clw_subgraph* c) { return *static_cast<Expansion*>(c->host_data); }

    [[nodiscard]] ArrayId array(int32_t number) const {
        if (number < 0 || number >= std::ssize(arrays)) {
            throw failure("the expansion refers to array ", number, ", which it does not have");
        }
        return arrays[number];
    }

    static clw_status add_stage(clw_subgraph* c, const char* operation, size_t count,
                                const int32_t* inputs, const char* const* names,
                                const clw_value* options, int32_t* first) {
        return for_plugin([&] {
            Expansion& self = of(c);
            Node node;
            const Registry& registry = *self.graph.registry;
            node.operation = self.parent.operation->is_built_in()
                                 ? &registry.find_built_in(operation)
                                 : &registry.find(operation, true);
            if (node.operation->definition || node.operation->is_loop) {
                throw failure("an expansion takes only compiled operations, and '", operation,
                              "' is not one");
            }
            node.options =
                resolve_options(*node.operation, options != nullptr ? from_c(*options) : Value());
            node.origin = self.parent.origin;
            node.wide = self.parent.wide;
            node.streamed = self.parent.streamed;
            for (size_t k = 0; k < count; ++k) {
                node.inputs.push_back(self.array(inputs[k]));
            }
            if (names != nullptr) {
                node.input_names.assign(names, names + count);
            }
            self.graph.infer(node);
            *first = static_cast<int32_t>(self.arrays.size());
            self.arrays.insert(self.arrays.end(), node.outputs.begin(), node.outputs.end());
            self.nodes.push_back(std::move(node));
        });
    }

    static clw_status get_type(clw_subgraph* c, int32_t number, const clw_array** type) {
        return for_plugin([&] {
            of(c).shown = to_c(of(c).graph.arrays[of(c).array(number)]);
            *type = &of(c).shown;
        });
    }

    static clw_status add_output(clw_subgraph* c, int32_t number) {
        return for_plugin([&] { of(c).outputs.push_back(of(c).array(number)); });
    }

    // Gives the subgraph's results the ids of the parent's outputs.
    void adopt_outputs() {
        if (outputs.size() != parent.outputs.size()) {
            throw failure("the expansion names ", outputs.size(), " outputs, not ",
                          parent.outputs.size());
        }
        for (size_t port = 0; port < outputs.size(); ++port) {
            const ArrayType& got = graph.arrays[outputs[port]];
            const ArrayType& promised = graph.arrays[parent.outputs[port]];
            if (got.dtype != promised.dtype || got.shape != promised.shape) {
                throw failure("the expansion gives ", got, " where infer gave ", promised);
            }
            if (std::ranges::count(parent.inputs, outputs[port]) +
                    std::ranges::count(outputs, outputs[port]) >
                1) {
                throw failure("each output of an expansion must be its own stage's result");
            }
            for (Node& node : nodes) {
                std::ranges::replace(node.inputs, outputs[port], parent.outputs[port]);
                std::ranges::replace(node.outputs, outputs[port], parent.outputs[port]);
            }
        }
    }
};

void append_expanded(Graph& graph, const Node& node, const Device& device, int depth);

// An expansion may have parts that do not depend on the step, such as the spectrum of a filter's
// taps, and those go before the loop. A body with an unknown length is expanded as it runs.
void append_loop(Graph& graph, Node node, const Device& device) {
    Loop loop = *node.loop;
    const auto is_known = [&](ArrayId array) { return graph.arrays[array].known(); };
    if (std::ranges::all_of(loop.body, [&](const Node& inner) {
            return std::ranges::all_of(inner.inputs, is_known);
        })) {
        auto outer = std::exchange(graph.nodes, {});
        for (const Node& inner : loop.body) {
            append_expanded(graph, inner, device, 0);
        }
        loop.body = std::exchange(graph.nodes, std::move(outer));
        hoist_invariants(loop, graph.nodes);
    }
    set_loop(node, std::move(loop));
    graph.nodes.push_back(std::move(node));
}

void append_expanded(Graph& graph, const Node& node, const Device& device, int depth) {
    if (const auto converting = with_float32_inputs(graph, node); !converting.empty()) {
        for (const Node& part : converting) {
            append_expanded(graph, part, device, depth);
        }
        return;
    }
    if (node.loop) {
        append_loop(graph, node, device);
        return;
    }
    const auto nodes = expand_once(graph, node, device, depth);
    if (nodes.empty()) {
        graph.nodes.push_back(node);
    }
    for (const Node& inner : nodes) {
        append_expanded(graph, inner, device, depth + 1);
    }
}

} // namespace

std::vector<Node> expand_once(Graph& graph, const Node& node, const Device& device, int depth) {
    Expansion expansion{graph, node, node.inputs};
    const auto* extension = node.extension<clw_expand>(CLW_EXTENSION_EXPAND);
    // A point in a chunk has the whole stage's text, which its regions' shapes would not give.
    if (extension != nullptr && !(node.whole && node.whole->point) && !node.position_axis) {
        clw_subgraph c{sizeof c, &expansion, Expansion::add_stage, Expansion::get_type,
                       Expansion::add_output};
        LevelFinder levels(graph, device);
        const StageCall call(graph, node, nullptr, levels.inputs_of(node));
        call.check(extension->expand(call.stage(), &device, &c));
    }
    try {
        if (!expansion.nodes.empty() && depth == deepest_expansion) {
            throw failure("the expansion is still going on after ", depth, " levels");
        }
        if (!expansion.nodes.empty()) {
            expansion.adopt_outputs();
        }
    } catch (const Error& error) {
        throw node.origin->locate(error);
    }
    return expansion.nodes;
}

Graph expand_graph(const Graph& graph, const Device& device) {
    Graph expanded = graph;
    expanded.nodes.clear();
    for (const Node& node : graph.nodes) {
        append_expanded(expanded, node, device, 0);
    }
    return expanded;
}

} // namespace clweave
