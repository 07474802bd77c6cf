// Convolution by its sums. Each result adds its terms in the same order, by fused multiply-adds, so
// its bits depend on no tile, chunk or block of a stream.
#include "convolve/direct_tile.hpp"

#include "kernels.hpp"

#include <numeric>

namespace fft {
namespace {

Overlaps direct_overlaps(const Stage& stage) {
    const Shape axes = stage.integers("axes");
    return overlaps_of(stage.input(0).shape, stage.input(1).shape, {axes.begin(), axes.end()},
                       stage.text("mode"));
}

void split_direct(const Stage& stage, Piece& piece) {
    const Overlaps overlaps = direct_overlaps(stage);
    const Region& wanted = piece.output;
    double terms = 1;
    for (size_t axis = 0; axis < overlaps.size(); ++axis) {
        const Overlap& own = overlaps[axis];
        if (own.is_convolved()) {
            piece.inputs[0].set(axis, wanted.start[axis] - own.history(),
                                wanted.end(axis) + own.first);
            terms *= static_cast<double>(own.taps);
            continue;
        }
        for (size_t port = 0; port < 2; ++port) {
            if (stage.input(port).shape[axis] != 1) {
                piece.follow(port, axis, axis);
            }
        }
    }
    // About so many terms take as long as an element's trip through memory.
    constexpr double terms_of_a_copy = 32;
    piece.work = std::max(terms / terms_of_a_copy, 1.0) * 2 *
                 static_cast<double>(wanted.count() * size_of(stage.output().dtype));
}

// The whole stage's roles and offsets, with the lengths of this chunk.
Overlaps chunk_overlaps(const Stage& stage) {
    Overlaps overlaps = direct_overlaps(stage.whole());
    for (size_t axis = 0; axis < overlaps.size(); ++axis) {
        overlaps[axis].length = stage.input(0).shape[axis];
        overlaps[axis].taps = stage.input(1).shape[axis];
        overlaps[axis].count = stage.output().shape[axis];
    }
    return overlaps;
}

// The arguments `historyK`. A chunk's signal has the samples before its results, as far as there
// are any.
std::vector<Argument> histories(const Overlaps& overlaps, const Region& region) {
    std::vector<Argument> arguments;
    for (const int64_t axis : convolved_axes(overlaps)) {
        arguments.emplace_back(std::max<int64_t>(overlaps[axis].history() - region.start[axis], 0));
    }
    return arguments;
}

// An initialiser for each `Axis` of direct_common.cl.
std::string axes_text(const Planes& planes) {
    const Shape lengths = shape_of(planes.axes, &Overlap::length);
    const Shape taps = shape_of(planes.axes, &Overlap::taps);
    const auto number = [](int64_t n) { return cat("clw_length(", n, ')'); };
    std::string text;
    int history = 0;
    for (size_t axis = 0; axis < planes.axes.size(); ++axis) {
        const Overlap& own = planes.axes[axis];
        const bool slides = own.is_convolved();
        const bool repeats = !slides && own.length == 1;
        const int64_t stride = repeats ? 0 : element_count(lengths, axis + 1, lengths.size() - 2);
        const auto taps_stride = number(element_count(taps, axis + 1));
        text += cat('{', number(own.count), ", ", number(slides ? own.length : own.count), ", ",
                    slides ? number(own.taps) : "1", ", ", slides ? cat("history", history++) : "0",
                    ", ", number(stride), ", ", slides ? taps_stride : "0", ", ",
                    own.role == Overlap::Role::broadcast ? taps_stride : "0", "}, ");
    }
    return text;
}

std::string common_text(const Stage& stage, const Planes& planes, const DirectTile& tile) {
    const Dtype real = real_of(stage.output().dtype);
    const Dtype signal = stage.input(0).dtype;
    const Dtype taps = stage.input(1).dtype;
    const auto widened = [&](Dtype from) {
        return converted("value", from, is_complex(from) ? complex_of(real) : real);
    };
    std::string parameters;
    for (size_t k = 0; k < stage.integers("axes").size(); ++k) {
        parameters += cat(", long history", k);
    }
    const bool has_outer_taps = std::any_of(planes.axes.begin(), planes.axes.end() - 2,
                                            std::mem_fn(&Overlap::is_convolved));
    return render(kernels::direct_common,
                  {{"real", real},
                   {"sum", stage.output().dtype},
                   {"stored_sample", signal},
                   {"stored_tap", taps},
                   {"sample", widened(signal)},
                   {"tap", widened(taps)},
                   {"complex_signal", is_complex(signal)},
                   {"complex_taps", is_complex(taps)},
                   {"correlates", stage.flag("correlates")},
                   {"rank", std::ssize(planes.axes)},
                   {"axes", axes_text(planes)},
                   {"histories", parameters},
                   {"channels", planes.channels},
                   {"rows", tile.rows},
                   {"columns", tile.columns},
                   {"tap_rows", tile.tap_rows},
                   {"tap_columns", tile.tap_columns},
                   {"whole_rows", planes.columns().taps == tile.tap_columns},
                   {"one_part", !has_outer_taps && planes.columns().taps == tile.tap_columns &&
                                    planes.rows().taps == tile.tap_rows}});
}

Shape planes_view(const Planes& planes, int64_t Overlap::*field) {
    const Shape shape = shape_of(planes.axes, field);
    return {element_count(shape, 0, shape.size() - 2), planes.rows().*field,
            planes.columns().*field * planes.channels};
}

Enqueue prepare_direct(const Stage& stage, Builder& builder) {
    const Overlaps overlaps = chunk_overlaps(stage);
    const Planes planes = planes_of(overlaps);
    const Dtype dtype = stage.output().dtype;
    const Device& device = builder.device();
    const DirectTile tile = direct_tile(planes, dtype, device);
    const bool cpu = device.kind == CLW_DEVICE_CPU;
    const int64_t vector =
        std::clamp<int64_t>(device.vector_bytes, 16, 32) / size_of(real_of(dtype));
    const auto text =
        cpu ? render(kernels::direct_cpu, {{"real", real_of(dtype)}, {"vector", vector}})
            : render(kernels::direct_gpu,
                     {{"run", tile.run}, {"teams", tile.teams}, {"pitch", tile.pitch}});
    const Shape results = planes_view(planes, &Overlap::count);
    const Kernel kernel = builder.kernel(
        {"convolve_direct",
         common_text(stage, planes, tile) + text,
         {cpu ? 1 : tile.teams * tile.team_size(planes.channels)},
         {load_hook(0, planes_view(planes, &Overlap::length)), store_hook(0, results)}});
    builder.note("direct sums, in tiles of ", tile.rows, " x ", tile.columns);
    const int64_t tiles = results[0] * ceil_div(planes.rows().count, tile.rows) *
                          ceil_div(planes.columns().count, tile.columns);
    return [=, taps = builder.input(1)](Queue& queue) {
        auto arguments = histories(overlaps, queue.region());
        arguments.insert(arguments.begin(), {taps, tiles});
        queue.launch(kernel, {ceil_div(tiles, tile.teams)}, arguments);
    };
}

Array add_sums(Subgraph& graph, const Filtering& job) {
    return graph.add("convolve_direct", {job.signal, job.taps},
                     options({{"axes", convolved_axes(job.overlaps)},
                              {"mode", job.mode},
                              {"correlates", job.correlates},
                              {"dtype", job.dtype}}));
}

} // namespace

Array convolve_directly(Subgraph& graph, const Filtering& job) {
    const Shape axes = convolved_axes(job.overlaps);
    const auto broadcasts = [](const Overlap& own) { return own.role == Overlap::Role::broadcast; };
    if (axes.empty() ||
        std::none_of(job.overlaps.begin() + axes.back(), job.overlaps.end(), broadcasts)) {
        return add_sums(graph, job);
    }
    // All of a tile has the same taps, so the axes along which they change go to the front.
    Shape order(job.overlaps.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(),
                          [&](int64_t k) { return broadcasts(job.overlaps[k]); });
    const auto transposed = [&](Array x, const Shape& by) {
        return graph.add("transpose", {x}, options({{"axes", by}}));
    };
    Filtering moved = job;
    moved.signal = transposed(job.signal, order);
    moved.taps = transposed(job.taps, order);
    Shape back(order.size());
    for (int64_t k = 0; k < std::ssize(order); ++k) {
        moved.overlaps[k] = job.overlaps[order[k]];
        back[order[k]] = k;
    }
    return transposed(add_sums(graph, moved), back);
}

void add_direct_convolution(Plugin& plugin) {
    plugin.operation("convolve_direct", "A convolution by its sums.")
        .flags(CLW_OP_PRIVATE)
        .input("signal")
        .input("taps", all_types, "Of the signal's rank")
        .required<Shape>("axes", "Counted from the front; the others broadcast")
        .choice("mode", {"full", "same", "valid"}, "As for convolve")
        .required<bool>("correlates", "Whether the taps count as reversed and conjugated")
        .required<Dtype>("dtype", "Of the result")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"),
                             shape_of(direct_overlaps(stage), &Overlap::count));
        })
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1, .reads = 1.25}; })
        .prepare(prepare_direct)
        .split(split_direct);
}

} // namespace fft
