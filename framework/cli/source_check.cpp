#include "cli/source_check.hpp"

#include <clweave/sdk/io.hpp>

namespace clweave {
namespace {

using Bytes = std::vector<std::byte>;

// One pass over a source, whose regions land between margins filled with a pattern.
class GuardedSource {
  public:
    GuardedSource(const Graph& graph, const Node& node)
        : call_(graph, node), source_(complete(node.extension<clw_source>(CLW_EXTENSION_SOURCE))),
          element_(size_of(graph.arrays[node.outputs[0]].dtype)) {
        void* opened = nullptr;
        call_.check(source_.open(call_.stage(), &opened, &access));
        state_ = {opened, [close = source_.close](void* state) {
                      if (close != nullptr) {
                          close(state);
                      }
                  }};
    }

    Bytes read(const Region& region, std::byte fill, int64_t margin) {
        Bytes memory(static_cast<size_t>(region.count() * element_ + 2 * margin), fill);
        const clw_region c = to_c(region);
        int64_t rows = region.shape.empty() ? 1 : region.shape[0];
        call_.check(source_.read_region(state_.get(), &c, memory.data() + margin, &rows));
        const auto first = memory.begin() + margin;
        const auto last = memory.end() - margin;
        if (std::count(memory.begin(), first, fill) + std::count(last, memory.end(), fill) !=
            2 * margin) {
            throw failure("wrote outside the region ", shape_text(region.shape), " at ",
                          shape_text(region.start));
        }
        return {first, last};
    }

    int32_t access = CLW_ACCESS_ANY;

  private:
    StageCall call_;
    clw_source source_;
    int64_t element_;
    std::shared_ptr<void> state_;
};

// Halves of the first axis in order; or, where any order will do, of each axis, the later first.
std::vector<Region> halves(const Shape& shape, int32_t access) {
    std::vector<Region> regions;
    const size_t axes = access == CLW_ACCESS_ANY ? shape.size() : access == CLW_ACCESS_ORDERED;
    for (size_t axis = 0; axis < std::min(axes, shape.size()); ++axis) {
        if (shape[axis] > 1) {
            regions.insert(regions.end(), 2, Region::whole(shape));
            regions.end()[-2].set(axis, 0, shape[axis] / 2);
            regions.back().set(axis, shape[axis] / 2, shape[axis]);
        }
    }
    if (access == CLW_ACCESS_ANY) {
        std::ranges::reverse(regions);
    }
    return regions;
}

} // namespace

void check_source(const Graph& graph, const Node& node) {
    const ArrayType& type = graph.arrays[node.outputs[0]];
    if (!type.known() || type.count() == 0) {
        return;
    }
    // Wide enough for a source that writes its whole array whatever it is asked for.
    const int64_t margin = ceil_div(type.bytes() + 1, 4096) * 4096;
    const int64_t element = size_of(type.dtype);
    const auto whole = [&](std::byte fill) {
        return GuardedSource(graph, node).read(Region::whole(type.shape), fill, margin);
    };
    const Bytes values = whole(std::byte{0xA5});
    const Bytes again = whole(std::byte{0x5A});
    if (values != again) {
        throw failure("left element ",
                      (std::ranges::mismatch(values, again).in1 - values.begin()) / element, " of ",
                      type, " unwritten, or gave another value the second time");
    }
    GuardedSource source(graph, node);
    for (const Region& region : halves(type.shape, source.access)) {
        const Bytes part = source.read(region, std::byte{0xA5}, margin);
        for_each_run(region, type.shape, [&](int64_t in_array, int64_t in_region, int64_t count) {
            if (std::memcmp(&values[in_array * element], &part[in_region * element],
                            count * element) != 0) {
                throw failure("the region ", shape_text(region.shape), " at ",
                              shape_text(region.start), " differs from that part of the whole");
            }
        });
    }
}

} // namespace clweave
