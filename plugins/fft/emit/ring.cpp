#include "emit/ring.hpp"

#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {

using namespace clweave;

bool has_ring_ptx(const Device& device, Dtype real) {
    return device.nvidia_capability >= 80 &&
           probe(device, {"probe",
                          ring_code(real, true) + render(kernels::ring_probe, {{"real", real}}),
                          {1},
                          {},
                          0,
                          ring_patches(true, true)});
}

std::string ring_code(Dtype real, bool ptx) {
    return render(kernels::ring, {{"ptx", ptx},
                                  {"real", real},
                                  {"ptx_type", is_double(real) ? "f64" : "f32"},
                                  {"register", is_double(real) ? "d" : "f"}});
}

std::vector<std::string> ring_patches(bool ptx, bool loads_too) {
    if (!ptx) {
        return {};
    }
    std::vector<std::string> patches{"st.global.v2", "st.global.cs.v2"};
    if (loads_too) {
        patches.insert(patches.end(), {"ld.global.nc.v2", "ld.global.cs.v2"});
    }
    return patches;
}

} // namespace fft
