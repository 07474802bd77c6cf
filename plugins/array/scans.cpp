// Operations built on running sums: cumsum, and select, which sums its mask to place each element.
#include "kernels.hpp"
#include "operations.hpp"
#include "passes.hpp"

namespace clweave::arrays {
namespace {

/// See scan.cl.
struct ScanTile {
    int64_t width = 1;
    int64_t columns = 1;
    int64_t lanes = 1;
    int64_t batch = 1;
};

constexpr int64_t rows_in_run = 8;

ScanTile scan_tile(const Pass& pass, const Combiner& combiner, const Device& device) {
    const Layout& layout = pass.layout;
    ScanTile tile;
    if (device.kind == CLW_DEVICE_CPU) {
        tile.width = std::min<int64_t>(layout.inner, 64);
        const int64_t batch = layout.outer > 1 ? 4096 / (pass.segment * tile.width) : 1;
        tile.batch = round_down_to_power(std::min({batch, int64_t{64}, device.max_group_size}));
        return tile;
    }
    const int64_t group = round_down_to_power(std::min(
        {int64_t{256}, device.max_group_size, device.local_bytes / combiner.total_bytes()}));
    tile.columns = std::min({layout.inner, int64_t{32}, group});
    tile.lanes = round_down_to_power(group / tile.columns);
    if (layout.outer * layout.inner > 1) {
        tile.lanes = std::min(tile.lanes, round_up_to_power(ceil_div(pass.segment, rows_in_run)));
    }
    tile.batch = group / (tile.columns * tile.lanes);
    return tile;
}

/// Each segment adds up the totals of all before it, so there are far fewer of them than rows in
/// one.
Pass scan_pass(const Layout& layout, int32_t port) {
    const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(layout.count)));
    const int64_t rows = std::max(layout.segment_for(1024), round_up_to_power(2 * root));
    return {.layout = layout, .segment = std::min(rows, layout.count), .port = port};
}

/// `emit` is OpenCL C that defines the function of that name in scan.cl.
Enqueue plan_scan(const Stage& stage, Builder& builder, Pass pass, const std::string& name,
                  const std::string& emit) {
    const Dtype input = stage.input(pass.port).dtype;
    const Combiner combiner{Function::sum, input, sum_dtype(input)};
    ScanTile tile = scan_tile(pass.uncut(), combiner, builder.device());
    tile.width = std::min(tile.width, pass.layout.inner);
    tile.columns = std::min(tile.columns, pass.layout.inner);
    const auto scan = render(kernels::scan, {{"name", name},
                                             {"port", pass.port},
                                             {"from", pass.layout.coordinates()},
                                             {"run", rows_in_run},
                                             {"width", tile.width},
                                             {"columns", tile.columns},
                                             {"lanes", tile.lanes},
                                             {"batch", tile.batch}});
    const int64_t tile_columns = tile.columns * tile.width;
    KernelSource kernel{
        name,
        cat(combiner.definitions(), job_definitions(pass, tile_columns), emit, scan),
        {tile.batch * tile.lanes * tile.columns},
        {store_hook(0, pass.layout.view())}};
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        kernel.hooks.push_back(load_hook(port, pass.layout.view()));
    }
    const int64_t tiles = pass.jobs() * ceil_div(pass.layout.inner, tile_columns);
    Launch launch{builder.kernel(kernel),
                  ceil_div(tiles, tile.batch),
                  {tiles, pass.layout.count, pass.segment, pass.segments()}};
    if (pass.segments() == 1) {
        return in_turn({launch});
    }
    const Buffer totals = totals_buffer(builder, combiner, pass);
    pass.target = totals;
    launch.arguments.emplace_back(totals);
    return in_turn({plan_pass(builder, combiner, pass), launch});
}

/// A scan in several segments loads its input once for their totals and once for itself.
Anchor scan_anchor(const Stage& stage, Pass (*pass_of)(const Stage&)) {
    return {.reads = stage.input().count() != 0 && pass_of(stage).segments() > 1 ? 2.0 : 1.0};
}

ArrayType infer_cumsum(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (x.rank() == 0 && (stage.integer("axis") == 0 || stage.integer("axis") == -1)) {
        return {sum_dtype(x.dtype), {1}};
    }
    static_cast<void>(x.axis(stage.integer("axis")));
    return x.with(sum_dtype(x.dtype));
}

Pass cumsum_pass(const Stage& stage) {
    const size_t axis = stage.output().axis(stage.integer("axis"));
    Pass pass = scan_pass(Layout::of(stage.whole().output().shape, axis, axis + 1), 0);
    pass.whole = std::exchange(pass.layout, Layout::of(stage.output().shape, axis, axis + 1));
    return pass;
}

void split_cumsum(const Stage& stage, Piece& piece) {
    if (stage.input().rank() > 0) {
        const size_t axis = stage.input().axis(stage.integer("axis"));
        piece.output.set(axis, 0, stage.input().shape[axis]);
        piece.inputs[0] = piece.output;
    }
}

