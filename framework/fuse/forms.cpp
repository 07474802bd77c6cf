#include "fuse/forms.hpp"

namespace clweave {
namespace {

void require_float64(const Graph& graph, const Node& node, const Device& device) {
    for (const auto* arrays : {&node.inputs, &node.outputs}) {
        for (const ArrayId array : *arrays) {
            if (device.has_float64 == 0 && is_double(graph.arrays[array].dtype)) {
                throw node.origin->locate(
                    invalid("works on ", graph.arrays[array], ", and ", device.name,
                            " has no float64; read or make the data as float32, or pick another "
                            "device with --devices"));
            }
        }
    }
}

Form form_of(const Graph& graph, const Node& node, const Device& device) {
    if (node.operation == nullptr) {
        return {Form::given};
    }
    if (is_source(node)) {
        return {Form::source};
    }
    if (node.extension<clw_sink>(CLW_EXTENSION_SINK) != nullptr) {
        return {Form::sink};
    }
    if (node.whole && node.whole->point) {
        return {Form::point, node.whole->point};
    }
    const StageCall call(graph, node);
    const auto point =
        node.whole
            ? nullptr
            : call.describe<Point, clw_point, clw_point_extension>(CLW_EXTENSION_POINT, device);
    if (!point || point->form != CLW_POINT_RESHAPE) {
        require_float64(graph, node, device);
    }
    if (point) {
        return {Form::point, point};
    }
    if (node.extension<clw_compute>(CLW_EXTENSION_COMPUTE) == nullptr) {
        throw node.origin->locate(failure("the plugin ", node.operation->file,
                                          " offers no way to run '", node.name(), "'"));
    }
    Form form{Form::compute};
    if (const auto anchor =
            call.describe<Anchor, clw_anchor, clw_anchor_extension>(CLW_EXTENSION_ANCHOR, device)) {
        form.hooks = *anchor;
    }
    if (node.inputs.size() == 1 && node.outputs.size() == 1 &&
        graph.arrays[node.inputs[0]].rank() > 0 && graph.arrays[node.outputs[0]].known()) {
        form.as_fold =
            call.describe<Fold, clw_fold, clw_fold_extension>(CLW_EXTENSION_FOLD, device);
        form.has_row = node.extension<clw_row_extension>(CLW_EXTENSION_ROW) != nullptr &&
                       (!node.whole || node.whole->lanes > 0);
    }
    return form;
}

} // namespace

bool is_source(const Node& node) {
    return node.extension<clw_source>(CLW_EXTENSION_SOURCE) != nullptr;
}

std::set<ArrayId> sink_inputs(const Graph& graph) {
    std::set<ArrayId> arrays;
    for (const Node& node : graph.nodes) {
        if (node.is_sink()) {
            arrays.insert(node.inputs.begin(), node.inputs.end());
        }
    }
    return arrays;
}

FormedGraph::FormedGraph(const Graph& expanded, const Device& target)
    : graph(expanded), device(target), producer(graph.arrays.size()),
      consumers(graph.arrays.size()) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        forms.push_back(form_of(graph, node(id), device));
        for (const ArrayId output : node(id).outputs) {
            producer[output] = id;
        }
        for (const ArrayId input : node(id).inputs) {
            if (consumers[input].empty() || consumers[input].back() != id) {
                consumers[input].push_back(id);
            }
        }
    }
}

std::shared_ptr<const Row> FormedGraph::row(NodeId id, int32_t lanes, int32_t run) const {
    if (!forms[id].has_row) {
        return nullptr;
    }
    if (const auto& whole = node(id).whole) {
        if (lanes != 0 && lanes != whole->lanes) {
            return nullptr;
        }
        lanes = whole->lanes;
        run = whole->run;
    }
    const std::tuple key(id, lanes, run);
    if (!rows_.contains(key)) {
        rows_[key] =
            StageCall(graph, node(id))
                .describe<Row, clw_row, clw_row_extension>(CLW_EXTENSION_ROW, device, lanes, run);
    }
    return rows_.at(key);
}

} // namespace clweave
