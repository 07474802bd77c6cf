// A line with a large prime factor that is too long for the chip. With c[k] = exp(-pi i k^2 / n),
// its transform is c times the convolution of x c with conj(c).
//
// The convolution takes the line as a matrix: columns, twiddles and rows, the filter, and the same
// steps back. The spectrum stays transposed, so the rows stay on chip, and three passes do it all.
#include "ops/operations.hpp"

#include "emit/roots.hpp"
#include "kernels.hpp"
#include "plan/plan.hpp"

#include <bit>

namespace fft {
namespace {

// A length with few odd factors splits into tiles that are whole and aligned.
int64_t round_length(int64_t least) {
    const Factors lengths = round_lengths(least);
    return *std::ranges::find_if(lengths, [](int64_t length) {
        return length >> std::countr_zero(static_cast<uint64_t>(length)) <= 25;
    });
}

// The longest row up to `wanted` that divides `padded` and chains on chip.
int64_t fitting_row(int64_t wanted, int64_t padded, Dtype real, const Device& device) {
    Transform row{{Kind::complex, wanted}};
    row.real = real;
    while (row.signal.length > 2 &&
           (padded % row.signal.length != 0 || !plan_row(row, device, 0))) {
        row.signal.length /= 2;
    }
    return row.signal.length;
}

// The convolution's forward transform.
Transform padded_transform(const Transform& t, int64_t length, int64_t row) {
    Transform padded = t;
    padded.signal.length = length;
    padded.inverse = false;
    padded.row = row;
    return padded;
}

// Rows of 16 KiB chain fastest. Longer ones keep the columns short, and so their tiles wide.
Transform padded_for_steps(const Transform& t, const Device& device) {
    const int64_t length = round_length(2 * t.signal.length - 2);
    if (device.kind == CLW_DEVICE_CPU) {
        // Its own passes stay in the cache, and have their twiddles in vectors.
        return padded_transform(t, length, length);
    }
    const int64_t wanted =
        std::clamp<int64_t>(power_above(length / 128), 2048, 8192) * 4 / size_of(t.real);
    return padded_transform(t, length, fitting_row(wanted, length, t.real, device));
}

// A row fills a work-group, and a work-item holds a whole column if that can be.
std::optional<Transform> padded_for_pair(const Transform& t, const Device& device) {
    const int64_t least = 2 * t.signal.length - 2;
    const int64_t wanted = least <= int64_t{32} * 4096 || is_double(t.real) ? 4096 : 8192;
    const int64_t row =
        fitting_row(std::min(wanted, power_above(least) / 2), wanted, t.real, device);
    const Transform padded = padded_transform(t, row * round_length(ceil_div(least, row)), row);
    return holds_line(device, padded, 2) && make_plan(padded, device, {}) ? std::optional(padded)
                                                                          : std::nullopt;
}

// The transforms of a matrix's columns and rows as stages of their own.
class MatrixSteps {
  public:
    MatrixSteps(Subgraph& graph, const Transform& padded) : graph_(graph), t_(padded) {}

    Array forward(Array x, int64_t outer, int64_t inner, double scale) {
        // Only an array's last axis has rows, so there is no inner axis unless the data needs one.
        Shape shape{outer, t_.signal.length / t_.row, t_.row};
        if (t_.inner != 1) {
            shape.push_back(inner);
        }
        x = reshaped(graph_, x, shape);
        return along(has_columns() ? twiddle(along(x, 1, false, 1), false) : x, 2, false, scale);
    }

    Array backward(Array x, double scale) {
        x = along(x, 2, true, scale);
        return has_columns() ? along(twiddle(x, true), 1, true, 1) : x;
    }

  private:
    [[nodiscard]] bool has_columns() const { return t_.row != t_.signal.length; }

    Array along(Array x, size_t axis, bool inverse, double scale) {
        const Signal signal{Kind::complex, graph_.type(x).shape[axis]};
        return graph_.add("fft_axis", {x}, axis_options(axis, signal, inverse, scale, t_.real));
    }

    Array twiddle(Array x, bool inverse) {
        return graph_.add("fft_twiddle", {x}, options({{"inverse", inverse}}));
    }

    Subgraph& graph_;
    const Transform& t_;
};

class Convolution {
  public:
    Convolution(Subgraph& graph, const Transform& transform) : graph_(graph), t_(transform) {}

