#include "hopper.hpp"

#include "kernels.hpp"

namespace clweave::matmul {

int64_t longest_split_slice(const Product& p, const Device& device) {
    return has_modest_result(p, device) ? std::clamp<int64_t>(p.k / 8, 2048, 8192) : 8192;
}

double portable_clocks(const Product& p, const Device& device) {
    const double rate = (is_double(p.dtype) ? 64 : 128) * 0.55;
    return static_cast<double>(element_count(p.result)) * static_cast<double>(p.k) *
           static_cast<double>(p.parts() * p.parts()) /
           (rate * static_cast<double>(device.compute_units));
}

std::string asm_operands(int64_t first, int64_t count) {
    std::vector<std::string> operands;
    for (int64_t e = first; e < first + count; ++e) {
        operands.push_back(cat('%', e));
    }
    return join(operands);
}

std::string sum_bindings(int64_t count, char constraint) {
    std::vector<std::string> bindings;
    for (int64_t e = 0; e < count; ++e) {
        bindings.push_back(cat("\"+", constraint, "\"(d[", e, "])"));
    }
    return join(bindings);
}

KernelSource retargeted(KernelSource kernel) {
    kernel.patches = {"//SM90A ", "", ".target sm_90", ".target sm_90a"};
    return kernel;
}

bool passes_probe(const Device& device, Dtype dtype, KernelSource kernel) {
    kernel.source.insert(0, render(kernels::tensor_probe_prelude,
                                   {{"real", real_of(dtype)}, {"strip", vector_type(dtype, 16)}}));
    return probe(device, kernel);
}

} // namespace clweave::matmul
