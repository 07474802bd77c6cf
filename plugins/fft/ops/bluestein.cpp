// A line with a large prime factor that is too long for the chip. With c[k] = exp(-pi i k^2 / n),
// its transform is c times the convolution of x c with conj(c).
//
// The convolution takes the line as a matrix: columns, twiddles and rows, the filter, and the same
// steps back. The spectrum stays transposed, so the rows chain on chip, and three passes do it all.
#include "ops/operations.hpp"

#include "emit/roots.hpp"
#include "kernels.hpp"
#include "plan/tile.hpp"

#include <bit>

namespace fft {
namespace {

// A length with few odd factors splits into tiles that are whole and aligned.
int64_t padded_length(int64_t n) {
    const Factors lengths = round_lengths(2 * n - 1);
    return *std::ranges::find_if(lengths, [](int64_t length) {
        return length >> std::countr_zero(static_cast<uint64_t>(length)) <= 25;
    });
}

// Rows of 16 KiB chain fastest. Longer ones keep the columns short, and so their tiles wide.
int64_t row_length(int64_t padded, const Transform& t, const Device& device) {
    if (device.kind == CLW_DEVICE_CPU) {
        return padded; // Its own passes stay in the cache, and have their twiddles in vectors.
    }
    const int64_t wanted = power_above(padded / 128);
    Transform row{{Kind::complex, std::clamp<int64_t>(wanted, 2048, 8192) * 4 / size_of(t.real)}};
    row.real = t.real;
    while (row.signal.length > 2 &&
           (padded % row.signal.length != 0 || !plan_row(row, device, 0))) {
        row.signal.length /= 2;
    }
    return row.signal.length;
}

class Convolution {
  public:
    Convolution(Subgraph& graph, const Transform& transform)
        : graph_(graph), t_(transform), padded_(padded_length(transform.signal.length)),
          row_(row_length(padded_, transform, graph.device())) {}

    Array transform(Array x, size_t axis) {
        const int64_t n = t_.signal.length;
        Shape shape = graph_.type(x).shape;
        const Array wrapped = chirp(shape.size() - axis);
        const Array short_chirp = resized(graph_, wrapped, 0, n);
        const Array filter = forward(matrix(map({wrapped}, "conj(x)"), 1, 1),
                                     t_.scale / static_cast<double>(padded_));
        // Before the padding, the product would seem to be read twice, and get a pass of its own.
        x = map({resized(graph_, x, axis, padded_), resized(graph_, short_chirp, 0, padded_)},
                "x * y");
        x = map({forward(matrix(x, t_.outer, t_.inner), 1), filter}, "x * y");
        x = backward(x);
        shape[axis] = padded_;
        return map({resized(graph_, reshaped(graph_, x, shape), axis, n), short_chirp}, "x * y");
    }

  private:
    Array map(const std::vector<Array>& inputs, const char* expr) {
        return graph_.add("map", inputs, options({{"expr", expr}}));
    }

    Array chirp(size_t rank) {
        Shape shape(rank, 1);
        shape[0] = padded_;
        return graph_.add("fft_chirp", {},
                          options({{"shape", shape},
                                   {"length", t_.signal.length},
                                   {"inverse", t_.inverse},
                                   {"dtype", t_.real}}));
    }

    // Only an array's last axis has rows, so there is no inner axis unless the data needs one.
    Array matrix(Array x, int64_t outer, int64_t inner) {
        Shape shape{outer, padded_ / row_, row_};
        if (t_.inner != 1) {
            shape.push_back(inner);
        }
        return reshaped(graph_, x, shape);
    }

    Array along(Array x, size_t axis, bool inverse, double scale) {
        const Signal signal{Kind::complex, graph_.type(x).shape[axis]};
        return graph_.add("fft_axis", {x}, axis_options(axis, signal, inverse, scale, t_.real));
    }

    Array twiddle(Array x, bool inverse) {
        return graph_.add("fft_twiddle", {x}, options({{"inverse", inverse}}));
    }

    Array forward(Array x, double scale) {
        return along(row_ == padded_ ? x : twiddle(along(x, 1, false, 1), false), 2, false, scale);
    }

    Array backward(Array x) {
        x = along(x, 2, true, 1);
        return row_ == padded_ ? x : along(twiddle(x, true), 1, true, 1);
    }

    Subgraph& graph_;
    const Transform& t_;
    int64_t padded_;
    int64_t row_;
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
    return Convolution(graph, transform).transform(x, axis);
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
