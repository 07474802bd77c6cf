#include "polyphase/polyphase.hpp"

namespace clweave::filters {
namespace {

Polyphase polyphase_of(const Stage& stage) {
    return {stage.integer("up"),     stage.integer("down"), stage.whole().input(1).count(),
            stage.integer("offset"), stage.integer("gain"), stage.flag("tail")};
}

int64_t output_length(const Polyphase& filter, int64_t inputs) {
    if (inputs >= (int64_t{1} << 58) / filter.up) {
        throw invalid(inputs, " samples times ", filter.up, " make 2^58 or more; use a smaller up");
    }
    const int64_t tail = filter.has_tail ? filter.taps - filter.up : 0;
    return ceil_div(std::max<int64_t>(inputs * filter.up + tail, 0), filter.down);
}

void split_polyphase(const Stage& stage, Piece& piece) {
    const size_t axis = filtered_axis(stage);
    const Polyphase filter = polyphase_of(stage);
    piece.follow_except(0, axis);
    piece.inputs[0].set(axis, filter.first_input(piece.output.start[axis]),
                        filter.last_input(piece.output.end(axis) - 1) + 1);
}

Streaming stream_polyphase(const Stage& stage) {
    if (stream_axis(stage.input()) != filtered_axis(stage)) {
        return {};
    }
    const Polyphase filter = polyphase_of(stage);
    // With fewer taps than `up`, the zeros after a sample's last tap exist only if another follows.
    const int64_t least_ahead = filter.has_tail && filter.taps < filter.up ? 1 : 0;
    return {.step = filter.down,
            .results = filter.up,
            .history = std::max<int64_t>(-filter.first_input(0), 0),
            .ahead = std::max(filter.last_input(filter.up - 1) + 1 - filter.down, least_ahead)};
}

/// An empty signal still has a tail.
void expand_polyphase(const Stage& stage, Subgraph& graph) {
    if (const ArrayType& result = stage.output();
        stage.input().count() == 0 && result.count() > 0) {
        graph.output(
            graph.add("generate", {},
                      options({{"shape", result.shape}, {"expr", "0"}, {"dtype", result.dtype}})));
    }
}

} // namespace

ArrayType Polyphase::result(ArrayType x, size_t axis) const {
    if (x.shape[axis] != unknown) {
        x.shape[axis] = output_length(*this, x.shape[axis]);
    } else if (x.bound > 0) {
        x.bound = std::max<int64_t>(output_length(*this, x.bound), 1);
    }
    if (ticks_at_rate(x, axis)) {
        x.rate = x.rate * static_cast<double>(up) / static_cast<double>(down);
    }
    x.axes[axis].step = x.axes[axis].step * static_cast<double>(down) / static_cast<double>(up);
    return x;
}

Array add_polyphase(Subgraph& graph, Array x, Array taps, const Polyphase& filter, size_t axis) {
    return graph.add("polyphase", {x, taps},
                     options({{"axis", axis},
                              {"up", filter.up},
                              {"down", filter.down},
                              {"offset", filter.offset},
                              {"gain", filter.gain},
                              {"tail", filter.has_tail}}));
}

void add_polyphase_operation(Plugin& plugin) {
    plugin.operation("polyphase", "Raises the rate, filters with real taps, and lowers the rate.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .input("taps", all_types & ~complex_types)
        .required<int64_t>("axis", "Axis to filter along")
        .required<int64_t>("up", "See Polyphase")
        .required<int64_t>("down", "Likewise")
        .required<int64_t>("offset", "Likewise")
        .required<int64_t>("gain", "Likewise")
        .required<bool>("tail", "Likewise")
        .stream(stream_polyphase)
        .infer([](const Stage& stage) {
            return polyphase_of(stage).result(filtered_type(stage), filtered_axis(stage));
        })
        .expand(expand_polyphase)
        .split(split_polyphase)
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1, .in_order = true}; })
        .prepare([](const Stage& stage, Builder& builder) {
            return plan_polyphase(stage, builder, polyphase_of(stage));
        });
}

} // namespace clweave::filters
