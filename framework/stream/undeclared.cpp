#include "stream/undeclared.hpp"

#include "fuse/forms.hpp"

namespace clweave {
namespace {

Window first_rows(const Flow& flow, NodeId id, int64_t rows) {
    Reach reach{{{id, {0, rows}}}};
    for (const ArrayId input : flow.streams_into(id)) {
        reach.inputs[input] = {0, rows};
    }
    return make_window(flow, reach, {0, Rows::to_the_end}, nullptr);
}

bool is_elementwise(const LongStage& stage) {
    const Node& node = stage.expanded.nodes.back();
    if (stage.expanded.nodes.size() != stage.window.graph.nodes.size() ||
        node.operation != stage.window.graph.nodes.back().operation) {
        return false;
    }
    const Form form = FormedGraph(stage.expanded, nominal_device()).forms.back();
    return form.is(CLW_POINT_VALUE);
}

// Whether a few rows across the results need the same few rows at both lengths.
bool has_bounded_needs(const LongStage& shorter, const LongStage& longer) {
    int64_t reached = -1;
    for (const int64_t eighths : {0, 2, 5}) {
        const int64_t row = shorter.result_rows() * eighths / 8;
        const Rows needed = shorter.needs({row, row + 1});
        if (needed != longer.needs({row, row + 1}) || needed.count() > shorter.length / 4 ||
            (needed.count() > 0 && needed.first < std::exchange(reached, needed.first))) {
            return false;
        }
    }
    return true;
}

} // namespace

LongStage::LongStage(const Flow& flow, NodeId id, int64_t rows, const Planning& planning)
    : length(rows), window(first_rows(flow, id, rows)),
      expanded(expand_for(window.graph, planning)),
      chunker_(expanded, planning.models[0], planning.plan.fusion),
      result_axis_(flow.axis(flow.graph.nodes[id].outputs[0])) {
    for (const ArrayId input : flow.streams_into(id)) {
        input_axes_[input] = flow.axis(input);
    }
}

int64_t LongStage::result_rows() const { return chunker_.shape(window.results[0])[result_axis_]; }

Rows LongStage::needs(Rows results) const {
    Region region = Region::whole(chunker_.shape(window.results[0]));
    region.set(result_axis_, results.first, results.end);
    std::optional<Rows> needed;
    for (const ChunkArray& array : chunker_.cut({window.results}, region).arrays) {
        if (const auto axis = input_axes_.find(array.whole);
            axis != input_axes_.end() && array.is_needed) {
            const Rows own{array.region.start[axis->second], array.region.end(axis->second)};
            needed = hull(needed.value_or(own), own);
        }
    }
    return needed.value_or(Rows());
}

std::vector<std::string> LongStage::value_texts() const {
    std::vector<std::string> texts;
    for (NodeId id = 0; id < expanded.nodes.size(); ++id) {
        if (const Form& form = chunker_.formed().forms[id]; form.is(CLW_POINT_VALUE)) {
            texts.push_back(form.as_point->declarations + form.as_point->body);
            for (const Table& table : form.as_point->tables) {
                texts.push_back(cat(table.count()));
            }
            // A flat index holds every length but the first.
            const Shape& shape = chunker_.shape(expanded.nodes[id].outputs[0]);
            if (uses_flat_index(*form.as_point) && !shape.empty()) {
                texts.push_back(shape_text({shape.begin() + 1, shape.end()}));
            }
        }
    }
    return texts;
}

Undeclared undeclared_streaming(const Flow& flow, NodeId id) {
    const Planning planning{{nominal_device()}};
    std::optional<LongStage> shorter;
    std::optional<LongStage> longer;
    try {
        shorter.emplace(flow, id, LongStage::first_length, planning);
        longer.emplace(flow, id, 2 * LongStage::first_length, planning);
    } catch (const Error&) {
        // If the true length is refused too, the run shows that error.
        throw invalid("takes only some lengths, and its plugin does not declare how it streams");
    }
    const auto has_first_shape = [&](ArrayId result) {
        const auto& arrays = shorter->expanded.arrays;
        return arrays[result].known() &&
               arrays[result].shape == arrays[shorter->window.results[0]].shape;
    };
    if (shorter->value_texts() != longer->value_texts()) {
        throw invalid("uses the stream's length");
    }
    if (!std::ranges::all_of(shorter->window.results, has_first_shape) ||
        longer->result_rows() <= shorter->result_rows() || !has_bounded_needs(*shorter, *longer)) {
        throw invalid("needs all of the stream at once, as far as its plugin says; the plugin can "
                      "declare otherwise with the `stream` extension");
    }
    return {!is_elementwise(*shorter),
            static_cast<double>(longer->result_rows() - shorter->result_rows()) /
                static_cast<double>(shorter->length)};
}

} // namespace clweave
