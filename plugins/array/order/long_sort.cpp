// Lines too long for the memory are sorted by Leighton's columnsort. It cuts a line into columns,
// and sorts those four times, with fixed permutations in between. So the host can cut every stage.
// argsort first tags each key with its position, which makes the keys unique.
#include "kernels.hpp"
#include "sort.hpp"

namespace clweave::arrays::ordering {
namespace {

/// Tags hold positions of this many bits beside a key of 64; see sort_tags.cl.
constexpr int64_t wide_position_bits = 37;

/// A value that no other follows.
std::string last_value(Dtype dtype) {
    if (is_floating(dtype)) {
        return is_complex(dtype) ? "complex(nan, nan)" : "nan";
    }
    return cat(UINT64_MAX >> (64 - 8 * size_of(dtype) + (is_signed(dtype) ? 1 : 0)));
}

/// The longest line that leaves room for the input, the output and two buffers of keys.
int64_t longest_line(const Sort& sort, const Device& device) {
    constexpr int64_t least = 256; // below this, columns would be no shorter than the line
    const int64_t key = size_of(sort.keys.dtype());
    const int64_t bytes = 3 * key + (sort.gives_origins ? 8 + 2 * size_of(sort.place()) : key);
    return std::max(std::min(device.memory_bytes / 2 / bytes,
                             device.max_buffer_bytes / std::max<int64_t>(key, 8)),
                    least);
}

struct Columns {
    int64_t count;
    int64_t length; ///< a multiple of 2 * count, and at least 2 * (count - 1)^2

    /// If even the shortest columns that are allowed do not fit, they are cut in their turn.
    static Columns of(int64_t line, int64_t fitting) {
        const auto most = static_cast<int64_t>(std::cbrt(static_cast<double>(line) / 2));
        const int64_t count = std::max<int64_t>(std::min(ceil_div(line, fitting / 2), most), 2);
        return {count, 2 * count * ceil_div(line, 2 * count * count)};
    }
};

Array sort_by_columns(Subgraph& graph, Array rows, int64_t fitting) {
    const ArrayType type = graph.type(rows);
    const int64_t lines = type.shape[0];
    const auto [count, length] = Columns::of(type.shape[1], fitting);
    const int64_t padded = count * length;
    const auto sorted = [&](Array x, int64_t columns, int64_t each) {
        return graph.add("sort", {reshaped(graph, x, {lines, columns, each})});
    };
    const auto permuted = [&](Array x, const Shape& shape, const Shape& axes) {
        return graph.add("transpose", {reshaped(graph, x, shape)}, options({{"axes", axes}}));
    };
    const auto part = [&](Array x, int64_t start, int64_t stop) {
        return graph.add("slice", {x}, options({{"start", start}, {"stop", stop}}));
    };
    const Array padding =
        filled(graph, {lines, padded - type.shape[1]}, type.dtype, last_value(type.dtype));
    Array x = sorted(graph.add("concat", {rows, padding}), count, length);
    // Each column deals its elements out to all the columns in turn.
    x = sorted(permuted(x, {lines, count, length / count, count}, {0, 3, 1, 2}), count, length);
    // Each column gives its k-th stretch to column k.
    x = sorted(permuted(x, {lines, count, count, length / count}, {0, 2, 1, 3}), count, length);
    // Now no element is more than half a column from its place.
    x = reshaped(graph, x, {lines, padded});
    const Array borders = sorted(part(x, length / 2, padded - length / 2), count - 1, length);
    x = graph.add("concat", {part(x, 0, length / 2), reshaped(graph, borders, {lines, -1}),
                             part(x, padded - length / 2, padded)});
    return part(x, 0, type.shape[1]);
}

/// A tag is a uint64 if that holds the key and the position, and else a complex128.
Dtype tag_dtype(const ArrayType& rows) {
    return size_of(rows.dtype) <= 4 && rows.shape[1] <= UINT32_MAX ? Dtype::uint64
                                                                   : Dtype::complex128;
}

Enqueue prepare_tags(const Stage& stage, Builder& builder) {
    const ArrayType& x = stage.input();
    const int64_t group = std::min<int64_t>(256, builder.device().max_group_size);
    const Kernel kernel = builder.kernel(
        {"sort_tags",
         Keys{x.dtype, true}.definitions() +
             render(kernels::sort_tags, {{"is_complex", is_complex(x.dtype)},
                                         {"is_wide", is_complex(stage.output().dtype)},
                                         {"position_bits", wide_position_bits}}),
         {group},
         {load_hook(0, {x.count()}), store_hook(0, {x.count()})}});
    return [=](Queue& queue) {
        queue.launch(kernel, {ceil_div(x.count(), group)},
                     {x.count(), x.shape[1], queue.region().start[1]});
    };
}

Point position_point(const Stage& stage, const Device& /*device*/) {
    return Point::value(is_complex(stage.input().dtype)
                            ? cat("return (long)in0.y & ((1L << ", wide_position_bits, ") - 1);")
                            : "return (uint)in0;");
}

} // namespace

void expand_long_sort(const Sort& sort, const Shape& shape, Subgraph& graph) {
    const int64_t fitting = longest_line(sort, graph.device());
    const bool has_no_tag = sort.keys.bits() > 64 || sort.lines.length() >> wide_position_bits != 0;
    if (sort.lines.count() == 0 || sort.lines.length() <= fitting ||
        (sort.gives_origins && has_no_tag)) {
        return;
    }
    Array x = sort.lines.to_rows(graph, Subgraph::input());
    if (sort.gives_origins) {
        x = graph.add("sort_positions", {graph.add("sort", {graph.add("sort_tags", {x})})});
    } else {
        x = sort_by_columns(graph, x, fitting);
    }
    graph.output(sort.lines.from_rows(graph, x, shape));
}

void add_long_sorts(Plugin& plugin) {
    plugin.operation("sort_tags", "Joins each element of some rows with its position in the row.")
        .flags(private_flags)
        .input("rows")
        .infer([](const Stage& stage) { return stage.input().with(tag_dtype(stage.input())); })
        .split([](const Stage&, Piece& piece) { piece.inputs[0] = piece.output; })
        .anchor()
        .prepare(prepare_tags);

    plugin.operation("sort_positions", "Gives the positions that the results of sort_tags hold.")
        .flags(private_flags)
        .input("tags")
        .infer([](const Stage& stage) { return stage.input().with(Dtype::int64); })
        .point(position_point);
}

} // namespace clweave::arrays::ordering
