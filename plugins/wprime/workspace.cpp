#include "workspace.hpp"

#include "kernels.hpp"

#include <bit>

namespace clweave::wilson {

void Progress::begin_part(double share) {
    start_ += std::exchange(share_, share);
    expected_ = done_ = 0;
}

void Progress::advance(double seconds) {
    done_ += seconds;
    queue_.progress(start_ + share_ * (done_ < expected_ ? done_ / expected_ : 1));
}

Kernel Workspace::kernel(const std::string& name, Ring ring, int64_t group,
                         const std::function<std::string()>& text) {
    const std::pair key(name, ring);
    if (!kernels_.contains(key)) {
        const auto source = arithmetic_source(device, ring, group) + text();
        kernels_[key] = queue.build({name, source, {group}});
    }
    return kernels_[key];
}

int64_t group_size(const Device& device, int64_t on_cpu, int64_t on_gpu) {
    const int64_t most = std::min({device.kind == CLW_DEVICE_CPU ? on_cpu : on_gpu,
                                   device.max_group_size, device.local_bytes / 32});
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(most, 1))));
}

std::string arithmetic_source(const Device& device, Ring ring, int64_t group) {
    constexpr std::array rings{kernels::ring_wrapping, kernels::ring_narrow, kernels::ring_wide};
    return cat(
        render(kernels::words, {{"group", group}, {"is_cpu", device.kind == CLW_DEVICE_CPU}}),
        rings.at(static_cast<size_t>(ring)), kernels::ring);
}

} // namespace clweave::wilson
