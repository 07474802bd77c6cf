#include "program/loop_body.hpp"

#include "graph/loop.hpp"

namespace clweave {
namespace {

struct HostPoint {
    const char* name;
    int32_t form;
    const char* body;
};

// The host passes `clw_loop_step` to each kernel whose points mention it.
constexpr HostPoint step_number{"loop step", CLW_POINT_VALUE, "return clw_loop_step;"};
constexpr HostPoint own_copy{"loop copy", CLW_POINT_RESHAPE, ""};
constexpr HostPoint stack_entry{"loop entry", CLW_POINT_RESHAPE, ""};
// The inputs are the stop and `until`.
constexpr HostPoint next_stop{"loop stop", CLW_POINT_VALUE,
                              "return in0 != 0 ? in0 : in1 ? clw_loop_step + 1 : 0;"};
// The inputs are a carried array, its next value and the stop.
constexpr HostPoint unless_stopped{"loop hold", CLW_POINT_VALUE, "return in2 != 0 ? in0 : in1;"};

clw_status infer_host_point(const clw_stage* c, clw_outputs* outputs) {
    ArrayType type = c->input_count > 0 ? from_c(*c->inputs[0]) : ArrayType(Dtype::int64, {});
    if (c->user == &stack_entry) {
        type.shape.insert(type.shape.begin(), 1);
        type = {type.dtype, type.shape};
    }
    const clw_array result = to_c(type);
    return outputs->add(outputs, &result);
}

const void* host_point_extension(const void* /*user*/, const char* name) {
    static constexpr clw_point_extension point{
        sizeof point, [](const clw_stage* c, const clw_device*,
                         clw_status (*emit)(void*, const clw_point*), void* sink) {
            const auto& own = *static_cast<const HostPoint*>(c->user);
            const clw_point described{sizeof described, own.form, 0, "", own.body};
            return emit(sink, &described);
        }};
    return std::string_view(name) == CLW_EXTENSION_POINT ? &point : nullptr;
}

LoadedOperation operation_of(const HostPoint& point) {
    const Port inputs{"x", "", all_types, CLW_PORT_REPEATED};
    LoadedOperation operation{{point.name, "", CLW_OP_UNKNOWN_LENGTH, {}, {{"out"}}, {}}};
    operation.inputs.assign(&point == &step_number ? 0 : 1, inputs);
    operation.callbacks.user = &point;
    operation.callbacks.infer = infer_host_point;
    operation.callbacks.extension = host_point_extension;
    return operation;
}

} // namespace

const LoadedOperation* loop_operation(std::string_view name) {
    static const std::array operations{operation_of(step_number), operation_of(own_copy),
                                       operation_of(stack_entry), operation_of(next_stop),
                                       operation_of(unless_stopped)};
    const auto found = std::ranges::find(operations, name, &LoadedOperation::name);
    return found != operations.end() ? &*found : nullptr;
}

LoopBody loop_body(const Graph& outer, const Node& node) {
    const Loop& loop = *node.loop;
    LoopBody body{{.times = loop.times, .steps = node.outputs.back()},
                  {outer.registry, {}, outer.arrays}};
    Repeat& repeat = body.repeat;
    Graph& graph = body.graph;
    const auto give = [&](ArrayId array) {
        graph.nodes.push_back(Node::giving(array, node.origin));
    };
    const auto add = [&](const HostPoint& point, std::vector<ArrayId> inputs,
                         std::vector<ArrayId> outputs = {}) {
        return graph
            .add({.operation = loop_operation(point.name),
                  .inputs = std::move(inputs),
                  .outputs = std::move(outputs),
                  .origin = node.origin})
            .outputs[0];
    };
    std::ranges::for_each(loop.carried, give);
    std::for_each(node.inputs.begin() + std::ssize(loop.carried), node.inputs.end(), give);
    add(step_number, {}, {loop.step});
    std::set<ArrayId> unclaimed; // The body's arrays that are not yet any carried array's next.
    for (const Node& inner : loop.body) {
        graph.nodes.push_back(inner);
        unclaimed.insert(inner.outputs.begin(), inner.outputs.end());
    }
    if (loop.until) {
        give(repeat.stop.emplace(graph.new_array({Dtype::int64, {}})));
    }
    for (size_t k = 0; k < loop.carried.size(); ++k) {
        ArrayId next = loop.next[k];
        if (repeat.stop) {
            next = add(unless_stopped, {loop.carried[k], next, *repeat.stop});
        } else if (unclaimed.erase(next) == 0) {
            next = add(own_copy, {next});
        }
        repeat.carried.push_back({node.inputs[k], loop.carried[k], next, node.outputs[k]});
    }
    if (repeat.stop && loop.until) {
        repeat.carried.push_back({{}, *repeat.stop, add(next_stop, {*repeat.stop, *loop.until})});
    }
    for (const Repeat::Carried& carried : repeat.carried) {
        graph.wanted.insert(carried.next);
    }
    for (size_t k = 0; k < loop.collected.size(); ++k) {
        repeat.collected.push_back(
            {add(stack_entry, {loop.collected[k]}), node.outputs[loop.carried.size() + k]});
        graph.wanted.insert(repeat.collected.back().entry);
    }
    graph.prune();
    return body;
}

} // namespace clweave
