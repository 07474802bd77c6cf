// fft, ifft, rfft and irfft: NumPy's n-dimensional transforms, as one `fft_axis` for each axis.
#include "ops/operations.hpp"

#include "plan/plan.hpp"

namespace fft {
namespace {

struct AxisStep {
    size_t axis;
    Signal signal;
};

// A table's samples run down its first axis, and the default axis is the last.
void warn_of_table(const Stage& stage) {
    constexpr int64_t most_columns = 16;
    const ArrayType& x = stage.input();
    if (x.rank() == 2 && stage.integers("axes") == Shape{-1} && x.axes[0].unit == "s" &&
        x.axes[1].unit.empty() && x.shape[1] <= most_columns && x.shape[0] > x.shape[1]) {
        stage.warn("this goes across the ", x.shape[1], " columns of ", shape_text(x.shape),
                   ", and time runs down them; set 'axes: 0', or 'axes: 1' if that is meant");
    }
}

struct Variant {
    Kind kind;
    bool inverse;

    // `fft` of real data with `onesided` is `rfft`.
    [[nodiscard]] Variant for_stage(const Stage& stage) const {
        const bool halves =
            stage.has("onesided") && stage.flag("onesided") && !is_complex(stage.input().dtype);
        return {halves ? Kind::from_real : kind, inverse};
    }

    // In the order in which they run, but for a complex inverse. The real transform is along the
    // last of `axes`.
    [[nodiscard]] std::vector<AxisStep> steps(const Stage& stage) const {
        const ArrayType& input = stage.input();
        std::vector<AxisStep> list;
        for (const size_t axis : distinct_axes(stage)) {
            list.push_back({axis, {Kind::complex, input.needed_length(axis)}});
        }
        Signal& last = list.back().signal;
        last = {kind, stage.has("n")          ? stage.integer("n")
                      : kind == Kind::to_real ? 2 * (last.length - 1)
                                              : last.length};
        for (const auto& [axis, signal] : list) {
            if (signal.length < 1) {
                throw invalid("the transform along axis ", axis, " of ", shape_text(input.shape),
                              " would have no points; set 'n' to at least 1");
            }
        }
        if (kind != Kind::to_real) {
            std::ranges::reverse(list);
        }
        return list;
    }

    [[nodiscard]] ArrayType infer(const Stage& stage) const {
        const Dtype dtype = stage.input().dtype;
        if (kind == Kind::from_real && is_complex(dtype)) {
            throw invalid("the input is ", dtype,
                          "; use fft for complex data, or take real(x) in a map first");
        }
        warn_of_table(stage);
        const Dtype real = real_of(stage.floating(dtype));
        ArrayType result = stage.input().with(kind == Kind::to_real ? real : complex_of(real));
        for (const auto& [axis, signal] : steps(stage)) {
            result.shape[axis] = signal.kind == Kind::to_real ? signal.length : signal.bins();
            // A real signal, such as a demodulated one, is no longer about the radio's tuning.
            const bool is_tuned = is_complex(dtype) && signal.kind == Kind::complex;
            const double centre = is_tuned ? result.axes[axis].centre : 0;
            result.axes[axis] = reciprocal(result.axes[axis], signal, inverse);
            result.axes[axis].centre = centre;
        }
        return result;
    }

    // Each step would be a pass over memory, so a GPU takes the last two axes at once if it can.
    static bool joins_plane(const std::vector<AxisStep>& list, const Stage& stage,
                            const Device& device) {
        const Shape& shape = stage.output().shape;
        if (list.size() < 2 || device.kind == CLW_DEVICE_CPU ||
            std::min(list[0].axis, list[1].axis) + 2 != shape.size()) {
            return false;
        }
        const int64_t lines = shape[shape.size() - 2];
        Transform plane{{Kind::complex, lines * shape.back(), lines}};
        plane.real = real_of(stage.output().dtype);
        return lines > 1 && shape.back() > 1 && is_smooth(plane.signal.length) &&
               holds_line(device, plane) && make_plan(plane, device, {});
    }

