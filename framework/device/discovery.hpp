// Finding OpenCL devices, and choosing among them.
#pragma once

#include "device/opencl.hpp"

#include <vector>

namespace clweave {

/// Whether new kernels are tried before use; see run/self_check.hpp. `afresh` trusts no verdict of
/// an earlier process.
enum class SelfCheck { off, once, afresh };

struct DeviceInfo {
    cl_device_id id = nullptr;
    size_t index = 0; ///< in the list of all devices
    std::string name;
    std::string platform;
    std::string driver;
    std::string language;
    bool shares_host_memory = false;
    bool exact_division = false;  ///< can round float32 quotients and roots correctly
    bool wide_indices = false;    ///< always index with 64 bits
    bool local_is_capped = false; ///< by the user, so never to be raised
    int64_t lanes = 0;            ///< chunks in flight; 0 leaves it to the runtime
    int64_t forced_chunks = 0;    ///< see CutOptions
    clw_device limits{};          ///< all but `name`

    double unit_speed = 1;   ///< a guess at one compute unit's multiply-adds in a microsecond
    std::string passed_over; ///< if not empty, why a job takes it only when asked by number
    bool is_reserve = false; ///< only for jobs that need float64, which the chosen devices lack
    bool is_intel_gpu = false;
    bool is_tested = false; ///< the tests of docs/drivers.md have run on its driver
    SelfCheck self_check = SelfCheck::off;

    [[nodiscard]] bool is_pocl() const { return platform == "Portable Computing Language"; }
    [[nodiscard]] bool is_gpu() const { return limits.kind == CLW_DEVICE_GPU; }

    /// What compiled programs and tunings depend on.
    [[nodiscard]] std::string identity() const { return cat(platform, '\n', name, '\n', driver); }
};

/// "NAME has no compiler", or "" for a device that can run clweave's kernels.
std::string why_unusable(cl_device_id id);

/// Every usable device of every platform, GPUs first, under CLWEAVE_DEVICE_LIMITS.
/// Where there is none, the error says what to install.
std::vector<DeviceInfo> discover_devices();

/// `choice` is "all", "gpu", "cpu", indices such as "0,2", or "" for every GPU, else the CPU.
std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& all, std::string_view choice);

/// The chosen devices. With no choice the fastest comes first, and if none has float64, reserves
/// that have it follow.
std::vector<DeviceInfo> devices_for_jobs(std::string_view choice);

/// With at most `memory_cap` bytes, unless that is 0.
DeviceInfo capped(DeviceInfo device, int64_t memory_cap);

/// Lowers a device's limits as in "kind=gpu,group=256,local=48KiB,float64=0,shared=0,index=64".
void restrict_device(DeviceInfo& device, std::string_view settings);

} // namespace clweave