    // Of rows, as two stages that share their kernels.
    Array as_pair(Array x, size_t axis, const Transform& padded) {
        const size_t rank = graph_.type(x).rank() - axis;
        const int64_t n = t_.signal.length;
        const int64_t length = padded.signal.length;
        const auto whole = [&](Array signal, bool inverse, int64_t samples, double scale) {
            return graph_.add("fft_axis", {signal},
                              options({{"axis", graph_.type(signal).rank() - rank},
                                       {"length", length},
                                       {"kind", "complex"},
                                       {"inverse", inverse},
                                       {"scale", scale},
                                       {"dtype", t_.real},
                                       {"row", padded.row},
                                       {"samples", samples}}));
        };
        const Array filter = whole(map({chirp(rank, length)}, "conj(x)"), false, length,
                                   t_.scale / static_cast<double>(length));
        const Array short_chirp = chirp(rank, n);
        x = whole(map({x, short_chirp}, "x * y"), false, n, 1);
        x = whole(map({x, filter}, "x * y"), true, n, 1);
        return map({x, short_chirp}, "x * y");
    }

    Array step_by_step(Array x, size_t axis, const Transform& padded) {
        const int64_t n = t_.signal.length;
        const int64_t length = padded.signal.length;
        MatrixSteps steps(graph_, padded);
        Shape shape = graph_.type(x).shape;
        const Array wrapped = chirp(shape.size() - axis, length);
        const Array short_chirp = resized(graph_, wrapped, 0, n);
        const Array filter =
            steps.forward(map({wrapped}, "conj(x)"), 1, 1, t_.scale / static_cast<double>(length));
        // Before the padding, the product would seem to be read twice, and get a pass of its own.
        x = map({resized(graph_, x, axis, length), resized(graph_, short_chirp, 0, length)},
                "x * y");
        x = steps.backward(map({steps.forward(x, t_.outer, t_.inner, 1), filter}, "x * y"), 1);
        shape[axis] = length;
        return map({resized(graph_, reshaped(graph_, x, shape), axis, n), short_chirp}, "x * y");
    }

  private:
    Array map(const std::vector<Array>& inputs, const char* expr) {
        return graph_.add("map", inputs, options({{"expr", expr}}));
    }

    Array chirp(size_t rank, int64_t length) {
        Shape shape(rank, 1);
        shape[0] = length;
        return graph_.add("fft_chirp", {},
                          options({{"shape", shape},
                                   {"length", t_.signal.length},
                                   {"inverse", t_.inverse},
                                   {"dtype", t_.real}}));
    }

    Subgraph& graph_;
    const Transform& t_;
};

Point chirp_point(const Stage& stage, const Device& /*device*/) {
    const int64_t n = stage.integer("length");
    const Dtype real = stage.dtype("dtype");
    Point point = Point::value(
        render(kernels::chirp, {{"root", root_macro("chirp_root", real, 2 * n, for_points)},
                                {"length", n},
                                {"total", stage.output().count()},
                                {"inverse", stage.flag("inverse")}}),
        80);
    point.declarations = common_code(real, for_points);
    return point;
}

} // namespace

Array bluestein(Subgraph& graph, Array x, size_t axis, const Transform& transform) {
    Convolution convolution(graph, transform);
    const auto padded =
        transform.whole_inner == 1 ? padded_for_pair(transform, graph.device()) : std::nullopt;
    return padded ? convolution.as_pair(x, axis, *padded)
                  : convolution.step_by_step(x, axis, padded_for_steps(transform, graph.device()));
}

Array matrix_steps(Subgraph& graph, Array x, size_t axis, const Transform& transform) {
    MatrixSteps steps(graph, transform);
    Shape shape = graph.type(x).shape;
    const int64_t length = shape[axis] = transform.signal.length;
    if (!transform.inverse) {
        x = steps.forward(resized(graph, x, axis, length), transform.outer, 1, transform.scale);
        return reshaped(graph, x, shape);
    }
    x = steps.backward(reshaped(graph, x, {transform.outer, length / transform.row, transform.row}),
                       transform.scale);
    return resized(graph, reshaped(graph, x, shape), axis, transform.samples);
}

void add_chirp(Plugin& plugin) {
    plugin.operation("fft_chirp", "Bluestein's chirp, wrapped around both ends of a longer array.")
        .flags(CLW_OP_PRIVATE)
        .required<Shape>("shape", "With one length that is not 1")
        .required<int64_t>("length", "Of the transform")
        .required<bool>("inverse", "The sign of the exponent")
        .required<Dtype>("dtype", "The precision")
        .infer([](const Stage& stage) {
            return ArrayType(complex_of(stage.dtype("dtype")), stage.integers("shape"));
        })
        .point(chirp_point);
}

} // namespace fft
