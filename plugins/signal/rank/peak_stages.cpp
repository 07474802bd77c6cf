// Each stage's kernel says what it computes. Where an answer may lie far away, an earlier stage
// makes a few notes on each block of the signal, and every chunk reads all the notes.
#include "peak_stages.hpp"

#include "kernels.hpp"

namespace clweave::ranks {
namespace {

Dtype wide_dtype(const Device& device) {
    return device.has_float64 != 0 ? Dtype::float64 : Dtype::float32;
}

/// An option as a kernel's `wide_t`.
Argument wide_option(const Stage& stage, const char* name, const Device& device) {
    return device.has_float64 != 0 ? Argument(stage.real(name))
                                   : Argument(static_cast<float>(stage.real(name)));
}

/// A kernel whose work-items share nothing, and which sees the ports in their own shapes.
class PeakKernel {
  public:
    PeakKernel(const Stage& stage, Builder& builder, const char* name, std::string_view text)
        : group_(plain_group(builder.device())) {
        std::vector hooks{store_hook(0, stage.output().shape)};
        for (size_t port = 0; port < stage.inputs.size() - stage.state_count(); ++port) {
            hooks.push_back(load_hook(static_cast<int32_t>(port), stage.input(port).shape));
        }
        const auto types = render(kernels::peak_values, {{"value", stage.input().dtype},
                                                         {"wide", wide_dtype(builder.device())}});
        kernel_ = builder.kernel({name, cat(types, text), {group_}, hooks});
    }

    void launch(Queue& queue, int64_t items, const std::vector<Argument>& arguments) const {
        queue.launch(kernel_, {ceil_div(items, group_)}, arguments);
    }

  private:
    int64_t group_;
    Kernel kernel_{};
};

int64_t block_of(const Stage& stage) { return stage.integer("block"); }

int64_t blocks_of(const Stage& stage) { return ceil_div(stage.input().shape[0], block_of(stage)); }

ArrayType infer_marks(const Stage& stage) { return {Dtype::boolean, stage.input().shape}; }

/// For notes on blocks, which need so many samples before a block.
void split_notes(const Stage& stage, Piece& piece, int64_t before) {
    for (size_t axis = 1; axis < stage.output().rank(); ++axis) {
        piece.output.set(axis, 0, stage.output().shape[axis]);
    }
    piece.inputs[0].set(0, piece.output.start[0] * block_of(stage) - before,
                        piece.output.end(0) * block_of(stage));
}

void round_to_blocks(const Stage& stage, Region& region) {
    const int64_t block = block_of(stage);
    region.set(0, region.start[0] / block * block, ceil_div(region.end(0), block) * block);
}

/// The first arguments of peak_changes.cl and peak_marks.cl, for the blocks from sample `start` on.
std::vector<Argument> block_arguments(int64_t blocks, int64_t block, int64_t start, int64_t given) {
    const int64_t origin = std::max<int64_t>(start - 1, 0);
    return {blocks, block, start, origin, origin + given};
}

Enqueue prepare_changes(const Stage& stage, Builder& builder) {
    const PeakKernel kernel(stage, builder, "peak_changes", kernels::peak_changes);
    return [kernel, blocks = stage.output().shape[0], block = block_of(stage),
            given = stage.input().count()](Queue& queue) {
        kernel.launch(queue, blocks,
                      block_arguments(blocks, block, queue.region().start[0] * block, given));
    };
}

Enqueue prepare_marks(const Stage& stage, Builder& builder) {
    const PeakKernel kernel(stage, builder, "peak_marks", kernels::peak_marks);
    const int64_t block = block_of(stage);
    const int64_t blocks = ceil_div(stage.output().count(), block);
    const std::vector<Argument> rest{stage.input(1).shape[0],
                                     wide_option(stage, "least", builder.device()),
                                     wide_option(stage, "most", builder.device())};
    return [=, given = stage.input().count()](Queue& queue) {
        auto arguments = block_arguments(blocks, block, queue.region().start[0], given);
        arguments.insert(arguments.end(), rest.begin(), rest.end());
        kernel.launch(queue, blocks, arguments);
    };
}

std::vector<ArrayType> ends_state(const Stage& stage) {
    return {ArrayType(stage.input().dtype, {1}), ArrayType(Dtype::int64, {2})};
}

Enqueue prepare_ends(const Stage& stage, Builder& builder) {
    const PeakKernel kernel(stage, builder, "peak_ends", kernels::peak_ends);
    const State last = builder.state(stage, ends_state(stage)[0], 0);
    const State counts = builder.state(stage, ends_state(stage)[1], 1);
    const int64_t count = stage.input().count();
    const Argument least = wide_option(stage, "least", builder.device());
    const Argument most = wide_option(stage, "most", builder.device());
    return [=](Queue& queue) {
        kernel.launch(queue, count,
                      {count, least, most, last.before, counts.before, last.after, counts.after});
    };
}

Enqueue prepare_distance(const Stage& stage, Builder& builder) {
    const int64_t count = stage.input().count();
    const int64_t distance = stage.integer("distance");
    const int64_t margin = stage.integer("margin");
    const int64_t length = stage.whole().input().count();
    const int32_t too_long = builder.failure_code(
        cat("the peaks rise or fall steadily for about ", margin, " samples, each nearer than ",
            "`distance` to the next, and must be decided together; give the job more --memory"));
    const PeakKernel leaders(stage, builder, "peak_leaders", kernels::peak_leaders);
    const PeakKernel spacing(stage, builder, "peak_spacing", kernels::peak_spacing);
    const PeakKernel verdicts(stage, builder, "peak_verdicts",
                              render(kernels::peak_verdicts, {{"failure", too_long}}));
    const Buffer marks = builder.input(1);
    const Buffer leads = builder.scratch(Dtype::uint8, count);
    const Buffer states = builder.scratch(Dtype::uint8, count);
    return [=](Queue& queue) {
        const Region region = queue.region();
        leaders.launch(queue, count, {count, distance, marks, leads, states});
        spacing.launch(queue, count, {count, distance, leads, states});
        verdicts.launch(queue, count,
                        {count, distance, region.start[0] > 0 ? margin : 0,
                         region.end(0) < length ? margin : 0, marks, leads, states});
    };
}

Enqueue prepare_slopes(const Stage& stage, Builder& builder) {
    const PeakKernel kernel(stage, builder, "peak_slopes", kernels::peak_slopes);
    const std::vector<Argument> arguments{stage.input().count(), block_of(stage),
                                          wide_option(stage, "depth", builder.device())};
    return
        [=, items = 2 * blocks_of(stage)](Queue& queue) { kernel.launch(queue, items, arguments); };
}

Enqueue prepare_prominence(const Stage& stage, Builder& builder) {
    const PeakKernel kernel(stage, builder, "peak_prominence", kernels::peak_prominence);
    const int64_t count = stage.input().count();
    const int64_t block = block_of(stage);
    const int64_t all_blocks = stage.input(2).shape[0];
    const Argument depth = wide_option(stage, "depth", builder.device());
    const int32_t wanted = stage.flag("wanted") ? 1 : 0;
    return [=](Queue& queue) {
        kernel.launch(queue, count,
                      {count, block, queue.region().start[0] / block, all_blocks, depth, wanted});
    };
}

Operation& add_peak_stage(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help).flags(CLW_OP_PRIVATE).input("x", ordered_types);
}

void add_marking_stages(Plugin& plugin) {
    add_peak_stage(plugin, "peak_changes", "Notes where each block first and last changes.")
        .required<int64_t>("block", "Samples in a block")
        .infer([](const Stage& stage) {
            return ArrayType(Dtype::int64, {blocks_of(stage), 2});
        })
        .split([](const Stage& stage, Piece& piece) { split_notes(stage, piece, 1); })
        .anchor()
        .prepare(prepare_changes);

    add_peak_stage(plugin, "peak_marks", "Marks the local maxima.")
        .input("changes", only(Dtype::int64))
        .required<int64_t>("block", "Samples in a block")
        .required<option::Number>("least", "Height")
        .required<option::Number>("most", "Height")
        .infer(infer_marks)
        .split([](const Stage& stage, Piece& piece) {
            round_to_blocks(stage, piece.output);
            piece.inputs[0].set(0, piece.output.start[0] - 1, piece.output.end(0));
        })
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1}; })
        .prepare(prepare_marks);

    add_peak_stage(plugin, "peak_ends", "Gives the local maximum that ends at each sample, or -1.")
        .required<option::Number>("least", "Height")
        .required<option::Number>("most", "Height")
        .infer([](const Stage& stage) { return stage.input().with(Dtype::int64); })
        .stream([](const Stage& stage) { return Streaming{.state = ends_state(stage)}; })
        .prepare(prepare_ends);
}

