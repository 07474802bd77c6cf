#include "fuse/forms.hpp"

namespace clweave {
namespace {

bool has_word(std::string_view text, std::string_view word) {
    const auto is_letter = [&](size_t at) {
        return at < text.size() &&
               (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
    };
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
        if (!is_letter(at - 1) && !is_letter(at + word.size())) {
            return true;
        }
    }
    return false;
}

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

// A value point in a window of a stream, which sees the stream's coordinates.
Form positioned_form(const Graph& graph, Node node, const Device& device) {
    const size_t axis = node.position_axis.value();
    node.inputs.pop_back();
    node.input_names.pop_back();
    Point point =
        *StageCall(graph, node)
             .describe<Point, clw_point, clw_point_extension>(CLW_EXTENSION_POINT, device);
    const auto position = cat("in", node.inputs.size());
    const int64_t row = element_count(graph.arrays[node.outputs[0]].shape, axis + 1);
    point.body =
        cat('i', axis, " += ", position, ";\n",
            uses_flat_index(point) ? cat("i += ", position, " * ", row, ";\n") : "", point.body);
    return {Form::point, std::make_shared<Point>(std::move(point))};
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
    if (node.position_axis) {
        return positioned_form(graph, node, device);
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
    for (size_t k = 1; k <= node.state_count; ++k) {
        form.hooks.inputs &= ~(uint64_t{1} << (node.inputs.size() - k));
        form.hooks.outputs &= ~(uint64_t{1} << (node.outputs.size() - k));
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

bool mentions(const Point& point, std::string_view word) {
    return has_word(point.declarations, word) || has_word(point.body, word);
}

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

bool FormedGraph::accepts_pair(NodeId first, NodeId second) const {
    const auto* pair = node(first).extension<clw_pair_extension>(CLW_EXTENSION_PAIR);
    const auto is_plain = [&](NodeId id) {
        return node(id).inputs.size() == 1 && node(id).outputs.size() == 1 &&
               has_bit(forms[id].hooks.inputs & forms[id].hooks.outputs, 0) &&
               graph.arrays[node(id).outputs[0]].known();
    };
    if (pair == nullptr || node(first).operation != node(second).operation || !is_plain(first) ||
        !is_plain(second)) {
        return false;
    }
    const StageCall earlier(graph, node(first));
    const StageCall later(graph, node(second));
    int32_t accepted = 0;
    later.check(pair->accepts(earlier.stage(), later.stage(), &device, &accepted));
    return accepted != 0;
}

} // namespace clweave