    void expand(const Stage& stage, Subgraph& graph) const {
        const auto& norm = stage.text("norm");
        const auto add = [&](Array x, size_t axis, const Signal& signal) {
            const double scale = norm_scale(norm, inverse, signal.length);
            return graph.add(
                "fft_axis", {x},
                axis_options(axis, signal, inverse, scale, real_of(stage.output().dtype)));
        };
        auto list = steps(stage);
        const AxisStep first = list[0];
        const auto add_plane = [&](Array x) {
            x = resized(graph, x, first.axis, first.signal.length);
            const Shape shape = graph.type(x).shape;
            Shape flat(shape.begin(), shape.end() - 1);
            const Signal plane{Kind::complex, flat.back() * shape.back(), flat.back()};
            flat.back() = plane.length;
            return reshaped(graph, add(reshaped(graph, x, flat), flat.size() - 1, plane), shape);
        };
        const bool has_plane = kind == Kind::complex && joins_plane(list, stage, graph.device());
        list.erase(list.begin(), list.begin() + (has_plane ? 2 : 0));
        // An inverse begins on the axis where a forward transform ends. Devices that share the two
        // then exchange nothing between them.
        if (inverse && kind == Kind::complex) {
            std::ranges::reverse(list);
        }
        Array x = has_plane && !inverse ? add_plane(Subgraph::input()) : Subgraph::input();
        for (const auto& [axis, signal] : list) {
            const int64_t length = signal.kind == Kind::to_real ? signal.bins() : signal.length;
            x = add(resized(graph, x, axis, length), axis, signal);
        }
        graph.output(has_plane && inverse ? add_plane(x) : x);
    }
};

Operation& add_transform(Plugin& plugin, const char* name, Variant variant, const char* help) {
    return plugin.operation(name, help)
        .stream(stream_across_axes)
        .input("x")
        .option<Shape>("axes", Shape{-1}, "The axes to transform")
        .optional<int64_t>(
            "n",
            variant.kind == Kind::to_real
                ? "The output's length along the last of `axes`; 2 * (bins - 1) if left out"
                : "Cuts the last of `axes` to this length, or pads it with zeros",
            Range{1, 0x1p40})
        .choice("norm", {"backward", "ortho", "forward"},
                "Which direction divides by the length; ortho divides both by its root")
        .infer([variant](const Stage& stage) { return variant.for_stage(stage).infer(stage); })
        .expand([variant](const Stage& stage, Subgraph& graph) {
            variant.for_stage(stage).expand(stage, graph);
        });
}

} // namespace

std::vector<size_t> chosen_axes(const Stage& stage) {
    std::vector<size_t> axes;
    for (const int64_t axis : stage.integers("axes")) {
        axes.push_back(stage.input().axis(axis, "axes"));
    }
    if (axes.empty()) {
        throw invalid("'axes' is empty; name at least one axis").at("axes");
    }
    return axes;
}

std::vector<size_t> distinct_axes(const Stage& stage) {
    auto axes = chosen_axes(stage);
    for (const size_t axis : axes) {
        if (std::ranges::count(axes, axis) > 1) {
            throw invalid("axis ", axis, " is named twice; give each axis once").at("axes");
        }
    }
    return axes;
}

Axis reciprocal(const Axis& axis, const Signal& signal, bool inverse) {
    const std::string& unit = axis.unit;
    const double step = 1 / (static_cast<double>(signal.length) * axis.step);
    if (unit == "Hz" || unit == "cycles/sample" || unit.starts_with("1/")) {
        return {unit == "Hz" ? "s" : unit.starts_with("1/") ? unit.substr(2) : "", 0, step};
    }
    if (inverse && unit.empty()) {
        return {};
    }
    return {unit == "s"    ? "Hz"
            : unit.empty() ? "cycles/sample"
                           : "1/" + unit,
            0, step, signal.kind == Kind::complex ? std::abs(1 / axis.step) : 0};
}

double norm_scale(const std::string& norm, bool inverse, int64_t length) {
    const auto n = static_cast<double>(length);
    if (norm == "ortho") {
        return 1 / std::sqrt(n);
    }
    return (norm == "backward") == inverse ? 1 / n : 1;
}

Streaming stream_across_axes(const Stage& stage) {
    return stream_across(stage.input(), chosen_axes(stage));
}

Array resized(Subgraph& graph, Array x, size_t axis, int64_t length) {
    const int64_t now = graph.type(x).shape[axis];
    if (now == length) {
        return x;
    }
    return now > length ? graph.add("slice", {x}, options({{"axis", axis}, {"stop", length}}))
                        : graph.add("pad", {x}, options({{"axis", axis}, {"after", length - now}}));
}

Array reshaped(Subgraph& graph, Array x, const Shape& shape) {
    return graph.type(x).shape == shape ? x
                                        : graph.add("reshape", {x}, options({{"shape", shape}}));
}

void add_transforms(Plugin& plugin) {
    add_transform(plugin, "fft", {Kind::complex, false},
                  "The discrete Fourier transform, as numpy.fft.fftn.")
        .option<bool>("onesided", false,
                      "Real data gives half a spectrum, as with rfft; complex data gives all of it")
        .workload(usual_sizes);
    add_transform(plugin, "ifft", {Kind::complex, true},
                  "The inverse transform, as numpy.fft.ifftn.");
    add_transform(plugin, "rfft", {Kind::from_real, false},
                  "The transform of real data, as numpy.fft.rfftn. The last of `axes` keeps n // 2 "
                  "+ 1 bins.");
    add_transform(plugin, "irfft", {Kind::to_real, true},
                  "The real signal of half a spectrum, as numpy.fft.irfftn.");
}

} // namespace fft
