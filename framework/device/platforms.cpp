#include "device/platforms.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <mutex>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave {
namespace {

// Null if the library is no OpenCL driver.
decltype(&clGetPlatformIDs) platform_lister(void* library) {
    const auto find =
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
    return reinterpret_cast<decltype(&clGetPlatformIDs)>(
        find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr);
}

// Containers often have NVIDIA's library and no ICD file. Its objects carry their own dispatch
// table, so the loader's functions work on a platform taken straight from it.
std::vector<cl_platform_id> unregistered_nvidia_platforms() {
    void* library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        return {};
    }
    const auto list = platform_lister(library);
    if (list == nullptr) {
        warn("NVIDIA's OpenCL library is not registered; as root, run: "
             "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd");
        return {};
    }
    return list_all<cl_platform_id>(list);
}

// Whether the folder, or else the nearest one above it that exists, can be written.
bool can_write_in(std::string folder) {
    while (access(folder.c_str(), F_OK) != 0 && folder.find('/') != std::string::npos) {
        folder.erase(folder.rfind('/'));
    }
    return access((folder + "/.").c_str(), W_OK) == 0;
}

std::string pocl_cache_folder() {
    const auto chosen = environment("POCL_CACHE_DIR");
    const auto xdg = environment("XDG_CACHE_HOME");
    return !chosen.empty() ? chosen
                           : (xdg.empty() ? environment("HOME") + "/.cache" : xdg) + "/pocl/kcache";
}

// PoCL offers no device unless it can write its own cache, as it cannot in a read-only home.
void ensure_pocl_cache() {
    if (!environment("POCL_CACHE_DIR").empty() || can_write_in(pocl_cache_folder())) {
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

void prepare_for_drivers() {
    ensure_pocl_cache();
    ensure_thread_stacks();
    // PoCL 7 would repeat a load after a barrier, by when the memory may have changed.
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
}

IcdFile load_driver(const std::string& path, const std::string& library) {
    IcdFile file{path, library};
    if (library.empty()) {
        file.problem = "it names no library";
    } else if (void* loaded = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL); loaded == nullptr) {
        file.problem = dlerror();
    } else if (const auto list = platform_lister(loaded); list == nullptr) {
        file.problem = library + " is no OpenCL driver";
    } else if (file.platforms = list_all<cl_platform_id>(list); file.platforms.empty()) {
        file.problem = library + " loads, and offers no platform; it may have found no hardware";
    }
    return file;
}

IcdFile load_icd_file(const std::string& path) {
    const auto text = read_file(path, 4096);
    if (!text) {
        return {path, "", cat("it cannot be read: ", std::strerror(errno))};
    }
    return load_driver(path, std::string(trim(text->substr(0, text->find('\n')))));
}

std::atomic<bool> explains_crashes;
std::string_view crash_note;
std::array<struct sigaction, NSIG> earlier_handlers;

void on_crash(int number, siginfo_t* info, void* /*context*/) {
    if (explains_crashes.exchange(false)) {
        [[maybe_unused]] const auto written =
            write(STDERR_FILENO, crash_note.data(), crash_note.size());
    }
    sigaction(number, &earlier_handlers.at(number), nullptr);
    // An instruction that faulted runs again, and so reaches the earlier handler by itself.
    if (info->si_code <= 0) {
        raise(number);
    }
}

} // namespace

std::vector<cl_platform_id> all_platforms() {
    prepare_for_drivers();
    auto platforms = list_all<cl_platform_id>(clGetPlatformIDs);
    const bool has_nvidia = std::ranges::any_of(
        platforms, [](cl_platform_id p) { return platform_name(p).starts_with("NVIDIA"); });
    // Whoever sets OCL_ICD_VENDORS has chosen the platforms.
    if (!has_nvidia && environment("OCL_ICD_VENDORS").empty()) {
        std::ranges::copy(unregistered_nvidia_platforms(), std::back_inserter(platforms));
    }
    return platforms;
}

std::string platform_name(cl_platform_id platform) {
    return query_cl<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
    return list_all<cl_device_id>([&](auto... arguments) {
        return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, arguments...);
    });
}

std::vector<IcdFile> icd_files() {
    prepare_for_drivers();
    std::vector<IcdFile> files;
    for (const auto& library : split(environment("OCL_ICD_FILENAMES"), ':')) {
        files.push_back(load_driver("OCL_ICD_FILENAMES", library));
    }
    const auto moved = environment("OPENCL_VENDOR_PATH");
    const std::filesystem::path usual = moved.empty() ? "/etc/OpenCL/vendors" : moved;
    // The variable names a folder of ICD files, one such file, or a library.
    const auto chosen = environment("OCL_ICD_VENDORS");
    std::error_code ignored;
    if (chosen.empty() || std::filesystem::is_directory(chosen, ignored)) {
        const auto folder = chosen.empty() ? usual : std::filesystem::path(chosen);
        for (const auto& path : glob_paths(folder / "*.icd")) {
            files.push_back(load_icd_file(path));
        }
    } else if (chosen.ends_with(".icd")) {
        const bool is_usual = std::filesystem::exists(usual / chosen, ignored);
        files.push_back(load_icd_file(is_usual ? (usual / chosen).string() : chosen));
    } else {
        files.push_back(load_driver("OCL_ICD_VENDORS", chosen));
    }
    return files;
}

void explain_crashes() { explains_crashes = true; }

void note_pocl_is_open(const std::string& own_cache_folder) {
    static std::once_flag once;
    if (!explains_crashes) {
        return;
    }
    std::call_once(once, [&] {
        // Our own entries are copies of PoCL's files, damage included. The text outlives main().
        static const std::string& text = *new std::string(format_message(
            {}, "error",
            cat("the run crashed; if it does so every time, PoCL's cache may be damaged, so "
                "delete ",
                pocl_cache_folder(),
                own_cache_folder.empty() ? "" : cat(" and ", own_cache_folder, "/programs"))));
        crash_note = text;
        struct sigaction action {};
        action.sa_sigaction = on_crash;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        for (const int number : {SIGABRT, SIGBUS, SIGSEGV, SIGILL}) {
            sigaction(number, &action, &earlier_handlers.at(number));
        }
    });
}

} // namespace clweave
