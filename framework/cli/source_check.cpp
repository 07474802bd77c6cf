#include "cli/source_check.hpp"

#include "store/source.hpp"

namespace clweave {
namespace {

using Bytes = std::vector<std::byte>;

// Reads a region between margins that are filled with a pattern.
Bytes guarded_read(OpenSource& source, const ArrayType& type, const Region& region,
                   std::byte fill) {
    // Wide enough for a source that writes its whole array whatever it is asked for.
    const int64_t margin = ceil_div(type.bytes() + 1, 4096) * 4096;
    Bytes memory(static_cast<size_t>(region.count() * size_of(type.dtype) + 2 * margin), fill);
    source.read(region, memory.data() + margin);
    const auto first = memory.begin() + margin;
    const auto last = memory.end() - margin;
    if (std::count(memory.begin(), first, fill) + std::count(last, memory.end(), fill) !=
        2 * margin) {
        throw failure("wrote outside the region ", shape_text(region.shape), " at ",
                      shape_text(region.start));
    }
    return {first, last};
}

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
    const int64_t element = size_of(type.dtype);
    const auto whole = [&](std::byte fill) {
        OpenSource source(graph, node);
        return guarded_read(source, type, Region::whole(type.shape), fill);
    };
    const Bytes values = whole(std::byte{0xA5});
    const Bytes again = whole(std::byte{0x5A});
    if (values != again) {
        throw failure("left element ",
                      (std::ranges::mismatch(values, again).in1 - values.begin()) / element, " of ",
                      type, " unwritten, or gave another value the second time");
    }
    OpenSource source(graph, node);
    for (const Region& region : halves(type.shape, source.access)) {
        const Bytes part = guarded_read(source, type, region, std::byte{0xA5});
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
