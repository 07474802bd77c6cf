// Products of 8-bit samples on Hopper's integer tensor cores; see bytes_layout.cl.
#include "hopper.hpp"
#include "kernels.hpp"
#include "methods.hpp"

namespace clweave::matmul {
namespace {

constexpr int64_t bytes_group = 256;
constexpr int64_t piece_lines = 128; // real ones
constexpr int64_t piece_bytes = piece_lines * line_bytes;
constexpr int64_t bytes_stages = 3;
constexpr int32_t bytes_resident = 2;

int64_t tiles_of(const Product& p, const Operand& operand) {
    return ceil_div(operand.lines * p.parts(), piece_lines);
}

int64_t steps_of(const Product& p) { return ceil_div(p.k, line_bytes); }

std::array<int64_t, 2> packed_bytes(const Product& p) {
    const auto bytes = [&](const Operand& operand) {
        return operand.matrices() * tiles_of(p, operand) * steps_of(p) * piece_bytes;
    };
    return {bytes(p.a), p.is_gram ? 0 : bytes(p.b)};
}

/// Few enough steps in each that 32 bits hold every sum, and as many as fill the device.
Slices byte_slices(const Product& p, const Device& device, int64_t tiles) {
    constexpr int64_t shortest = 16;
    const auto largest = [](const Operand& operand) { return operand.bytes.is_signed ? 128 : 255; };
    const int64_t longest = INT32_MAX / (int64_t{largest(p.a)} * largest(p.b) * line_bytes);
    const int64_t wanted =
        std::min(bytes_resident * device.compute_units / tiles, steps_of(p) / shortest);
    const int64_t length = ceil_div(steps_of(p), std::max(wanted, ceil_div(steps_of(p), longest)));
    return {ceil_div(steps_of(p), length), length};
}

KernelSource bytes_kernel(const Product& p, std::string name, const std::string& body) {
    constexpr int64_t sums = 64;
    const auto wgmma =
        render(kernels::bytes_wgmma, {{"type_a", p.a.bytes.is_signed ? "s8" : "u8"},
                                      {"type_b", p.b.bytes.is_signed ? "s8" : "u8"},
                                      {"sum_operands", asm_operands(0, sums)},
                                      {"sum_bindings", sum_bindings(sums, 'r')},
                                      {"descriptor_operands", asm_operands(sums, 2)}});
    const auto ring = render(kernels::tensor_ring, {{"stages", bytes_stages}});
    return retargeted({std::move(name), cat(kernels::hopper, ring, wgmma, body), {bytes_group}});
}

Pass packing_pass(const Product& p, Buffer packed_a, Buffer packed_b) {
    const auto jobs = [&](const Operand& operand) {
        return operand.matrices() * ceil_div(operand.lines, 32) * ceil_div(p.k, 512);
    };
    const auto pack =
        render(kernels::bytes_pack, {{"per_step_a", static_cast<float>(1 / p.a.bytes.step)},
                                     {"per_step_b", static_cast<float>(1 / p.b.bytes.step)},
                                     {"one_operand", p.is_gram}});
    return {.kernel = {"matmul_pack_bytes",
                       cat(kernels::hopper, kernels::bytes_layout, pack),
                       {bytes_group}},
            .groups = jobs(p.a) + (p.is_gram ? 0 : jobs(p.b)),
            .arguments = {packed_a, packed_b, jobs(p.a)},
            .run_a = p.a.along_k ? p.strip() : 1,
            .run_b = p.b.along_k ? p.strip() : 1};
}

/// Exact sums have the same bits in any order, so a part of a product is planned by itself.
Enqueue build_bytes(Builder& builder, Product p) {
    const int64_t down = tiles_of(p, p.a);
    const int64_t tiles =
        p.batches() * (p.is_gram ? down * (down + 1) / 2 : down * tiles_of(p, p.b));
    const Slices slices = byte_slices(p, builder.device(), tiles);
    const bool sliced = slices.count > 1;
    const auto total = render(kernels::bytes_total,
                              {{"step", static_cast<float>(p.a.bytes.step * p.b.bytes.step)}});
    const auto multiply =
        render(kernels::bytes_multiply, {{"triangle", p.is_gram},
                                         {"sliced", sliced},
                                         {"conjugate_a", std::exchange(p.a.conjugate, false)},
                                         {"conjugate_b", std::exchange(p.b.conjugate, false)}});
    const auto [bytes_a, bytes_b] = packed_bytes(p);
    const Buffer packed_a = builder.scratch(Dtype::int32, bytes_a / 4);
    const Buffer packed_b = p.is_gram ? packed_a : builder.scratch(Dtype::int32, bytes_b / 4);
    Pass product{.kernel =
                     bytes_kernel(p, "matmul_bytes", cat(kernels::bytes_layout, total, multiply)),
                 .groups = tiles * slices.count,
                 .arguments = {packed_a, packed_b, slices.count, slices.length},
                 .run_out = sliced ? 0 : 1};
    product.kernel.resident_groups = bytes_resident;
    if (!sliced) {
        return build_passes(builder, p, {1, p.k}, {packing_pass(p, packed_a, packed_b), product});
    }
    const int64_t count = element_count(p.result);
    const Buffer totals = builder.scratch(Dtype::int64, count * p.parts());
    product.arguments.insert(product.arguments.begin(), totals);
    builder.note("sums k in ", slices.count, " slices, and those in 64 bits");
    const Enqueue passes = build_passes(
        builder, p, {1, p.k},
        {packing_pass(p, packed_a, packed_b),
         product,
         {.kernel = {"matmul_round_totals", cat(total, kernels::bytes_round), {bytes_group}},
          .groups = ceil_div(count, bytes_group),
          .arguments = {totals, count},
          .run_out = 1}});
    return [passes, totals](Queue& queue) {
        queue.zero(totals);
        passes(queue);
    };
}

} // namespace

Method bytes_method(const Product& p, const Device& device) {
    // A short sum is exact in float32 too, and a thin product reads its bytes only once.
    if (device.nvidia_capability != 90 || p.a.bytes.step == 0 || p.b.bytes.step == 0 ||
        is_double(p.dtype) || p.k <= line_bytes || std::min(p.m(), p.n()) <= 8 ||
        device.max_group_size < bytes_group ||
        device.local_bytes < (2 * bytes_stages + 1) * piece_bytes) {
        return {};
    }
    Variant variant{
        cat("tensor cores, exact sums of 8-bit integers", p.is_gram ? ", one triangle" : ""), 1, 1,
        build_bytes, packed_bytes};
    variant.works = [p, &device] {
        const auto byte = [](const Operand& x) { return x.bytes.is_signed ? "char" : "uchar"; };
        const auto body =
            render(kernels::bytes_probe, {{"byte_a", byte(p.a)}, {"byte_b", byte(p.b)}});
        return passes_probe(device, Dtype::float32, bytes_kernel(p, "matmul_probe", body));
    };
    return {"bytes", {variant}};
}

} // namespace clweave::matmul
