// Short-time processing: frame, window and overlap_add.
#include "kernels.hpp"
#include "operations.hpp"
#include "windows.hpp"

namespace clweave::arrays {
namespace {

constexpr double default_beta = 8.6;

int64_t frame_hop(const Stage& stage) { return stage.integer(stage.has("hop") ? "hop" : "size"); }

ArrayType infer_frame(const Stage& stage) {
    const ArrayType& x = stage.input();
    const size_t axis = last_axis(x);
    const int64_t size = stage.integer("size");
    const int64_t hop = frame_hop(stage);
    if (x.shape[axis] != unknown && x.shape[axis] < size) {
        const bool is_table = x.rank() == 2 && x.shape[0] >= size;
        throw invalid("a frame of ", size, " is longer than the signal, whose last axis has ",
                      x.shape[axis], " samples; ",
                      is_table ? "if the signals are columns, transpose first, or else " : "",
                      "use a smaller size, or pad the signal first")
            .at("size");
    }
    ArrayType result = resized(x, axis, [&](int64_t length) { return (length - size) / hop + 1; });
    result.axes[axis].step *= static_cast<double>(hop);
    // A tuning belongs to the samples in time, and to the first position in frequency.
    const double centre =
        x.axes[axis].unit == "Hz" ? 0 : std::exchange(result.axes[axis].centre, 0);
    insert_axis(result, axis + 1, size, {x.axes[axis].unit, 0, x.axes[axis].step, 0, centre});
    return result;
}

Point frame_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = last_axis(stage.input());
    const int64_t hop = std::min(frame_hop(stage), stage.input().shape[axis]);
    auto from = coordinate_names(axis + 1);
    from[axis] += cat(" * ", hop, " + i", axis + 1);
    return Point::gather(cat("return ", element(from), ';'));
}

void split_frame(const Stage& stage, Piece& piece) {
    const size_t axis = last_axis(stage.input());
    const Region& frames = piece.output;
    for (size_t outer = 0; outer < axis; ++outer) {
        piece.follow(0, outer, outer);
    }
    piece.inputs[0].set(axis, frames.start[axis] * frame_hop(stage) + frames.start[axis + 1],
                        (frames.end(axis) - 1) * frame_hop(stage) + frames.end(axis + 1));
}

size_t window_axis(const Stage& stage) { return stage.input().axis(stage.integer("axis")); }

ArrayType infer_window(const Stage& stage) {
    const ArrayType& x = stage.input();
    const size_t axis = window_axis(stage);
    if (stage.real("beta") != default_beta && stage.text("kind") != "kaiser") {
        stage.warn("beta has no effect on a ", stage.text("kind"), " window, only on kaiser");
    }
    ArrayType result = x.with(stage.floating(x.dtype));
    result.shape[axis] = x.needed_length(axis);
    return result;
}

WindowShape window_shape(const Stage& stage, int64_t length) {
    return {stage.text("kind"), length, stage.flag("symmetric"), stage.real("beta")};
}

Point window_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    const Dtype dtype = stage.output().dtype;
    const auto value = converted("in0", x.dtype, dtype);
    if (stage.text("kind") == "boxcar" || x.count() == 0) {
        return Point::value(cat("return ", value, ';'));
    }
    const size_t axis = window_axis(stage);
    Point point = Point::value(cat("return ", value, " * table0[i", axis, "];"), 2);
    point.tables.push_back(Table::rounded(
        real_of(dtype), window_shape(stage, x.shape[axis]).coefficients(0, x.shape[axis])));
    return point;
}

