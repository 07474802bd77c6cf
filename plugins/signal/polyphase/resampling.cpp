// The operations that change a signal's rate: upfirdn, resample_poly and decimate.
#include "polyphase/polyphase.hpp"
#include "recursive/zero_phase.hpp"

#include <numeric>

namespace clweave::filters {
namespace {

/// resample_poly's filter spans this many samples of the lower rate to each side.
constexpr int64_t half_span = 10;
constexpr int64_t largest_factor = 500'000;
constexpr Range factor_range{1, INT32_MAX};
static_assert(2 * half_span * largest_factor < most_taps);

Polyphase upfirdn_filter(const Stage& stage) {
    return {.up = stage.integer("up"),
            .down = stage.integer("down"),
            .taps = coefficient_count(stage, 1),
            .has_tail = true};
}

ArrayType infer_upfirdn(const Stage& stage) {
    const ArrayType y = upfirdn_filter(stage).result(filtered_type(stage), filtered_axis(stage));
    return is_complex(stage.input(1).dtype) ? y.with(complex_of(y.dtype)) : y;
}

/// Complex taps are two real filters.
void expand_upfirdn(const Stage& stage, Subgraph& graph) {
    const auto filtered = [&](Array taps) {
        return add_polyphase(graph, Subgraph::input(), taps, upfirdn_filter(stage),
                             filtered_axis(stage));
    };
    const auto part = [&](const char* expression) {
        return filtered(graph.add("map", {Subgraph::input(1)}, options({{"expr", expression}})));
    };
    if (!is_complex(stage.input(1).dtype)) {
        graph.output(filtered(Subgraph::input(1)));
        return;
    }
    graph.output(
        graph.add("map", {part("real(x)"), part("imag(x)")}, options({{"expr", "x + 1j * y"}})));
}

struct Ratio {
    int64_t up;
    int64_t down;
};

/// The first convergent of the continued fraction that equals `value` within rounding.
std::optional<Ratio> simple_fraction(double value) {
    Ratio now{1, 0};
    Ratio before{0, 1};
    for (long double rest = value; rest <= largest_factor; rest = 1 / (rest - std::floor(rest))) {
        const auto whole = static_cast<int64_t>(rest);
        before = std::exchange(now, {whole * now.up + before.up, whole * now.down + before.down});
        if (std::max(now.up, now.down) > largest_factor) {
            break;
        }
        if (std::abs(static_cast<double>(now.up) / static_cast<double>(now.down) - value) <
            1e-14 * value) {
            return now;
        }
    }
    return std::nullopt;
}

Ratio ratio_to_rate(const Stage& stage) {
    if (stage.has("up") || stage.has("down")) {
        throw invalid("'rate' decides 'up' and 'down'; remove those, or the rate").at("rate");
    }
    const ArrayType& x = stage.input();
    const size_t axis = filtered_axis(stage);
    double from = needed_rate(x, "write `up` and `down`");
    if (!ticks_at_rate(x, axis)) {
        if (x.axes[axis].unit != "s") {
            throw invalid("axis ", axis, " is not in seconds, so it has no rate; name the axis ",
                          "of time, or write `up` and `down`")
                .at("rate");
        }
        from = 1 / std::abs(x.axes[axis].step);
    }
    if (const auto ratio = simple_fraction(stage.real("rate") / from)) {
        return *ratio;
    }
    throw invalid("from ", from, " to ", stage.real("rate"),
                  " samples a second is no ratio of whole numbers up to ", largest_factor,
                  "; write an `up` and a `down` that come near")
        .at("rate");
}

Ratio resampling_ratio(const Stage& stage) {
    if (stage.has("rate")) {
        return ratio_to_rate(stage);
    }
    if (!stage.has("up") && !stage.has("down")) {
        throw invalid("needs the new `rate`, or the factors `up` and `down`");
    }
    const auto factor = [&](const char* name) { return stage.has(name) ? stage.integer(name) : 1; };
    const int64_t common = std::gcd(factor("up"), factor("down"));
    const Ratio ratio{factor("up") / common, factor("down") / common};
    if (std::max(ratio.up, ratio.down) > largest_factor) {
        throw invalid("the ratio ", ratio.up, '/', ratio.down, " has a term above ", largest_factor,
                      "; use a simpler one, or several stages")
            .at(ratio.up > ratio.down ? "up" : "down");
    }
    return ratio;
}

/// The filter's middle tap lies on the first sample, so that the result is not delayed.
Polyphase centred_filter(Ratio ratio) {
    const int64_t half = half_span * std::max(ratio.up, ratio.down);
    return {ratio.up, ratio.down, 2 * half + 1, half, ratio.up};
}

ArrayType resampled_type(const Stage& stage, Ratio ratio) {
    return centred_filter(ratio).result(filtered_type(stage), filtered_axis(stage));
}

Array resampled(const Stage& stage, Subgraph& graph, Ratio ratio, const std::string& window,
                double beta) {
    const Dtype dtype = stage.output().dtype;
    if (ratio.up == ratio.down) {
        return graph.add("cast", {Subgraph::input()}, options({{"dtype", dtype}}));
    }
    const Polyphase filter = centred_filter(ratio);
    const Array taps = graph.add("filter_design", {},
                                 options({{"kind", "firwin"},
                                          {"taps", filter.taps},
                                          {"band", "lowpass"},
                                          {"cutoff", 1},
                                          {"rate", 2 * std::max(ratio.up, ratio.down)},
                                          {"window", window},
                                          {"beta", beta},
                                          {"dtype", real_of(dtype)}}));
    return add_polyphase(graph, Subgraph::input(), taps, filter, filtered_axis(stage));
}

/// The sections of decimate's Chebyshev filter.
constexpr int64_t decimation_sections = 4;

bool decimates_by_fir(const Stage& stage) { return stage.text("method") == "fir"; }

ArrayType infer_decimate(const Stage& stage) {
    if (!decimates_by_fir(stage)) {
        check_length_to_pad(stage.input().shape[filtered_axis(stage)],
                            longest_padding(decimation_sections));
    }
    return resampled_type(stage, {1, stage.integer("factor")});
}

Streaming stream_decimate(const Stage& stage) {
    if (decimates_by_fir(stage)) {
        return {.kind = Streaming::Kind::expands};
    }
    if (stream_axis(stage.input()) == filtered_axis(stage)) {
        throw invalid("runs its IIR filter backwards from the signal's end; write method: fir");
    }
    return {};
}

void expand_decimate(const Stage& stage, Subgraph& graph) {
    const int64_t factor = stage.integer("factor");
    if (decimates_by_fir(stage)) {
        graph.output(resampled(stage, graph, {1, factor}, "hamming", 0));
        return;
    }
    const Array sos = graph.add("filter_design", {},
                                options({{"kind", "cheby1"},
                                         {"order", 2 * decimation_sections},
                                         {"ripple", 0.05},
                                         {"band", "lowpass"},
                                         {"cutoff", 0.8},
                                         {"rate", 2 * factor}}));
    const Value& axis = stage.value("axis");
    const Array y = graph.add("sosfiltfilt", {Subgraph::input(), sos}, options({{"axis", axis}}));
    graph.output(graph.add("slice", {y}, options({{"axis", axis}, {"step", factor}})));
}

void add_resample_poly(Plugin& plugin) {
    Operation& operation =
        plugin
            .operation("resample_poly",
                       "Changes the sample rate by a ratio, with a low-pass filter that adds no "
                       "delay, as scipy.signal.resample_poly.")
            .input("x")
            .optional<double>("rate", "The new samples a second, in place of `up` and `down`",
                              positive)
            .optional<int64_t>("up", "The ratio's numerator; 1 if absent", factor_range)
            .optional<int64_t>("down", "The ratio's denominator; 1 if absent", factor_range);
    add_window_options(operation, "kaiser", 5)
        .option<int64_t>("axis", -1, "Axis to resample")
        .stream(Streaming{.kind = Streaming::Kind::expands})
        .infer([](const Stage& stage) { return resampled_type(stage, resampling_ratio(stage)); })
        .expand([](const Stage& stage, Subgraph& graph) {
            graph.output(resampled(stage, graph, resampling_ratio(stage), stage.text("window"),
                                   stage.real("beta")));
        });
}

} // namespace

void add_resampling(Plugin& plugin) {
    plugin
        .operation("upfirdn", "Puts up - 1 zeros between samples, filters with the taps, and keeps "
                              "one sample in `down`, as scipy.signal.upfirdn.")
        .input("x")
        .input("taps", all_types, "One axis; real or complex")
        .option<int64_t>("up", 1, "Factor by which the rate rises", factor_range)
        .option<int64_t>("down", 1, "Factor by which it then falls", factor_range)
        .option<int64_t>("axis", -1, "Axis to filter along")
        .stream(Streaming{.kind = Streaming::Kind::expands})
        .infer(infer_upfirdn)
        .expand(expand_upfirdn);
    add_resample_poly(plugin);
    plugin
        .operation("decimate", "Keeps one sample in `factor`, after a low-pass filter that adds no "
                               "delay, as scipy.signal.decimate.")
        .input("x")
        .required<int64_t>("factor", "By which the rate falls", Range{1, largest_factor})
        .choice("method", {"iir", "fir"},
                "SciPy's `ftype`: a Chebyshev filter of order 8 run both ways, or 20 * factor + 1 "
                "taps under a Hamming window. Only fir streams")
        .option<int64_t>("axis", -1, "Axis to decimate")
        .stream(stream_decimate)
        .infer(infer_decimate)
        .expand(expand_decimate);
    add_polyphase_operation(plugin);
}

} // namespace clweave::filters