void add_thinning_stages(Plugin& plugin) {
    add_peak_stage(plugin, "peak_distance",
                   "Drops the marks that are near a higher one that stays.")
        .input("marks", only(Dtype::boolean))
        .required<int64_t>("distance", "The least between peaks")
        .required<int64_t>("margin", "Samples that a chunk needs on either side")
        .infer(infer_marks)
        .split([](const Stage& stage, Piece& piece) {
            piece.halo(0, stage.integer("margin"), stage.integer("margin"));
            piece.inputs[1] = piece.output;
        })
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1, .reads = 2}; })
        .prepare(prepare_distance);

    add_peak_stage(plugin, "peak_slopes", "Notes how far each block falls from either end.")
        .required<int64_t>("block", "Samples in a block")
        .required<option::Number>("depth", "The prominence to test for")
        .required<Dtype>("dtype", "Of the notes")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"), {blocks_of(stage), 2, 3});
        })
        .split([](const Stage& stage, Piece& piece) { split_notes(stage, piece, 0); })
        .anchor()
        .prepare(prepare_slopes);

    add_peak_stage(plugin, "peak_prominence", "Keeps the marks by their prominence.")
        .input("marks", only(Dtype::boolean))
        .input("slopes", real_types)
        .required<int64_t>("block", "Samples in a block")
        .required<option::Number>("depth", "The prominence to test for")
        .required<bool>("wanted", "Whether to keep the peaks that have it, or the others")
        .infer(infer_marks)
        .split([](const Stage& stage, Piece& piece) {
            round_to_blocks(stage, piece.output);
            piece.inputs[0] = piece.inputs[1] = piece.output;
        })
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 3, .reads = 4}; })
        .prepare(prepare_prominence);
}

} // namespace

void add_peak_stages(Plugin& plugin) {
    add_marking_stages(plugin);
    add_thinning_stages(plugin);
}

} // namespace clweave::ranks