/// A table cannot be cut, so a window too long for the memory is read like a file.
void expand_window(const Stage& stage, Subgraph& graph) {
    const Dtype real = real_of(stage.output().dtype);
    const int64_t length = stage.output().shape[window_axis(stage)];
    const int64_t most = std::min<int64_t>(graph.device().memory_bytes / 8, 256 << 20);
    if (stage.text("kind") == "boxcar" || stage.output().count() == 0 ||
        length * size_of(real) <= most) {
        return;
    }
    const Value settings = options({{"kind", stage.value("kind")},
                                    {"beta", stage.value("beta")},
                                    {"symmetric", stage.value("symmetric")},
                                    {"length", length},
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
        : shape_(window_shape(stage, stage.integer("length"))), dtype_(stage.dtype("dtype")) {}

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const Table values =
            Table::rounded(dtype_, shape_.coefficients(region.start[0], region.shape[0]));
        std::memcpy(data, values.data.data(), values.data.size());
        return std::nullopt;
    }

  private:
    WindowShape shape_;
    Dtype dtype_;
};

void add_long_window(Plugin& plugin) {
    plugin.operation("window_values", "The coefficients of a window.")
        .flags(CLW_OP_PRIVATE)
        .choice("kind", window_kinds(), "As for window")
        .required<double>("beta", "As for window")
        .required<bool>("symmetric", "As for window")
        .required<int64_t>("length", "Of the window", positive_length)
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

ArrayType infer_overlap_add(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (x.rank() < 2) {
        throw invalid("needs frames, [..., frames, size], but got ", shape_text(x.shape),
                      "; put a frame stage before it");
    }
    const size_t axis = x.rank() - 2;
    const int64_t size = x.needed_length(axis + 1);
    const int64_t hop = stage.integer("hop");
    ArrayType result = resized(x, axis, [&](int64_t frames) {
        if (frames - 1 > longest / hop) {
            throw invalid(frames, " frames, ", hop,
                          " apart, make 2^58 samples or more; use a smaller hop")
                .at("hop");
        }
        return std::max<int64_t>((frames - 1) * hop + size, 0);
    });
    const Axis& frames = x.axes[axis];
    Axis samples = x.axes[axis + 1];
    if (samples.unit == frames.unit) {
        samples.start += frames.start;
    } else if (samples.unit.empty()) {
        samples = {frames.unit, frames.start, frames.step / static_cast<double>(hop)};
    }
    result.axes[axis] = samples;
    erase_axis(result, axis + 1);
    return result;
}

Point overlap_add_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    if (x.count() == 0) {
        return all_zeros();
    }
    const size_t axis = x.rank() - 2;
    const int64_t frames = x.shape[axis];
    const int64_t size = x.shape[axis + 1];
    const int64_t hop = frames > 1 ? stage.integer("hop") : size;
    auto from = coordinate_names(axis);
    from.insert(from.end(), {"frame", "offset"});
    // Integers add as unsigned, which wraps.
    const Dtype total = is_floating(x.dtype) ? x.dtype : Dtype::uint64;
    Point point = Point::gather(
        render(kernels::overlap_add, {{"position", cat('i', axis)},
                                      {"frames", frames},
                                      {"size", size},
                                      {"hop", hop},
                                      {"total", total},
                                      {"element", element(from)},
                                      {"result", converted("total", total, x.dtype)}}));
    const int64_t terms = std::min({ceil_div(size, hop), frames, int64_t{1} << 20});
    point.cost = static_cast<int32_t>(10 + 4 * terms);
    return point;
}

void split_overlap_add(const Stage& stage, Piece& piece) {
    const size_t axis = stage.input().rank() - 2;
    const int64_t hop = stage.integer("hop");
    const int64_t before_first = piece.output.start[axis] - stage.input().shape[axis + 1];
    piece.follow_except(0, axis);
    piece.inputs[0].set(
        axis, before_first < 0 ? 0 : before_first / hop + 1,
        std::min((piece.output.end(axis) - 1) / hop + 1, stage.input().shape[axis]));
    Region& frames = piece.inputs[0];
    // Only a long frame is worth a region whose length differs from chunk to chunk.
    if (frames.shape[axis + 1] > piece.output.shape[axis] && frames.shape[axis] == 1) {
        frames.set(axis + 1, piece.output.start[axis] - frames.start[axis] * hop,
                   piece.output.end(axis) - frames.start[axis] * hop);
    }
}

} // namespace

void add_frames(Plugin& plugin) {
    plugin
        .operation("frame", "Cuts the last axis into frames, giving [..., frames, size]. An "
                            "incomplete frame at the end is dropped.")
        .input("x")
        .required<int64_t>("size", "Samples in a frame", positive_length)
        .optional<int64_t>("hop", "Samples from one frame's start to the next; `size` if absent",
                           positive_length)
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_frame)
        .point(frame_point)
        .split(split_frame);

    plugin
        .operation("window", "Multiplies an axis by a window, as scipy.signal.get_window "
                             "gives it. Integers become floating.")
        .input("x")
        .choice("kind", window_kinds(), "Shape of the window")
        .option<double>("beta", default_beta,
                        "For kaiser: a higher value lowers the side lobes and widens the main one",
                        Range{0, largest_beta})
        .option<bool>("symmetric", false,
                      "Symmetric, for designing filters; otherwise periodic, for spectra")
        .option<int64_t>("axis", -1, "Axis that the window runs along")
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_window)
        .expand(expand_window)
        .point(window_point);
    add_long_window(plugin);

    plugin
        .operation("overlap_add", "Joins [..., frames, size] into (frames - 1) * hop + size "
                                  "samples, summing where frames overlap.")
        .input("x")
        .required<int64_t>("hop", "Samples from one frame's start to the next", positive_length)
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_overlap_add)
        .point(overlap_add_point)
        .split(split_overlap_add);
}

} // namespace clweave::arrays
