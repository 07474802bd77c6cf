// A line that the device cannot hold, as the columns and then the rows of a matrix. The host cuts
// each of the two steps into chunks, and keeps the matrix between them.
#include "ops/operations.hpp"

#include "emit/roots.hpp"
#include "kernels.hpp"
#include "plan/tile.hpp"

namespace fft {
namespace {

// Under a cap too small for such a line, a refusal is better than a chunk for every few points.
constexpr int64_t longest_undivided = 1024;

// Element (k, j) of [outer, rows, columns, inner] turns by root(k j).
Point twiddle_point(const Stage& stage, const Device& /*device*/) {
    const Dtype real = real_of(stage.input().dtype);
    const int64_t n = element_count(stage.input().shape, 1, 3);
    Point point = Point::value(
        render(kernels::twiddle, {{"root", root_macro("twiddle_root", real, n, for_points)},
                                  {"integer", root_integer(n)},
                                  {"real", real},
                                  {"inverse", stage.flag("inverse")}}),
        40);
    point.declarations = common_code(real, for_points);
    return point;
}

} // namespace

bool holds_line(const Device& device, const Transform& transform, int64_t further_lines) {
    const Signal& signal = transform.signal;
    if (signal.length <= longest_undivided) {
        return true;
    }
    const int64_t line = std::max(signal.inputs(), signal.outputs());
    const auto tile = is_smooth(signal.points()) ? std::nullopt : plan_row(transform, device, 0);
    // Beside the input and the result there is scratch, or a table, or the tables of a chirp.
    const int64_t working = tile ? line + 3 * tile->padded : line;
    const int64_t size = size_of(transform.complex());
    return ((2 + further_lines) * line + working) * size <= device.memory_bytes &&
           working * size <= device.max_buffer_bytes;
}

Array four_step(Subgraph& graph, Array x, size_t axis, const Transform& t) {
    const Factors lengths = even_split(t.signal.length, 2);
    const Shape shape = graph.type(x).shape;
    const auto step = [&](Array of, size_t which, double scale) {
        return graph.add(
            "fft_axis", {of},
            axis_options(1 + which, {Kind::complex, lengths[which]}, t.inverse, scale, t.real));
    };
    x = reshaped(
        graph, x,
        {element_count(shape, 0, axis), lengths[0], lengths[1], element_count(shape, axis + 1)});
    x = graph.add("fft_twiddle", {step(x, 0, 1)}, options({{"inverse", t.inverse}}));
    x = graph.add("transpose", {step(x, 1, t.scale)}, options({{"axes", Shape{0, 2, 1, 3}}}));
    return reshaped(graph, x, shape);
}

void add_twiddle(Plugin& plugin) {
    plugin.operation("fft_twiddle", "The roots of unity between the two steps of a long transform.")
        .flags(CLW_OP_PRIVATE)
        .input("x", complex_types, "As [outer, rows, columns], and any inner axis")
        .required<bool>("inverse", "The sign of the exponent")
        .infer([](const Stage& stage) { return stage.input(); })
        .point(twiddle_point);
}

} // namespace fft
