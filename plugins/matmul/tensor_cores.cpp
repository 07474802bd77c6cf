#include "tensor_cores.hpp"

#include "kernels.hpp"

namespace clweave::matmul {
namespace {

std::string layout_text(const Cores& cores) {
    return cat(kernels::hopper,
               render(kernels::tensor_layout, {{"entry", cores.entry()},
                                               {"float16", cores.entry() == Dtype::float16},
                                               {"float64", cores.entry() == Dtype::float64},
                                               {"split", cores.split()},
                                               {"rows", cores.tile(0)},
                                               {"columns", cores.tile(1)},
                                               {"in_place_a", cores.in_place(0)},
                                               {"in_place_b", cores.in_place(1)},
                                               {"lines_last_a", cores.lines_last(0)},
                                               {"lines_last_b", cores.lines_last(1)},
                                               {"first", cores.first()}}));
}

std::string arithmetic_text(const Cores& cores) {
    if (cores.arithmetic == Arithmetic::float64) {
        return cat(kernels::tensor_dmma);
    }
    const bool float16 = cores.arithmetic == Arithmetic::float16;
    const int64_t sums = cores.width / 2;
    std::vector<Hole> holes{{"width", cores.width},
                            {"sum_operands", asm_operands(0, sums)},
                            {"sum_bindings", sum_bindings(sums)}};
    if (!float16 && cores.lines_last(cores.first())) {
        holes.insert(holes.end(), {{"register_operands", asm_operands(sums, 4)},
                                   {"descriptor_operand", asm_operands(sums + 4, 1)}});
        return render(kernels::tensor_registers, holes);
    }
    const auto transposes = cat(", ", +cores.lines_last(0), ", ", +cores.lines_last(1));
    holes.insert(holes.end(),
                 {{"depth_and_types", float16 ? "k16.f32.f16.f16" : "k8.f32.tf32.tf32"},
                  {"descriptor_operands", asm_operands(sums, 2)},
                  {"add_operand", asm_operands(sums + 2, 1)},
                  {"transposes", float16 ? transposes : ""}});
    return render(kernels::tensor_wgmma, holes);
}

/// As `tensormap.replace` numbers them.
int element_type(const Cores& cores) {
    constexpr int float16 = 6;
    constexpr int float64 = 9;
    constexpr int tf32 = 11;
    return cores.entry() == Dtype::float16   ? float16
           : cores.entry() == Dtype::float64 ? float64
                                             : tf32;
}

KernelSource ring_kernel(const Cores& cores, std::string name, std::string_view body) {
    return retargeted(
        {std::move(name),
         cat(layout_text(cores), render(kernels::tensor_ring, {{"stages", cores.stages}}),
             render(kernels::tensor_map, {{"element_type", element_type(cores)}}),
             arithmetic_text(cores), kernels::tensor_places, body),
         {Cores::group}});
}

} // namespace

KernelSource packing_kernel(const Cores& cores) {
    const auto body =
        render(kernels::tensor_pack,
               {{"group_lines", pack_lines}, {"tf32", cores.arithmetic == Arithmetic::one_tf32}});
    return {"matmul_pack", layout_text(cores) + body, {Cores::group}};
}

KernelSource multiplying_kernel(const Cores& cores) {
    const auto store = render(kernels::tensor_store, {{"by_rows", cores.stores_by_rows()}});
    return ring_kernel(
        cores, "matmul_tensor",
        cat(kernels::tensor_tasks, kernels::tensor_turns, store, kernels::tensor_multiply));
}

KernelSource probing_kernel(const Cores& cores) {
    const int64_t bytes = cores.stage_bytes() + 2 * Cores::map_bytes;
    return ring_kernel(cores, "matmul_probe", render(kernels::tensor_probe, {{"bytes", bytes}}));
}

} // namespace clweave::matmul
