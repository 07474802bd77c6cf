// The operations sosfilt, sosfiltfilt and lfilter.
#include "polyphase/polyphase.hpp"
#include "recursive/recurrence.hpp"
#include "recursive/zero_phase.hpp"

namespace clweave::filters {
namespace {

constexpr int64_t most_sections = 200;
/// A work-item keeps all the states of a filter.
constexpr int64_t highest_order = 2048;

int64_t section_count(const Stage& stage) {
    const ArrayType& sos = stage.input(1);
    if (sos.rank() == 0 || sos.rank() > 2 || sos.shape.back() != 6 || sos.count() <= 0) {
        throw invalid("the input 'sos' is ", sos,
                      "; it must be [sections, 6], as butter gives it. ",
                      "The signal comes first in `in`")
            .at("in");
    }
    if (sos.count() / 6 > most_sections) {
        throw invalid("'sos' has more than ", most_sections, " sections; use several stages")
            .at("in");
    }
    return sos.count() / 6;
}

ArrayType infer_sosfilt(const Stage& stage) {
    static_cast<void>(section_count(stage));
    return filtered_type(stage);
}

void expand_sosfilt(const Stage& stage, Subgraph& graph) {
    graph.output(add_recurrences(graph, Subgraph::input(), add_sections(graph, Subgraph::input(1)),
                                 {filtered_axis(stage), stage.output().dtype}));
}

/// A design has at most one section of the first order, and the run checks the true padding.
ArrayType infer_sosfiltfilt(const Stage& stage) {
    const int64_t length = stage.input().shape[filtered_axis(stage)];
    if (const int64_t padding = longest_padding(section_count(stage)); length <= padding - 3) {
        check_length_to_pad(length, padding);
    }
    return filtered_type(stage);
}

Streaming stream_sosfiltfilt(const Stage& stage) {
    if (stream_axis(stage.input()) == filtered_axis(stage)) {
        throw invalid("also runs backwards from the signal's end; use sosfilt");
    }
    return {};
}

ArrayType infer_lfilter(const Stage& stage) {
    static_cast<void>(coefficient_count(stage, 1));
    if (coefficient_count(stage, 2) - 1 > highest_order) {
        throw invalid("'a' has more than ", highest_order + 1, " coefficients").at("in");
    }
    return filtered_type(stage);
}

/// With no feedback the filter is a polyphase one. So is a numerator too long to be carried.
void expand_lfilter(const Stage& stage, Subgraph& graph) {
    const Recurrence how{filtered_axis(stage), stage.output().dtype};
    const Polyphase fir{.taps = coefficient_count(stage, 1)};
    const int64_t feedback = coefficient_count(stage, 2) - 1;
    Array x = Subgraph::input(0);
    Array b = Subgraph::input(1);
    const Array a = Subgraph::input(2);
    if (feedback == 0) {
        b = graph.add("slice", {add_cascade(graph, {b, a}).filter}, options({{"stop", fir.taps}}));
        graph.output(add_polyphase(graph, x, b, fir, how.axis));
        return;
    }
    if (fir.taps - 1 > std::max(feedback, most_carried_states)) {
        x = add_polyphase(graph, cast_to(graph, x, promote(how.dtype, Dtype::float64)), b, fir,
                          how.axis);
        b = graph.add("constant", {}, options({{"values", Shape{1}}, {"dtype", Dtype::float64}}));
    }
    graph.output(add_recurrence(graph, x, add_cascade(graph, {b, a}), how));
}

Operation& add_section_filter(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .input("x")
        .input("sos", coefficient_types, "Second-order sections, [sections, 6], such as butter's")
        .option<int64_t>("axis", -1, "Axis to filter along");
}

} // namespace

void add_recursive_filters(Plugin& plugin) {
    add_section_filter(plugin, "sosfilt",
                       "Filters with second-order sections, as scipy.signal.sosfilt.")
        .stream(Streaming{.kind = Streaming::Kind::expands})
        .infer(infer_sosfilt)
        .expand(expand_sosfilt);
    add_section_filter(plugin, "sosfiltfilt",
                       "Filters forwards and then backwards, so that nothing is delayed, as "
                       "scipy.signal.sosfiltfilt.")
        .stream(stream_sosfiltfilt)
        .infer(infer_sosfiltfilt)
        .expand(expand_zero_phase);
    plugin
        .operation("lfilter", "Filters with the ratio of two polynomials, as scipy.signal.lfilter. "
                              "Above the second order, sosfilt is more accurate.")
        .input("x")
        .input("b", coefficient_types, "The numerator's coefficients")
        .input("a", coefficient_types, "The denominator's; a single 1 for an FIR filter")
        .option<int64_t>("axis", -1, "Axis to filter along")
        .stream(Streaming{.kind = Streaming::Kind::expands})
        .infer(infer_lfilter)
        .expand(expand_lfilter);
    add_recurrence_operations(plugin);
    add_zero_phase_operations(plugin);
}

} // namespace clweave::filters