/// An axis too long for the memory is summed within blocks, each on top of the blocks before it.
void expand_cumsum(const Stage& stage, Subgraph& graph) {
    const ArrayType& result = stage.output();
    const size_t axis = result.axis(stage.integer("axis"));
    const Layout layout = Layout::of(result.shape, axis, axis + 1);
    const int64_t row_bytes = std::clamp<int64_t>(layout.inner, 1, 16) * size_of(result.dtype);
    const int64_t fitting = std::max<int64_t>(graph.device().memory_bytes / 4 / row_bytes, 64);
    if (result.count() == 0 || layout.count <= fitting) {
        return;
    }
    const int64_t block = std::min<int64_t>(round_down_to_power(fitting / 4), 65536);
    const int64_t blocks = ceil_div(layout.count, block);
    const auto add = [&](const char* operation, Array x, const Value& settings) {
        return graph.add(operation, {x}, settings);
    };
    const auto reshaped = [&](Array x, const Shape& shape) {
        return add("reshape", x, options({{"shape", shape}}));
    };
    Array x = reshaped(Subgraph::input(), {layout.outer, layout.count, layout.inner});
    x = add("pad", x, options({{"axis", 1}, {"after", blocks * block - layout.count}}));
    x = reshaped(x, {layout.outer, blocks, block, layout.inner});
    Array before = add("reduce", x, options({{"axis", 2}, {"keepdims", true}}));
    before = add("pad", add("cumsum", before, options({{"axis", 1}})),
                 options({{"axis", 1}, {"before", 1}}));
    before = add("slice", before, options({{"axis", 1}, {"stop", blocks}}));
    x = graph.add("map", {add("cumsum", x, options({{"axis", 2}})), before},
                  options({{"expr", "x + y"}}));
    x = reshaped(x, {layout.outer, blocks * block, layout.inner});
    graph.output(
        reshaped(add("slice", x, options({{"axis", 1}, {"stop", layout.count}})), result.shape));
}

Enqueue prepare_cumsum(const Stage& stage, Builder& builder) {
    const Pass pass = cumsum_pass(stage);
    return plan_scan(stage, builder, pass, "cumsum",
                     render(kernels::cumsum, {{"to", pass.layout.coordinates()}}));
}

ArrayType infer_select(const Stage& stage) {
    const ArrayType& x = stage.input(0);
    const ArrayType& mask = stage.input(1);
    const auto agree = [](int64_t a, int64_t b) { return a == b || a == unknown || b == unknown; };
    if (!std::ranges::equal(x.shape, mask.shape, agree)) {
        throw invalid("the mask's shape ", shape_text(mask.shape), " differs from the array's, ",
                      shape_text(x.shape), "; compute the mask from the array, or reshape it")
            .at("in");
    }
    ArrayType result(x.dtype, {x.count() == 0 ? 0 : unknown});
    result.bound = most_elements(x);
    return result;
}

Pass select_pass(const Stage& stage) { return scan_pass({1, stage.input().count(), 1}, 1); }

/// Flat inputs split into runs, whose results the host joins.
void expand_select(const Stage& stage, Subgraph& graph) {
    if (stage.input().rank() != 1 && stage.input().count() != 0) {
        const auto flat = [&](int32_t port) {
            return graph.add("reshape", {Subgraph::input(port)}, options({{"shape", -1}}));
        };
        graph.output(graph.add("select", {flat(0), flat(1)}));
    }
}

Enqueue prepare_select(const Stage& stage, Builder& builder) {
    return plan_scan(stage, builder, select_pass(stage), "compact", std::string(kernels::select));
}

} // namespace

void add_scans(Plugin& plugin) {
    plugin
        .operation("cumsum", "Gives the running sums along an axis, as numpy.cumsum. Integers and "
                             "bools sum in 64 bits.")
        .input("x")
        .option<int64_t>("axis", -1, "Axis to sum along")
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_cumsum)
        .expand(expand_cumsum)
        .split(split_cumsum)
        .prepare(prepare_cumsum)
        .anchor([](const Stage& stage, const Device&) { return scan_anchor(stage, cumsum_pass); });

    plugin
        .operation("select", "Keeps the elements where the mask is true, in row-major order, as "
                             "x[mask]. The result is 1-D, and its length is unknown until the run.")
        .input("x", all_types, "Array to pick from")
        .input("mask", only(Dtype::boolean), "Bools in the shape of x")
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_select)
        .expand(expand_select)
        .split([](const Stage&, Piece& piece) { piece.inputs.assign(2, piece.output); })
        .prepare(prepare_select)
        .anchor([](const Stage& stage, const Device&) { return scan_anchor(stage, select_pass); });
}

} // namespace clweave::arrays
