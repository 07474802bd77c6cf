// An operation with kernels of its own: two launches, scratch between them, and a halo for chunks.
#include "kernels.hpp"

#include <clweave/sdk.hpp>

using namespace clweave;

namespace {

ArrayType infer(const Stage& stage) {
    if (stage.integer("size") % 2 == 0) {
        throw invalid("an even window has no middle; use ", stage.integer("size") + 1).at("size");
    }
    if (stage.input().rank() == 0) {
        throw invalid("a scalar has no neighbours; reshape it to [1] first");
    }
    return stage.input();
}

// Called for each device and each shape of chunk. It need not know that it has only a chunk.
Enqueue prepare(const Stage& stage, Builder& builder) {
    const int64_t size = stage.integer("size");
    const int64_t length = stage.input().shape.back();
    const int64_t rows = stage.input().count() / length;
    const int64_t padded = rows * (length + size - 1);
    const int64_t group = std::min<int64_t>(64, builder.device().max_group_size);

    // The input goes through its hook once, however costly the stages fused into that are.
    const Buffer keys = builder.scratch(Dtype::uint32, padded);
    const Kernel make_keys = builder.kernel({"make_keys",
                                             render(kernels::make_keys, {{"size", size}}),
                                             {group},
                                             {load_hook(0, {rows * length})}});
    const Kernel pick_middle = builder.kernel({"pick_middle",
                                               render(kernels::pick_middle, {{"size", size}}),
                                               {group},
                                               {store_hook(0, {rows * length})}});
    return [=](Queue& queue) {
        queue.launch(make_keys, {ceil_div(padded, group)}, {keys, rows, length});
        queue.launch(pick_middle, {ceil_div(rows * length, group)}, {keys, rows, length});
    };
}

void split(const Stage& stage, Piece& piece) {
    const int64_t reach = stage.integer("size") / 2;
    piece.halo(stage.input().rank() - 1, reach, reach);
}

} // namespace

CLWEAVE_PLUGIN("median", "1.0.0", plugin) {
    plugin
        .operation("median", "A running median along the last axis, with zeros beyond the ends, as "
                             "scipy.signal.medfilt. NaN counts as the largest value.")
        .input("x", only(Dtype::float32))
        .option<int64_t>("size", 3, "The window's length, which is odd", Range{1, 1001})
        .infer(infer)
        .prepare(prepare)
        .anchor()
        .split(split)
        .example("[{op: random, shape: [2, 501]}, {op: median, size: 7}]");
}
