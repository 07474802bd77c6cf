#include "graph/float16.hpp"

namespace clweave {
namespace {

bool needs_widening(const Node& node, const ArrayType& input) {
    return input.dtype == Dtype::float16 && node.operation != nullptr &&
           !node.operation->plugin.empty() && !node.loop &&
           (node.operation->flags & CLW_OP_FLOAT16) == 0;
}

} // namespace

const LoadedOperation& float16_widening() {
    static constexpr clw_point_extension point{
        sizeof point, [](const clw_stage*, const clw_device*,
                         clw_status (*emit)(void*, const clw_point*), void* sink) {
            // Unlike arithmetic on half, this needs no extension.
            const clw_point described{sizeof described, CLW_POINT_VALUE, 1, "",
                                      "return vload_half(0, (const private half*)&in0);"};
            return emit(sink, &described);
        }};
    static const LoadedOperation operation = [] {
        LoadedOperation made{{"from_float16", "", CLW_OP_UNKNOWN_LENGTH, {{"x"}}, {{"out"}}, {}}};
        made.callbacks.infer = [](const clw_stage* c, clw_outputs* outputs) {
            clw_array type = *c->inputs[0];
            type.dtype = CLW_FLOAT32;
            return outputs->add(outputs, &type);
        };
        made.callbacks.extension = [](const void*, const char* name) -> const void* {
            return std::string_view(name) == CLW_EXTENSION_POINT ? &point : nullptr;
        };
        return made;
    }();
    return operation;
}

ArrayType seen_type(const Node& node, const ArrayType& input) {
    return needs_widening(node, input) ? input.with(Dtype::float32) : input;
}

std::vector<Node> with_float32_inputs(Graph& graph, const Node& node) {
    std::vector<Node> nodes;
    std::map<ArrayId, ArrayId> widened;
    for (const ArrayId input : node.inputs) {
        if (needs_widening(node, graph.arrays[input]) && !widened.contains(input)) {
            Node& conversion = nodes.emplace_back(
                Node{.operation = &float16_widening(), .inputs = {input}, .origin = node.origin});
            graph.infer(conversion);
            widened[input] = conversion.outputs[0];
        }
    }
    if (!nodes.empty()) {
        for (ArrayId& input : nodes.emplace_back(node).inputs) {
            input = widened.contains(input) ? widened[input] : input;
        }
    }
    return nodes;
}

} // namespace clweave
