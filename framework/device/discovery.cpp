#include "device/discovery.hpp"

#include "core/system.hpp"
#include "device/platforms.hpp"

#include <clweave/sdk/byte_size.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include <CL/cl_ext.h>

namespace clweave {
namespace {

template <class T> T property(cl_device_id device, cl_device_info name) {
    return query_cl<T>(clGetDeviceInfo, device, name);
}

template <class T> int64_t amount(cl_device_id device, cl_device_info name) {
    return static_cast<int64_t>(property<T>(device, name));
}

bool mentions(cl_device_id device, cl_device_info name, std::string_view word) {
    return property<std::string>(device, name).find(word) != std::string::npos;
}

bool is_of_type(cl_device_id device, cl_device_type types) {
    return (property<cl_device_type>(device, CL_DEVICE_TYPE) & types) != 0;
}

clw_device read_limits(cl_device_id id) {
    const auto has = [&](const char* name) { return mentions(id, CL_DEVICE_EXTENSIONS, name); };
    const bool cpu = is_of_type(id, CL_DEVICE_TYPE_CPU);
    clw_device limits{};
    limits.struct_size = sizeof limits;
    limits.kind = cpu ? CLW_DEVICE_CPU : CLW_DEVICE_GPU;
    limits.has_float64 = has("cl_khr_fp64") ? 1 : 0;
    limits.simd_width = cpu ? 1 : 32;
    if (has("cl_nv_device_attribute_query")) {
        limits.nvidia_capability =
            static_cast<int32_t>(amount<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10 +
                                 amount<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    } else if (!cpu && has("cl_amd_device_attribute_query")) {
        limits.simd_width =
            std::max<int64_t>(amount<cl_uint>(id, CL_DEVICE_WAVEFRONT_WIDTH_AMD), 32);
    }
    limits.compute_units = amount<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    limits.vector_bytes =
        std::max<int64_t>(4 * amount<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 16);
    limits.max_group_size = amount<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    limits.local_bytes = amount<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
    limits.cache_bytes = amount<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    limits.memory_bytes = amount<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    // NVIDIA reports a quarter of the memory, and allocates any size that is free.
    limits.max_buffer_bytes = limits.nvidia_capability != 0
                                  ? limits.memory_bytes
                                  : amount<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return limits;
}

// A compute unit is a core to a CPU, a multiprocessor to NVIDIA, and one 8-wide unit to Intel.
double unit_speed_of(const DeviceInfo& device) {
    const int64_t lanes = !device.is_gpu() || device.is_intel_gpu ? 8
                          : device.limits.simd_width == 64        ? 64
                                                                  : 128;
    // Some drivers give no clock rate, or that of an idle chip.
    const int64_t mhz = amount<cl_uint>(device.id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    return static_cast<double>(lanes * (mhz < 500 ? 1500 : mhz));
}

// Equal for two platforms' views of the same hardware; empty where the driver does not say.
std::string address_of(cl_device_id id) {
    constexpr cl_device_info bus_info_khr = 0x410F;
    constexpr cl_device_info bus_nv = 0x4008;
    constexpr cl_device_info slot_nv = 0x4009;
    constexpr cl_device_info domain_nv = 0x400A;
    constexpr cl_device_info topology_amd = 0x4037;
    const auto has = [&](const char* name) { return mentions(id, CL_DEVICE_EXTENSIONS, name); };
    const auto text = [](int64_t domain, int64_t bus, int64_t slot) {
        return domain + bus + slot == 0 ? "" : cat(domain, ':', bus, ':', slot);
    };
    if (is_of_type(id, CL_DEVICE_TYPE_CPU)) {
        return "host";
    }
    if (has("cl_khr_pci_bus_info")) {
        const auto words = property<std::array<cl_uint, 4>>(id, bus_info_khr);
        return text(words[0], words[1], words[2]);
    }
    if (has("cl_nv_device_attribute_query")) {
        return text(amount<cl_uint>(id, domain_nv), amount<cl_uint>(id, bus_nv),
                    amount<cl_uint>(id, slot_nv) >> 3);
    }
    if (has("cl_amd_device_attribute_query")) {
        const auto bytes = property<std::array<cl_uchar, 24>>(id, topology_amd);
        return text(0, bytes[21], bytes[22]);
    }
    return "";
}

// Those of docs/drivers.md. PoCL's version also names the processor that it compiles for.
bool has_tested_driver(const DeviceInfo& device) {
    if (device.is_pocl()) {
        return (device.driver.starts_with("3.1") || device.driver.starts_with("7.1")) &&
               mentions(device.id, CL_DEVICE_VERSION, "x86_64");
    }
    if (device.platform.starts_with("Intel")) {
        return !device.is_gpu() && device.driver.starts_with("2026.22.");
    }
    return device.platform.starts_with("NVIDIA") || device.platform == "Oclgrind";
}

SelfCheck self_check_of(const DeviceInfo& device) {
    const auto choice = environment("CLWEAVE_SELF_CHECK");
    if (!choice.empty() && choice != "0" && choice != "1") {
        throw invalid("CLWEAVE_SELF_CHECK is '", choice, "'; set it to 0 or 1, or unset it");
    }
    return choice == "1" || (choice.empty() && !device.is_tested) ? SelfCheck::once
                                                                  : SelfCheck::off;
}

DeviceInfo describe(cl_platform_id platform, cl_device_id id) {
    DeviceInfo device;
    device.id = id;
    device.name = trim(property<std::string>(id, CL_DEVICE_NAME));
    device.platform = platform_name(platform);
    device.driver =
        cat(property<std::string>(id, CL_DRIVER_VERSION), " (",
            query_cl<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), ')');
    device.language = trim(property<std::string>(id, CL_DEVICE_OPENCL_C_VERSION));
    device.shares_host_memory = property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
    device.exact_division = (property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                             CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    device.limits = read_limits(id);
    constexpr int64_t intel = 0x8086;
    device.is_intel_gpu = device.is_gpu() && amount<cl_uint>(id, CL_DEVICE_VENDOR_ID) == intel;
    device.unit_speed = unit_speed_of(device);
    device.is_tested = has_tested_driver(device);
    device.self_check = self_check_of(device);
    if (!is_of_type(id, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) {
        device.passed_over = "it is neither a CPU nor a GPU";
    }
    return device;
}

// The platform that keeps a piece of hardware is a tested one, else the maker's own before Mesa's.
// One platform's devices are distinct even at one address, as the parts of a divided GPU are.
void pass_over_repeats(std::vector<DeviceInfo>& devices) {
    std::vector<std::pair<DeviceInfo*, std::string>> ranked;
    for (DeviceInfo& device : devices) {
        ranked.emplace_back(&device, device.passed_over.empty() ? address_of(device.id) : "");
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
        return std::pair(!entry.first->is_tested, entry.first->platform == "rusticl");
    });
    const auto platform_of = [](const DeviceInfo* device) {
        return property<cl_platform_id>(device->id, CL_DEVICE_PLATFORM);
    };
    std::map<std::string, const DeviceInfo*> keepers;
    for (const auto& [device, address] : ranked) {
        const DeviceInfo* keeper = keepers.emplace(address, device).first->second;
        if (!address.empty() && platform_of(keeper) != platform_of(device)) {
            device->passed_over = cat("it is the same hardware as device ", keeper->index);
        }
    }
}

Error lack_of_devices(const std::vector<cl_platform_id>& platforms) {
    std::string reasons;
    for (const IcdFile& file : icd_files()) {
        reasons += file.problem.empty() ? "" : cat("\n  ", file.path, ": ", file.problem);
    }
    const bool is_broken = !reasons.empty();
    for (cl_platform_id platform : platforms) {
        for (cl_device_id id : devices_of(platform)) {
            reasons += cat("\n  ", why_unusable(id));
        }
    }
    return failure(!platforms.empty() ? "no OpenCL platform has a usable device"
                   : is_broken        ? "no OpenCL platform loads"
                                      : "no OpenCL platform is installed",
                   "; install your GPU's OpenCL driver, or PoCL to run on the CPU "
                   "(apt install pocl-opencl-icd)",
                   reasons);
}

std::string device_list(const std::vector<DeviceInfo>& devices) {
    std::vector<std::string> names;
    for (const auto& device : devices) {
        names.push_back(cat(device.index, " (", device.name, ')'));
    }
    return join(names);
}

} // namespace

std::string why_unusable(cl_device_id id) {
    const std::string language(trim(property<std::string>(id, CL_DEVICE_OPENCL_C_VERSION)));
    const auto reason =
        property<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0            ? "is not available"
        : property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0 ? "has no compiler"
        : language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")
            ? cat("has ", language, ", and clweave needs 1.2")
            : "";
    return reason.empty() ? "" : cat(trim(property<std::string>(id, CL_DEVICE_NAME)), ' ', reason);
}

std::vector<DeviceInfo> discover_devices() {
    static std::mutex mutex; // Some drivers crash when two threads initialise them.
    const std::lock_guard lock(mutex);
    std::vector<DeviceInfo> devices;
    const auto platforms = all_platforms();
    for (cl_platform_id platform : platforms) {
        for (cl_device_id id : devices_of(platform)) {
            if (why_unusable(id).empty()) {
                devices.push_back(describe(platform, id));
            }
        }
    }
    if (devices.empty()) {
        throw lack_of_devices(platforms);
    }
    std::ranges::stable_sort(devices, {}, [](const DeviceInfo& device) {
        return std::pair(!device.passed_over.empty(), !device.is_gpu());
    });
    for (size_t k = 0; k < devices.size(); ++k) {
        devices[k].index = k;
        restrict_device(devices[k], environment("CLWEAVE_DEVICE_LIMITS"));
    }
    pass_over_repeats(devices);
    return devices;
}

std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& all,
                                       std::string_view choice) {
    std::vector<DeviceInfo> chosen;
    if (choice.empty() || choice == "all" || choice == "gpu" || choice == "cpu") {
        const auto is_passed_over = [](const DeviceInfo& own) { return !own.passed_over.empty(); };
        std::vector<DeviceInfo> usual = all;
        if (!std::ranges::all_of(all, is_passed_over)) {
            std::erase_if(usual, is_passed_over);
        }
        const bool gpu =
            choice == "gpu" || (choice.empty() && std::ranges::any_of(usual, &DeviceInfo::is_gpu));
        std::ranges::copy_if(usual, std::back_inserter(chosen), [&](const DeviceInfo& device) {
            return choice == "all" || device.is_gpu() == gpu;
        });
        if (chosen.empty()) {
            throw invalid("there is no ", choice, " device; the devices are ", device_list(all));
        }
        return chosen;
    }
    for (const auto& word : split(choice, ',')) {
        const auto device = std::ranges::find_if(
            all, [&](const DeviceInfo& candidate) { return cat(candidate.index) == trim(word); });
        if (device == all.end()) {
            throw invalid("--devices: there is no device '", word,
                          "'; use all, gpu, cpu, or numbers from ", device_list(all));
        }
        if (std::ranges::count(chosen, device->index, &DeviceInfo::index) == 0) {
            chosen.push_back(*device);
        }
    }
    return chosen;
}

std::vector<DeviceInfo> devices_for_jobs(std::string_view choice) {
    const auto all = discover_devices();
    auto chosen = select_devices(all, choice);
    if (!choice.empty()) {
        return chosen;
    }
    std::ranges::stable_sort(chosen, std::greater(), [](const DeviceInfo& own) {
        return static_cast<double>(own.limits.compute_units) * own.unit_speed;
    });
    const auto has_float64 = [](const DeviceInfo& own) { return own.limits.has_float64 != 0; };
    if (std::ranges::none_of(chosen, has_float64)) {
        for (DeviceInfo& device : select_devices(all, "all")) {
            if (has_float64(device)) {
                device.is_reserve = true;
                chosen.push_back(device);
            }
        }
    }
    return chosen;
}

DeviceInfo capped(DeviceInfo device, int64_t memory_cap) {
    clw_device& limits = device.limits;
    limits.memory_bytes = std::min(limits.memory_bytes, memory_cap > 0 ? memory_cap : INT64_MAX);
    limits.max_buffer_bytes = std::min(limits.max_buffer_bytes, limits.memory_bytes);
    return device;
}

void restrict_device(DeviceInfo& device, std::string_view settings) {
    clw_device& limits = device.limits;
    for (const auto& setting : split(settings, ',')) {
        const auto lower = [&](int64_t& limit) {
            limit = std::min(limit, parse_bytes(setting.substr(setting.find('=') + 1)));
        };
        if (setting == "kind=gpu") {
            limits.kind = CLW_DEVICE_GPU;
            limits.simd_width = std::max<int64_t>(limits.simd_width, 32);
        } else if (setting == "simd=64") {
            limits.simd_width = 64;
        } else if (setting == "float64=0") {
            limits.has_float64 = 0;
        } else if (setting == "ptx=0") {
            limits.nvidia_capability = 0;
        } else if (setting == "shared=0") {
            device.shares_host_memory = false;
        } else if (setting == "index=64") {
            device.wide_indices = true;
        } else if (setting.starts_with("group=")) {
            lower(limits.max_group_size);
        } else if (setting.starts_with("local=")) {
            lower(limits.local_bytes);
            device.local_is_capped = true;
        } else if (setting.starts_with("buffer=")) {
            lower(limits.max_buffer_bytes);
        } else if (setting.starts_with("lanes=")) {
            lower(device.lanes = 64);
        } else if (setting.starts_with("chunks=")) {
            lower(device.forced_chunks = INT32_MAX);
        } else {
            throw invalid("CLWEAVE_DEVICE_LIMITS: unknown setting '", setting,
                          "'; choose from kind=gpu, simd=64, group=N, local=BYTES, buffer=BYTES, "
                          "float64=0, ptx=0, shared=0, index=64, lanes=N, chunks=N");
        }
    }
}

} // namespace clweave
