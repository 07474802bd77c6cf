// The operation `window`.
#include "operations.hpp"
#include "window_shape.hpp"

namespace clweave::arrays {
namespace {

size_t window_axis(const Stage& stage) { return stage.input().axis(stage.integer("axis")); }

ArrayType infer_window(const Stage& stage) {
    const ArrayType& x = stage.input();
    const size_t axis = window_axis(stage);
    if (stage.real("beta") != default_beta && stage.text("kind") != "kaiser") {
        stage.warn("beta has no effect on a ", stage.text("kind"), " window, only on kaiser");
    }
    if (stage.real("alpha") != default_alpha && stage.text("kind") != "tukey") {
        stage.warn("alpha has no effect on a ", stage.text("kind"), " window, only on tukey");
    }
    ArrayType result = x.with(stage.floating(x.dtype));
    result.shape[axis] = x.needed_length(axis);
    return result;
}

WindowShape window_shape(const Stage& stage, int64_t length) {
    return {stage.text("kind"), length, stage.flag("symmetric"), stage.real("beta"),
            stage.real("alpha")};
}

/// What the option `scaling` multiplies the window by.
double window_gain(const Stage& stage, const WindowShape& shape) {
    return 1 / window_divisor(shape, stage.text("scaling"), stage.input(), window_axis(stage));
}

Table scaled_table(Dtype real, std::vector<double> values, double gain) {
    for (double& value : values) {
        value *= gain;
    }
    return Table::rounded(real, values);
}

bool is_all_ones(const Stage& stage) {
    return stage.text("kind") == "boxcar" && stage.text("scaling") == "none";
}

Point window_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    const Dtype dtype = stage.output().dtype;
    const auto value = converted("in0", x.dtype, dtype);
    if (is_all_ones(stage) || x.count() == 0) {
        return Point::value(cat("return ", value, ';'));
    }
    const size_t axis = window_axis(stage);
    Point point = Point::value(cat("return ", value, " * table0[i", axis, "];"), 2);
    const WindowShape shape = window_shape(stage, x.shape[axis]);
    point.tables.push_back(scaled_table(real_of(dtype), shape.coefficients(0, shape.length),
                                        window_gain(stage, shape)));
    return point;
}

/// A table cannot be cut, so a window too long for the memory is read like a file.
void expand_window(const Stage& stage, Subgraph& graph) {
    const Dtype real = real_of(stage.output().dtype);
    const int64_t length = stage.output().shape[window_axis(stage)];
    const int64_t most = std::min<int64_t>(graph.device().memory_bytes / 8, 256 << 20);
    if (is_all_ones(stage) || stage.output().count() == 0 || length * size_of(real) <= most) {
        return;
    }
    const Value settings = options({{"kind", stage.value("kind")},
                                    {"beta", stage.value("beta")},
                                    {"alpha", stage.value("alpha")},
                                    {"symmetric", stage.value("symmetric")},
                                    {"length", length},
                                    {"gain", window_gain(stage, window_shape(stage, length))},
                                    {"dtype", real}});
    Array values = graph.add("window_values", {}, settings);
    Shape column(stage.output().rank() - window_axis(stage), 1);
    column[0] = length;
    if (column.size() > 1) {
        values = graph.add("reshape", {values}, options({{"shape", column}}));
    }
    graph.output(graph.add("window_apply", {Subgraph::input(), values}));
}

class WindowValues final : public Source {
  public:
    explicit WindowValues(const Stage& stage)
        : shape_(window_shape(stage, stage.integer("length"))), dtype_(stage.dtype("dtype")),
          gain_(stage.real("gain")) {}

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const Table values =
            scaled_table(dtype_, shape_.coefficients(region.start[0], region.shape[0]), gain_);
        std::memcpy(data, values.data.data(), values.data.size());
        return std::nullopt;
    }

  private:
    WindowShape shape_;
    Dtype dtype_;
    double gain_;
};

void add_long_window(Plugin& plugin) {
    plugin.operation("window_values", "The coefficients of a window.")
        .flags(CLW_OP_PRIVATE)
        .choice("kind", window_kinds(), "As for window")
        .required<double>("beta", "As for window")
        .required<double>("alpha", "As for window")
        .required<bool>("symmetric", "As for window")
        .required<int64_t>("length", "Of the window", positive_length)
        .required<double>("gain", "Multiplies the coefficients")
        .required<Dtype>("dtype", "Of the coefficients")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"), {stage.integer("length")});
        })
        .source([](const Stage& stage) { return std::make_unique<WindowValues>(stage); });
    plugin.operation("window_apply", "Multiplies by real coefficients, which broadcast.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .input("values")
        .infer([](const Stage& stage) {
            return stage.input().with(stage.floating(stage.input().dtype));
        })
        .point([](const Stage& stage, const Device&) {
            return Point::value(cat(
                "return ", converted("in0", stage.input().dtype, stage.output().dtype), " * in1;"));
        });
}

} // namespace

void add_window(Plugin& plugin) {
    plugin
        .operation("window", "Multiplies an axis by a window, as scipy.signal.get_window "
                             "gives it. Integers become floating.")
        .input("x")
        .choice("kind", window_kinds(), "Shape of the window")
        .option<double>("beta", default_beta,
                        "For kaiser: a higher value lowers the side lobes and widens the main one",
                        Range{0, largest_beta})
        .option<double>("alpha", default_alpha,
                        "For tukey: the share that tapers; 0 gives boxcar, and 1 hann", Range{0, 1})
        .choice("scaling", window_scalings(),
                "Divides the window by its sum, so that a transform shows amplitudes; or for "
                "density and psd by the root of the rate times its sum of squares")
        .option<bool>("symmetric", false,
                      "Symmetric, for designing filters; otherwise periodic, for spectra")
        .option<int64_t>("axis", -1, "Axis that the window runs along")
        .stream()
        .infer(infer_window)
        .expand(expand_window)
        .point(window_point);
    add_long_window(plugin);
}

} // namespace clweave::arrays
