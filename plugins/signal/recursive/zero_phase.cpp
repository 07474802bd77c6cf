// The padding depends on the sections' values, and a shape cannot. So the signal gets the longest
// padding, in which the last sample of the true padding is held. A filter that starts in the steady
// state stays there meanwhile.
#include "recursive/zero_phase.hpp"

#include "kernels.hpp"
#include "recursive/recurrence.hpp"

namespace clweave::filters {
namespace {

int64_t true_padding(const std::vector<double>& sos) {
    int64_t short_numerators = 0;
    int64_t short_denominators = 0;
    for (size_t row = 0; row < sos.size(); row += 6) {
        short_numerators += sos[row + 2] == 0 ? 1 : 0;
        short_denominators += sos[row + 5] == 0 ? 1 : 0;
        if (sos[row + 3] + sos[row + 4] + sos[row + 5] == 0) {
            throw invalid("section ", row / 6,
                          " has a pole at 1, so the filter has no steady state ",
                          "to start from; use sosfilt");
        }
    }
    return longest_padding(std::ssize(sos) / 6) -
           3 * std::min(short_numerators, short_denominators);
}

Enqueue prepare_padding(const Stage& stage, Builder& builder) {
    return [sos = builder.input(), count = stage.input().count(), result = builder.output(),
            length = stage.integer("length")](Queue& queue) {
        const int64_t padding = true_padding(queue.read<double>(sos, 0, count));
        check_length_to_pad(length, padding);
        queue.write(result, 0, std::vector{padding});
    };
}

/// Reads the input at the output's coordinates, but at `position` on the filtered axis.
std::string element_at(const Stage& stage, const std::string& position) {
    auto from = coordinate_names(stage.input().rank());
    from[filtered_axis(stage)] = position;
    return converted(cat("in0(", join(from), ')'), stage.input().dtype, stage.output().dtype);
}

/// The last position on the filtered axis, as an argument of the kernel.
std::string last_text(const Stage& stage) {
    return cat("clw_length(", stage.input().shape[filtered_axis(stage)] - 1, ')');
}

/// In double precision, since a large offset would cost the turned samples their last digits.
ArrayType infer_extension(const Stage& stage) {
    ArrayType result = stage.input().with(promote(floating(stage.input().dtype), Dtype::float64));
    result.shape[filtered_axis(stage)] += 2 * stage.integer("longest");
    return result;
}

Point extension_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = filtered_axis(stage);
    return Point::gather(
        render(kernels::odd_extension, {{"position", cat('i', axis)},
                                        {"padding", stage.integer("longest")},
                                        {"last", last_text(stage)},
                                        {"at_mirrored", element_at(stage, "mirrored")},
                                        {"at_end", element_at(stage, "end")}}));
}

void split_extension(const Stage& stage, Piece& piece) {
    const size_t axis = filtered_axis(stage);
    const int64_t longest = stage.integer("longest");
    const int64_t length = stage.input().shape[axis];
    const int64_t first = piece.output.start[axis] - longest;
    const int64_t end = piece.output.end(axis) - longest;
    piece.follow_except(0, axis);
    piece.inputs[0].set(axis, end > length ? std::min(first, length - 1 - longest) : first,
                        first < 0 ? std::max(end, longest + 1) : end);
}

Point reversal_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = filtered_axis(stage);
    const auto position = cat(last_text(stage), " - max(i", axis, ", ", stage.integer("longest"),
                              " - (clw_index)in1(0))");
    return Point::gather(cat("return ", element_at(stage, position), ';'));
}

void split_reversal(const Stage& stage, Piece& piece) {
    const size_t axis = filtered_axis(stage);
    const int64_t length = stage.input().shape[axis];
    piece.follow_except(0, axis);
    piece.inputs[0].set(axis, length - std::max(piece.output.end(axis), stage.integer("longest")),
                        length - piece.output.start[axis]);
}

Operation& add_padded_gather(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .input("padding", only(Dtype::int64))
        .required<int64_t>("axis", "Axis that is padded")
        .required<int64_t>("longest", "The samples that each end has room for");
}

} // namespace

void check_length_to_pad(int64_t length, int64_t padding) {
    if (length != unknown && length <= padding) {
        throw invalid("the signal has ", length, " samples along the axis, and this filter needs ",
                      "more than ", padding,
                      " to pad its ends; check `axis`, or use a longer signal");
    }
}

void expand_zero_phase(const Stage& stage, Subgraph& graph) {
    const Recurrence how{filtered_axis(stage), stage.output().dtype, true};
    const int64_t length = stage.input().shape[how.axis];
    const int64_t longest = longest_padding(stage.input(1).count() / 6);
    const Array sos = cast_to(graph, Subgraph::input(1), Dtype::float64);
    const Array padding = graph.add("zero_phase_padding", {sos}, options({{"length", length}}));
    const Value settings = options({{"axis", how.axis}, {"longest", longest}});
    const auto filters = add_sections(graph, sos);
    Array y = graph.add("odd_extension", {Subgraph::input(), padding}, settings);
    y = graph.add("held_reversal", {add_recurrences(graph, y, filters, how), padding}, settings);
    graph.output(graph.add("slice", {add_recurrences(graph, y, filters, how)},
                           options({{"axis", how.axis},
                                    {"start", longest + length - 1},
                                    {"stop", longest - 1},
                                    {"step", -1}})));
}

void add_zero_phase_operations(Plugin& plugin) {
    plugin.operation("zero_phase_padding", "The samples that sosfiltfilt adds at each end.")
        .flags(CLW_OP_PRIVATE)
        .input("sos", only(Dtype::float64))
        .required<int64_t>("length", "Of the signal")
        .infer([](const Stage&) { return ArrayType(Dtype::int64, {1}); })
        .prepare(prepare_padding);
    add_padded_gather(plugin, "odd_extension", "Pads a signal by turning it about each end.")
        .infer(infer_extension)
        .point(extension_point)
        .split(split_extension);
    add_padded_gather(plugin, "held_reversal", "Reverses a padded signal, from its true end.")
        .infer([](const Stage& stage) { return stage.input(); })
        .point(reversal_point)
        .split(split_reversal);
}

} // namespace clweave::filters
