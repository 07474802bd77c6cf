#include "cli/neighbours.hpp"

#include <clweave/sdk/plugin.hpp>

namespace clweave {
namespace {

constexpr const char* point_neighbour = "test-plugin point";
constexpr const char* row_neighbour = "test-plugin row";

Enqueue prepare_copy(const Stage& stage, Builder& builder) {
    const Shape view{stage.input().count()};
    const int64_t group = std::min<int64_t>(64, builder.device().max_group_size);
    const Kernel kernel = builder.kernel({"copy",
                                          "CLW_KERNEL void copy(CLW_PARAMS, long count) {\n"
                                          "    const clw_index k = get_global_id(0);\n"
                                          "    if (k < count) store0(k, load0(k));\n"
                                          "}\n",
                                          {group},
                                          {load_hook(0, view), store_hook(0, view)}});
    return [=](Queue& queue) { queue.launch(kernel, {ceil_div(view[0], group)}, {view[0]}); };
}

std::optional<Row> copy_row(const Stage& stage, const Device& /*device*/, int32_t lanes,
                            int32_t run) {
    const int64_t length = stage.input().shape.back();
    // Every lane would have to hold a row's only element.
    if (length == 1) {
        return std::nullopt;
    }
    Row row{lanes, run, run};
    row.body = cat("for (int j = 0; j < ", row_slots(length, std::max(lanes, 1), run),
                   "; ++j) out[j] = in[j];");
    return row;
}

void define_neighbours(Plugin& plugin) {
    const auto add = [&](const char* name) -> Operation& {
        return plugin.operation(name, "")
            .flags(CLW_OP_PRIVATE | CLW_OP_UNKNOWN_LENGTH)
            .input("x")
            .infer([](const Stage& stage) { return stage.input(); });
    };
    add(point_neighbour).point([](const Stage&, const Device&) {
        return Point::value("return in0;");
    });
    add(row_neighbour).prepare(prepare_copy).anchor().row(copy_row);
}

} // namespace

void add_neighbour_operations(Registry& registry) {
    static const clw_plugin plugin{sizeof plugin, CLW_ABI_VERSION, "test-plugin", CLWEAVE_VERSION,
                                   Plugin::load<define_neighbours>};
    registry.add(&plugin, "clweave");
}

Surrounded surround(const Graph& graph, const LoadedOperation& operation, Neighbour neighbour) {
    Surrounded made{graph};
    made.graph.nodes.clear();
    std::map<ArrayId, ArrayId> replaced;
    const auto latest = [&](ArrayId id) { return replaced.contains(id) ? replaced.at(id) : id; };
    const auto pass_on = [&](ArrayId id, const Node& beside) {
        Node node;
        node.operation = &graph.registry->find(
            neighbour == Neighbour::point ? point_neighbour : row_neighbour, true);
        node.inputs = {id};
        node.origin = beside.origin;
        return made.graph.add(node).outputs[0];
    };
    for (Node node : graph.nodes) {
        const bool tested = node.operation == &operation;
        for (ArrayId& input : node.inputs) {
            input = tested ? pass_on(latest(input), node) : latest(input);
        }
        made.graph.nodes.push_back(node);
        for (size_t port = 0; tested && port < node.outputs.size(); ++port) {
            replaced[node.outputs[port]] = pass_on(node.outputs[port], node);
        }
    }
    std::ranges::transform(graph.wanted, std::back_inserter(made.results), latest);
    made.graph.wanted = {made.results.begin(), made.results.end()};
    return made;
}

} // namespace clweave
