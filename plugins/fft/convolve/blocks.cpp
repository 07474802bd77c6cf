// Convolution by overlap-save. The host fuses its stages into one kernel where a block has one axis
// and fits on chip.
#include "convolve/overlap.hpp"

#include "plan/tile.hpp"

#include <map>
#include <numeric>

namespace fft {
namespace {

constexpr int64_t few_lines = 8;

// The work of a block. One too long for the chip takes further passes, and one too long for the
// device, beside the filter, goes through the host several times.
double block_cost(int64_t length, Dtype dtype, const Device& device) {
    Transform block{{is_complex(dtype) ? Kind::complex : Kind::from_real, length}};
    block.real = real_of(dtype);
    const double on_chip = length * size_of(dtype) > 16 << 10 ? 1.25 : 1;
    const double off_chip = length > 1 << 18 ? 3.6 : 3; // whether it outgrows the caches too
    const double on_device = plan_row(block, device, 0) ? on_chip : off_chip;
    const double passes = holds_line(device, block, 1) ? on_device : 30;
    return static_cast<double>(length) * passes * (std::log2(length) + 10);
}

// Each block yields length - taps + 1 of a line's outputs. Lines of any length get the blocks of an
// endless one, and so its programs, unless shorter blocks save much work.
int64_t block_length(int64_t lines, int64_t outputs, int64_t taps, Dtype dtype,
                     const Device& device) {
    constexpr int64_t longest_in_taps = 64;
    constexpr int64_t few_points = 1 << 19;
    std::map<int64_t, double> endless; // for each length, the cost of an output
    std::map<int64_t, double> actual;  // and of the line
    for (int64_t length = power_above(taps); length / longest_in_taps < taps; length *= 2) {
        const double cost = block_cost(length, dtype, device);
        endless[length] = cost / static_cast<double>(length - taps + 1);
        actual[length] = cost * static_cast<double>(ceil_div(outputs, length - taps + 1));
    }
    const auto cheapest = [](const auto& costs) {
        return *std::ranges::min_element(costs, {}, [](const auto& entry) { return entry.second; });
    };
    const int64_t usual = cheapest(endless).first;
    const auto [fitted, least] = cheapest(actual);
    return usual <= few_points / lines || least > 0.85 * actual[usual] ? usual : fitted;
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
          axes_(convolved_axes(overlaps_)), cuts_taps_(!streamed && has_long_taps()) {
        for (const int64_t axis : axes_) {
            const Overlap& own = overlaps_[axis];
            const auto [outputs, taps] =
                cuts_taps_ ? std::pair(own.taps, own.count) : std::pair(own.count, own.taps);
            sizes_.push_back(
                streamed ? streamed_block_length(taps)
                         : block_length(lines(own), outputs, taps, job.dtype, graph.device()));
        }
    }

    Array result() {
        return reshaped(graph_, cuts_taps_ ? by_parts_of_taps() : by_blocks_of_results(),
                        shape_of(job_.overlaps, &Overlap::count));
    }

  private:
    [[nodiscard]] int64_t lines(const Overlap& along) const {
        return element_count(shape_of(overlaps_, &Overlap::count)) / along.count;
    }

    // As in the correlation of two recordings at a few lags. Many lines of taps that fit on chip
    // are faster whole, in one kernel.
    [[nodiscard]] bool has_long_taps() const {
        const Overlap& own = overlaps_[axes_[0]];
        return axes_.size() == 1 && own.taps / 4 >= own.count &&
               own.taps > (lines(own) <= few_lines ? 2048 : 16384);
    }

    [[nodiscard]] double scale() const { return 1 / static_cast<double>(element_count(sizes_)); }

    Array by_blocks_of_results() {
        const Array filter = forward(cut(taps(job_.correlates), sizes_, Shape(axes_.size(), 1),
                                         sizes_, Shape(axes_.size()), job_.correlates),
                                     scale());
        Shape blocks;
        Shape hops;
        for (size_t k = 0; k < axes_.size(); ++k) {
            blocks.push_back(ceil_div(overlaps_[axes_[k]].count, hop(k)));
            hops.push_back(hop(k));
        }
        return joined(backward(graph_.add("map", {forward(signal_blocks(blocks, hops), 1), filter},
                                          options({{"expr", "x * y"}}))));
    }

    // Correlates each part of the taps with the samples that it meets, and adds up their spectra.
    // The transforms' length then follows from the count of results, and not from that of the taps.
    Array by_parts_of_taps() {
        const int64_t axis = axes_[0];
        const Overlap& own = overlaps_[axis];
        const Shape part{sizes_[0] - own.count + 1};
        // Over more parts than this, the sum joins their kernel. Empty ones get a few lines there.
        constexpr int64_t fewest_parts = 65;
        const Shape parts{
            std::max(ceil_div(own.taps, part[0]), lines(own) <= few_lines ? fewest_parts : 1)};
        const Array pieces = cut(taps(!job_.correlates), part, parts, part, {0}, !job_.correlates);
        const Array filters =
            forward(resized(graph_, pieces, overlaps_.size(), sizes_[0]), scale());
        Array x = graph_.add("map", {forward(signal_blocks(parts, part), 1), filters},
                             options({{"expr", "x * conj(y)"}}));
        x = graph_.add("reduce", {x}, options({{"axis", axis}, {"keepdims", true}}));
        x = resized(graph_, backward(x), overlaps_.size(), own.count);
        Shape order(overlaps_.size());
        std::iota(order.begin(), order.end(), 0);
        order.insert(order.begin() + axis, std::ssize(overlaps_));
        return graph_.add("transpose", {x}, options({{"axes", order}}));
    }

    [[nodiscard]] int64_t hop(size_t k) const { return sizes_[k] - overlaps_[axes_[k]].taps + 1; }

    Array cut(Array x, const Shape& sizes, const Shape& blocks, const Shape& hops,
              const Shape& before, bool reversed) {
        return graph_.add("convolve_cut", {x},
                          options({{"axes", axes_},
                                   {"sizes", sizes},
                                   {"blocks", blocks},
                                   {"hops", hops},
                                   {"before", before},
                                   {"reversed", reversed}}));
    }

    Array taps(bool conjugated) {
        const Array x = reshaped(graph_, job_.taps, shape_of(overlaps_, &Overlap::taps));
        return conjugated && is_complex(graph_.type(x).dtype)
                   ? graph_.add("map", {x}, options({{"expr", "conj(x)"}}))
                   : x;
    }

    Array signal_blocks(const Shape& blocks, const Shape& hops) {
        Shape before;
        for (const int64_t axis : axes_) {
            before.push_back(overlaps_[axis].history());
        }
        const Array signal = reshaped(graph_, job_.signal, shape_of(overlaps_, &Overlap::length));
        return cut(signal, sizes_, blocks, hops, before, false);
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
    bool cuts_taps_;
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
        // The mark makes the host's arithmetic take the count as an argument, even a power of two.
        body += cat("// Blocks: clw_length(", stage.output().shape[axis], ")\n");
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
