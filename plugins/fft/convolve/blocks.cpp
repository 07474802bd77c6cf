// Convolution by overlap-save. The host fuses its stages into one kernel where a block has one axis
// and fits on chip.
#include "convolve/overlap.hpp"

#include "plan/tile.hpp"

namespace fft {
namespace {

// Each block yields length - taps + 1 outputs, and one too long for the chip takes further passes.
// One too long for the device, beside the filter, goes through the host several times.
int64_t block_length(int64_t outputs, int64_t taps, Dtype dtype, const Device& device) {
    int64_t best = 0;
    double least = INFINITY;
    const int64_t shortest = power_above(taps);
    const int64_t longest = power_above(outputs + taps - 1);
    for (int64_t length = shortest; length <= longest; length *= 2) {
        Transform block{{is_complex(dtype) ? Kind::complex : Kind::from_real, length}};
        block.real = real_of(dtype);
        const double on_chip = length * size_of(dtype) > 16 << 10 ? 1.25 : 1;
        const double on_device = plan_row(block, device, 0) ? on_chip : 3;
        const double passes = holds_line(device, block, 1) ? on_device : 30;
        // Among many blocks the last one's waste is left out, so that long signals agree.
        const double blocks = static_cast<double>(outputs) / static_cast<double>(length - taps + 1);
        const double cost = (blocks > 4 ? blocks : std::ceil(blocks)) *
                            static_cast<double>(length) * passes * (std::log2(length) + 10);
        if (cost < least) {
            least = cost;
            best = length;
        }
    }
    return best;
}

// A stream's blocks cannot depend on where it ends. Short ones keep the delay low.
int64_t streamed_block_length(int64_t taps) {
    constexpr int64_t longest_on_chip = 16384;
    return std::max(std::clamp<int64_t>(power_above(4 * taps), 64, longest_on_chip),
                    power_above(2 * taps));
}

class OverlapSave {
  public:
    OverlapSave(Subgraph& graph, const Filtering& job, bool streamed)
        : graph_(graph), job_(job), overlaps_(merged(job.overlaps)),
          axes_(convolved_axes(overlaps_)) {
        // A small job takes less time than building a program, so it gets a long signal's blocks.
        constexpr int64_t small_job = 1 << 16;
        const int64_t results = element_count(shape_of(overlaps_, &Overlap::count));
        for (const int64_t axis : axes_) {
            const Overlap& own = overlaps_[axis];
            const int64_t outputs = axes_.size() == 1 && own.taps < own.count
                                        ? std::max(own.count, small_job / (results / own.count))
                                        : own.count;
            sizes_.push_back(streamed ? streamed_block_length(own.taps)
                                      : block_length(outputs, own.taps, job.dtype, graph.device()));
        }
    }

    Array result() {
        const Array filter = forward(taps_block(), 1 / static_cast<double>(element_count(sizes_)));
        const Array spectra =
            graph_.add("map", {forward(signal_blocks(), 1), filter}, options({{"expr", "x * y"}}));
        return reshaped(graph_, joined(backward(spectra)),
                        shape_of(job_.overlaps, &Overlap::count));
    }

  private:
    [[nodiscard]] int64_t hop(size_t k) const { return sizes_[k] - overlaps_[axes_[k]].taps + 1; }

    Array cut(Array x, const Shape& blocks, const Shape& hops, const Shape& before, bool reversed) {
        return graph_.add("convolve_cut", {x},
                          options({{"axes", axes_},
                                   {"sizes", sizes_},
                                   {"blocks", blocks},
                                   {"hops", hops},
                                   {"before", before},
                                   {"reversed", reversed}}));
    }

    Array taps_block() {
        Array taps = reshaped(graph_, job_.taps, shape_of(overlaps_, &Overlap::taps));
        if (job_.correlates && is_complex(graph_.type(taps).dtype)) {
            taps = graph_.add("map", {taps}, options({{"expr", "conj(x)"}}));
        }
        return cut(taps, Shape(axes_.size(), 1), sizes_, Shape(axes_.size()), job_.correlates);
    }

    Array signal_blocks() {
        Shape blocks;
        Shape hops;
        Shape before;
        for (size_t k = 0; k < axes_.size(); ++k) {
            blocks.push_back(ceil_div(overlaps_[axes_[k]].count, hop(k)));
            hops.push_back(hop(k));
            before.push_back(overlaps_[axes_[k]].history());
        }
        const Array signal = reshaped(graph_, job_.signal, shape_of(overlaps_, &Overlap::length));
        return cut(signal, blocks, hops, before, false);
    }

    // The last of a block's axes is the one that may be real.
    Array transform(Array x, size_t k, bool inverse, double scale) {
        const bool is_real_axis = k + 1 == axes_.size() && !is_complex(job_.dtype);
        const Kind real_kind = inverse ? Kind::to_real : Kind::from_real;
        return graph_.add("fft_axis", {x},
                          axis_options(overlaps_.size() + k,
                                       {is_real_axis ? real_kind : Kind::complex, sizes_[k]},
                                       inverse, scale, real_of(job_.dtype)));
    }

    Array forward(Array x, double scale) {
        for (size_t k = axes_.size(); k-- > 0;) {
            x = transform(x, k, false, k == 0 ? scale : 1);
        }
        return x;
    }

    Array backward(Array x) {
        for (size_t k = 0; k < axes_.size(); ++k) {
            x = transform(x, k, true, 1);
        }
        return x;
    }

