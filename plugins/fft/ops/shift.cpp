// fftshift and ifftshift.
#include "ops/operations.hpp"

namespace fft {
namespace {

// How far each axis rolls towards its end, from 0 up to its length.
Shape rolls(const Stage& stage, bool inverse) {
    Shape by(stage.input().rank());
    for (const size_t axis : chosen_axes(stage)) {
        const int64_t n = std::max<int64_t>(stage.input().needed_length(axis), 1);
        by[axis] = (by[axis] + (inverse ? n - n / 2 : n / 2)) % n;
    }
    return by;
}

ArrayType shifted_type(const Stage& stage, bool inverse) {
    ArrayType result = stage.input();
    const Shape by = rolls(stage, inverse);
    for (size_t k = 0; k < by.size(); ++k) {
        Axis& axis = result.axes[k];
        if (by[k] == 0) {
            continue;
        }
        // A spectrum's axis is periodic and rolls with its values. A measured one that starts at 0
        // becomes lags either side of 0. Any other loses its meaning.
        if (axis.period != 0 || (!inverse && !axis.unit.empty() && axis.start == 0)) {
            axis.start -= static_cast<double>(by[k]) * axis.step;
        } else {
            axis = {axis.unit, 0, axis.step};
        }
    }
    return result;
}

Point shift_point(const Stage& stage, bool inverse) {
    const Shape by = rolls(stage, inverse);
    const auto moved = [&](bool forwards) {
        auto coordinates = coordinate_names(by.size());
        for (size_t k = 0; k < by.size(); ++k) {
            const int64_t n = stage.input().shape[k];
            const int64_t back = forwards ? n - by[k] : by[k];
            if (by[k] != 0) {
                coordinates[k] += cat(" + (i", k, " < ", back, " ? ", n - back, " : -", back, ')');
            }
        }
        return join(coordinates);
    };
    return Point::gather(cat("return in0(", moved(false), ");"), cat("put(", moved(true), ");"));
}

void split_shift(const Stage& stage, Piece& piece, bool inverse) {
    const Shape by = rolls(stage, inverse);
    for (size_t k = 0; k < by.size(); ++k) {
        const int64_t n = stage.input().shape[k];
        const int64_t first = (piece.output.start[k] + n - by[k]) % n;
        // A stretch that wraps needs both ends, and so the whole axis.
        if (first + piece.output.shape[k] <= n) {
            piece.inputs[0].set(k, first, first + piece.output.shape[k]);
        }
    }
}

// Where a chunk cannot hold the shifted axes whole, each becomes its two parts, swapped.
void expand_shift(const Stage& stage, Subgraph& graph, bool inverse) {
    const Shape by = rolls(stage, inverse);
    const Shape& shape = stage.input().shape;
    int64_t bytes = size_of(stage.input().dtype);
    for (size_t k = 0; k < by.size(); ++k) {
        bytes *= by[k] != 0 ? shape[k] : 1;
    }
    if (bytes <= std::min(graph.device().memory_bytes / 2, graph.device().max_buffer_bytes)) {
        return;
    }
    Array x = Subgraph::input();
    for (size_t k = 0; k < by.size(); ++k) {
        if (by[k] != 0) {
            const int64_t cut = shape[k] - by[k];
            const Array tail = graph.add("slice", {x}, options({{"axis", k}, {"start", cut}}));
            x = graph.add("concat", {tail, resized(graph, x, k, cut)}, options({{"axis", k}}));
        }
    }
    graph.output(x);
}

} // namespace

void add_shifts(Plugin& plugin) {
    for (const bool inverse : {false, true}) {
        plugin
            .operation(inverse ? "ifftshift" : "fftshift",
                       inverse ? "Undoes fftshift, as numpy.fft.ifftshift."
                               : "Moves the zero frequency to the middle, as numpy.fft.fftshift.")
            .stream(stream_across_axes)
            .input("x")
            .option<Shape>("axes", Shape{-1}, "The axes to shift")
            .infer([inverse](const Stage& stage) { return shifted_type(stage, inverse); })
            .point([inverse](const Stage& stage, const Device&) {
                return shift_point(stage, inverse);
            })
            .split(
                [inverse](const Stage& stage, Piece& piece) { split_shift(stage, piece, inverse); })
            .expand([inverse](const Stage& stage, Subgraph& graph) {
                expand_shift(stage, graph, inverse);
            });
    }
}

} // namespace fft
