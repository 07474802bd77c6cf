// convolve, by overlap-save. The host fuses its stages into one kernel where a block fits on chip.
#include "ops/operations.hpp"

#include "plan/tile.hpp"

namespace fft {
namespace {

// The part of the full convolution that the mode keeps.
struct Window {
    int64_t first;
    int64_t count;
};

Window kept_part(const Stage& stage) {
    const int64_t n = stage.input(0).shape.back();
    const int64_t taps = stage.input(1).shape[0];
    if (n == 0 || taps == 0) {
        return {0, 0};
    }
    if (stage.text("mode") == "same") {
        return {(taps - 1) / 2, n};
    }
    if (stage.text("mode") == "full") {
        return {0, n == unknown ? unknown : n + taps - 1};
    }
    return n == unknown ? Window{taps - 1, unknown}
                        : Window{std::min(n, taps) - 1, std::abs(n - taps) + 1};
}

ArrayType convolved_type(const Stage& stage) {
    if (stage.input(0).rank() == 0 || stage.input(1).rank() != 1) {
        throw invalid("the signal is ", shape_text(stage.input(0).shape), " and the taps are ",
                      shape_text(stage.input(1).shape),
                      "; the signal needs an axis, and the taps exactly one: reshape them to [-1]")
            .at("in");
    }
    static_cast<void>(stage.input(1).needed_length(0));
    const Window window = kept_part(stage);
    ArrayType result = stage.input(0).with(
        promote(stage.floating(stage.input(0).dtype), stage.floating(stage.input(1).dtype)));
    result.shape.back() = window.count;
    Axis& axis = result.axes.back();
    axis.start += stage.text("mode") == "valid" ? static_cast<double>(window.first) * axis.step : 0;
    return result;
}

// Each block yields length - taps + 1 outputs, and one too long for the chip takes further passes.
// One too long for the device, beside the filter, goes through the host several times.
int64_t block_length(int64_t outputs, int64_t taps, Dtype dtype, const Device& device) {
    int64_t best = 0;
    double least = INFINITY;
    const int64_t shortest = power_above(std::max<int64_t>(taps, 2));
    const int64_t longest = std::max(power_above(outputs + taps - 1), shortest);
    for (int64_t length = shortest; length <= longest; length *= 2) {
        Transform block{{is_complex(dtype) ? Kind::complex : Kind::from_real, length}};
        block.real = real_of(dtype);
        const double on_chip = length * size_of(dtype) > 16 << 10 ? 1.25 : 1;
        const double on_device = plan_row(block, device, 0) ? on_chip : 3;
        const double passes = holds_line(device, block, 1) ? on_device : 30;
        const double cost = static_cast<double>(ceil_div(outputs, length - taps + 1) * length) *
                            passes * (std::log2(length) + 10);
        if (cost < least) {
            least = cost;
            best = length;
        }
    }
    return best;
}

// A stream's blocks cannot depend on where it ends. Short ones keep the delay low.
int64_t streamed_block_length(int64_t taps) {
    constexpr int64_t longest_on_chip = 16384;
    return std::max(std::clamp<int64_t>(power_above(4 * taps), 64, longest_on_chip),
                    power_above(2 * taps));
}

Streaming convolution_stream(const Stage& stage) {
    Streaming streaming = stream_across(stage.input(1), {0});
    const int64_t taps = stage.input(1).shape[0];
    if (stage.input(0).shape.back() != unknown || taps == 0) {
        return streaming;
    }
    streaming.step = streaming.results = streamed_block_length(taps) - taps + 1;
    streaming.ahead = kept_part(stage).first;
    // With some history, only a stream that is shorter than the taps gives `valid` a window that
    // is.
    streaming.history = std::max<int64_t>(taps - 1 - streaming.ahead, 1);
    return streaming;
}

void expand_convolution(const Stage& stage, Subgraph& graph) {
    const ArrayType& result = stage.output();
    if (result.count() == 0) {
        graph.output(
            graph.add("generate", {},
                      options({{"shape", result.shape}, {"expr", "0"}, {"dtype", result.dtype}})));
        return;
    }
    const auto [first, count] = kept_part(stage);
    const int64_t taps = stage.input(1).shape[0];
    const int64_t length = stage.streamed()
                               ? streamed_block_length(taps)
                               : block_length(count, taps, result.dtype, graph.device());
    const int64_t hop = length - taps + 1;
    const int64_t blocks = ceil_div(count, hop);
    const int64_t rows = result.count() / count;
    const Dtype real = real_of(result.dtype);
    const bool complex = is_complex(result.dtype);
    const Signal forward{complex ? Kind::complex : Kind::from_real, length};

    const Array filter =
        graph.add("fft_axis", {resized(graph, Subgraph::input(1), 0, length)},
                  axis_options(0, forward, false, 1 / static_cast<double>(length), real));
    Array x = reshaped(graph, Subgraph::input(0), {rows, -1});
    x = graph.add("pad", {x}, options({{"before", taps - 1 - first}}));
    x = graph.add("frame", {resized(graph, x, 1, blocks * hop + taps - 1)},
                  options({{"size", length}, {"hop", hop}}));
    x = graph.add("fft_axis", {x}, axis_options(2, forward, false, 1, real));
    x = graph.add("map", {x, filter}, options({{"expr", "x * y"}}));
    x = graph.add(
        "fft_axis", {x},
        axis_options(2, {complex ? Kind::complex : Kind::to_real, length}, true, 1, real));
    x = reshaped(graph, graph.add("slice", {x}, options({{"start", taps - 1}})), {rows, -1});
    graph.output(reshaped(graph, resized(graph, x, 1, count), result.shape));
}

} // namespace

void add_convolve(Plugin& plugin) {
    plugin
        .operation("convolve",
                   "Convolves the last axis with the taps, as scipy.signal.fftconvolve.")
        .stream(convolution_stream)
        .input("signal")
        .input("taps", all_types, "One axis")
        .choice("mode", {"full", "same", "valid"},
                "Every overlap, the signal's length, or whole overlaps only")
        .infer(convolved_type)
        .expand(expand_convolution);
}

} // namespace fft
