#include "device/discovery.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"

#include <clweave/sdk/byte_size.hpp>

#include <algorithm>
#include <mutex>

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave {
namespace {

template <class Item, class List> std::vector<Item> list_all(List list) {
    cl_uint count = 0;
    if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) {
        return {};
    }
    std::vector<Item> items(count);
    return list(count, items.data(), nullptr) == CL_SUCCESS ? items : std::vector<Item>();
}

std::string platform_name(cl_platform_id platform) {
    return query_cl<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

// Containers often have NVIDIA's library and no ICD file. Its objects carry their own dispatch
// table, so the loader's functions work on a platform taken straight from it.
std::vector<cl_platform_id> unregistered_nvidia_platforms() {
    void* library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        return {};
    }
    const auto find =
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
    void* list = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
    if (list == nullptr) {
        warn("NVIDIA's OpenCL library is not registered; as root, run: "
             "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd");
        return {};
    }
    return list_all<cl_platform_id>(reinterpret_cast<decltype(&clGetPlatformIDs)>(list));
}

// Whether the folder, or else the nearest one above it that exists, can be written.
bool can_write_in(std::string folder) {
    while (access(folder.c_str(), F_OK) != 0 && folder.find('/') != std::string::npos) {
        folder.erase(folder.rfind('/'));
    }
    return access((folder + "/.").c_str(), W_OK) == 0;
}

// PoCL offers no device unless it can write its own cache, as it cannot in a read-only home.
void ensure_pocl_cache() {
    const auto xdg = environment("XDG_CACHE_HOME");
    const auto usual = (xdg.empty() ? environment("HOME") + "/.cache" : xdg) + "/pocl/kcache";
    if (!environment("POCL_CACHE_DIR").empty() || can_write_in(usual)) {
        return;
    }
    const auto temporary = environment("TMPDIR");
    const auto folder = cat(temporary.empty() ? "/tmp" : temporary, "/clweave-pocl-", geteuid());
    mkdir(folder.c_str(), S_IRWXU);
    // PoCL loads code from its cache, so a folder that another user could fill will not do.
    struct stat status {};
    if (lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
        setenv("POCL_CACHE_DIR", folder.c_str(), 1);
    }
}

// A CPU's kernels keep rows on the stacks of threads that the driver starts with the default size.
void ensure_thread_stacks() {
    constexpr size_t least_bytes = 8 << 20;
    pthread_attr_t attributes;
    if (pthread_getattr_default_np(&attributes) != 0) {
        return;
    }
    size_t bytes = 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    if (bytes < least_bytes && pthread_attr_setstacksize(&attributes, least_bytes) == 0) {
        pthread_setattr_default_np(&attributes);
    }
    pthread_attr_destroy(&attributes);
}

std::vector<cl_platform_id> all_platforms() {
    ensure_pocl_cache();
    ensure_thread_stacks();
    // PoCL 7 would repeat a load after a barrier, by when the memory may have changed.
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    auto platforms = list_all<cl_platform_id>(clGetPlatformIDs);
    const bool has_nvidia = std::ranges::any_of(
        platforms, [](cl_platform_id p) { return platform_name(p).starts_with("NVIDIA"); });
    // Whoever sets OCL_ICD_VENDORS has chosen the platforms.
    if (!has_nvidia && environment("OCL_ICD_VENDORS").empty()) {
        std::ranges::copy(unregistered_nvidia_platforms(), std::back_inserter(platforms));
    }
    return platforms;
}

template <class T> T property(cl_device_id device, cl_device_info name) {
    return query_cl<T>(clGetDeviceInfo, device, name);
}

template <class T> int64_t amount(cl_device_id device, cl_device_info name) {
    return static_cast<int64_t>(property<T>(device, name));
}

clw_device read_limits(cl_device_id id) {
    const auto extensions = property<std::string>(id, CL_DEVICE_EXTENSIONS);
    const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
    const bool cpu = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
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
    return device;
}

std::vector<DeviceInfo> usable_devices(cl_platform_id platform) {
    std::vector<DeviceInfo> devices;
    for (cl_device_id id : list_all<cl_device_id>([&](auto... arguments) {
             return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, arguments...);
         })) {
        if (property<cl_bool>(id, CL_DEVICE_AVAILABLE) != 0 &&
            property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) != 0) {
            devices.push_back(describe(platform, id));
        }
    }
    return devices;
}

std::string device_list(const std::vector<DeviceInfo>& devices) {
    std::vector<std::string> names;
    for (const auto& device : devices) {
        names.push_back(cat(device.index, " (", device.name, ')'));
    }
    return join(names);
}

} // namespace

std::vector<DeviceInfo> discover_devices() {
    static std::mutex mutex; // Some drivers crash when two threads initialise them.
    const std::lock_guard lock(mutex);
    std::vector<DeviceInfo> devices;
    const auto platforms = all_platforms();
    for (cl_platform_id platform : platforms) {
        std::ranges::copy(usable_devices(platform), std::back_inserter(devices));
    }
    if (devices.empty()) {
        throw failure(platforms.empty() ? "no OpenCL platform is installed"
                                        : "no OpenCL platform has a usable device",
                      "; install your GPU's OpenCL driver, or PoCL to run on the CPU "
                      "(apt install pocl-opencl-icd)");
    }
    std::ranges::stable_sort(devices, {}, [](const DeviceInfo& device) {
        return std::pair(!device.is_gpu(), device.shares_host_memory);
    });
    for (size_t k = 0; k < devices.size(); ++k) {
        devices[k].index = k;
        restrict_device(devices[k], environment("CLWEAVE_DEVICE_LIMITS"));
    }
    return devices;
}

std::vector<DeviceInfo> select_devices(const std::vector<DeviceInfo>& all,
                                       std::string_view choice) {
    std::vector<DeviceInfo> chosen;
    if (choice.empty() || choice == "all" || choice == "gpu" || choice == "cpu") {
        const bool gpu =
            choice == "gpu" || (choice.empty() && std::ranges::any_of(all, &DeviceInfo::is_gpu));
        std::ranges::copy_if(all, std::back_inserter(chosen), [&](const DeviceInfo& device) {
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