    // Drops the start of each block, where the taps wrapped around, and puts the rest end to end.
    Array joined(Array x) {
        Shape order;
        Shape shape = graph_.type(x).shape;
        size_t k = 0;
        for (int64_t axis = 0; axis < std::ssize(overlaps_); ++axis) {
            order.push_back(axis);
            if (overlaps_[axis].is_convolved()) {
                order.push_back(static_cast<int64_t>(overlaps_.size() + k));
                x = graph_.add(
                    "slice", {x},
                    options({{"axis", order.back()}, {"start", overlaps_[axis].taps - 1}}));
                shape[axis] *= hop(k++);
            }
        }
        shape.resize(overlaps_.size());
        x = reshaped(graph_, graph_.add("transpose", {x}, options({{"axes", order}})), shape);
        return graph_.add(
            "convolve_trim", {x},
            options({{"axes", axes_}, {"shape", shape_of(overlaps_, &Overlap::count)}}));
    }

    Subgraph& graph_;
    const Filtering& job_;
    Overlaps overlaps_;
    Shape axes_;
    Shape sizes_; ///< of a block, along each of the axes
};

// The options of `convolve_cut` for one axis.
struct Cutting {
    size_t axis;   ///< of the input, and of the result's blocks
    size_t inside; ///< the result's axis within a block
    int64_t hop;
    int64_t before;
};

std::vector<Cutting> cuttings_of(const Stage& stage) {
    std::vector<Cutting> cuttings;
    for (const int64_t axis : stage.integers("axes")) {
        const size_t k = cuttings.size();
        cuttings.push_back({static_cast<size_t>(axis), stage.input().rank() + k,
                            stage.integers("hops")[k], stage.integers("before")[k]});
    }
    return cuttings;
}

ArrayType infer_cut(const Stage& stage) {
    Shape shape = stage.input().shape;
    const Shape axes = stage.integers("axes");
    for (size_t k = 0; k < axes.size(); ++k) {
        shape[axes[k]] = stage.integers("blocks")[k];
        shape.push_back(stage.integers("sizes")[k]);
    }
    return {stage.input().dtype, shape};
}

Point cut_point(const Stage& stage, const Device& /*device*/) {
    auto from = coordinate_names(stage.input().rank());
    std::string body;
    std::vector<std::string> bounds;
    for (const auto& [axis, inside, hop, before] : cuttings_of(stage)) {
        body += cat("const clw_index length", axis, " = clw_length(", stage.input().shape[axis],
                    "), at", axis, " = i", axis, " * ", hop, " - clw_length(", before, ") + i",
                    inside, ";\n");
        bounds.push_back(cat("(clw_uindex)at", axis, " < (clw_uindex)length", axis));
        from[axis] =
            stage.flag("reversed") ? cat("length", axis, " - 1 - at", axis) : cat("at", axis);
    }
    return Point::gather(
        cat(body, "return ", join(bounds, " && "), " ? in0(", join(from), ") : (clw_out)(0);"));
}

void split_cut(const Stage& stage, Piece& piece) {
    const Region& blocks = piece.output;
    for (size_t axis = 0; axis < stage.input().rank(); ++axis) {
        piece.follow(0, axis, axis);
    }
    for (const auto& [axis, inside, hop, before] : cuttings_of(stage)) {
        const int64_t first = blocks.start[axis] * hop + blocks.start[inside] - before;
        const int64_t end = (blocks.end(axis) - 1) * hop + blocks.end(inside) - before;
        const int64_t n = stage.input().shape[axis];
        const bool reversed = stage.flag("reversed");
        piece.inputs[0].set(axis, reversed ? n - end : first, reversed ? n - first : end);
    }
}

Point trim_point(const Stage& stage, const Device& /*device*/) {
    const auto here = join(coordinate_names(stage.input().rank()));
    std::vector<std::string> bounds;
    for (const int64_t axis : stage.integers("axes")) {
        bounds.push_back(cat('i', axis, " < clw_length(", stage.output().shape[axis], ')'));
    }
    return Point::gather(cat("return in0(", here, ");"),
                         cat("if (", join(bounds, " && "), ") { put(", here, "); }"));
}

} // namespace

int64_t streamed_hop(int64_t taps) { return streamed_block_length(taps) - taps + 1; }

Array convolve_by_blocks(Subgraph& graph, const Filtering& job, bool streamed) {
    return OverlapSave(graph, job, streamed).result();
}

void add_convolution_blocks(Plugin& plugin) {
    plugin
        .operation("convolve_cut", "Cuts axes into overlapping blocks, with zeros past the ends. "
                                   "Each axis counts blocks, and a new last axis runs within them.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .required<Shape>("axes", "Counted from the front")
        .required<Shape>("sizes", "Of a block")
        .required<Shape>("blocks", "How many")
        .required<Shape>("hops", "From one block's start to the next")
        .required<Shape>("before", "Zeros at the start of the first block")
        .required<bool>("reversed", "Whether the axes are reversed first")
        .infer(infer_cut)
        .point(cut_point)
        .split(split_cut);
    plugin.operation("convolve_trim", "Drops the ends of axes.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .required<Shape>("axes", "Counted from the front")
        .required<Shape>("shape", "Of the result")
        .infer([](const Stage& stage) {
            return ArrayType(stage.input().dtype, stage.integers("shape"));
        })
        .point(trim_point)
        .split([](const Stage&, Piece& piece) { piece.inputs[0] = piece.output; });
}

} // namespace fft
