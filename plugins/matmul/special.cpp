#include "special.hpp"

#include "chunks.hpp"

namespace clweave::matmul {
namespace {

Bytes bytes_of(const Levels& levels) {
    // The product of two steps must be a normal float32.
    if (levels.step < 0x1p-40 || levels.step > 0x1p40) {
        return {};
    }
    const double low = levels.low / levels.step;
    const double high = levels.high / levels.step;
    const bool is_signed = low >= INT8_MIN && high <= INT8_MAX;
    return is_signed || (low >= 0 && high <= UINT8_MAX) ? Bytes{levels.step, is_signed} : Bytes{};
}

bool suits(const Method& method, const Product& least, const Device& device) {
    return !method.variants.empty() && has_room_for(least, method.variants[0], device);
}

} // namespace

bool expand_special(const Stage& stage, Subgraph& graph) {
    const Device& device = graph.device();
    if (device.nvidia_capability == 0 || stage.has("unpacked")) {
        return false;
    }
    Product p = product_of(stage);
    p.a.bytes = bytes_of(stage.levels(0));
    p.b.bytes = bytes_of(stage.levels(1));
    if (suits(bytes_method(p, device), small_block(p, device), device)) {
        expand_into("matmul_bytes", stage, graph,
                    options({{"step_a", p.a.bytes.step},
                             {"step_b", p.b.bytes.step},
                             {"signed_a", p.a.bytes.is_signed},
                             {"signed_b", p.b.bytes.is_signed}}));
        return true;
    }
    p.keeps_matrices_whole = true;
    if (suits(gram_method(p, device), one_matrix(p), device)) {
        expand_into("matmul_gram", stage, graph);
        return true;
    }
    return false;
}

} // namespace clweave::matmul
