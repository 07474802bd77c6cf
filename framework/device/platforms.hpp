// Loading the OpenCL drivers, and saying why one does not load.
#pragma once

#include "device/opencl.hpp"

#include <vector>

namespace clweave {

/// The results of a clGet*IDs function, given all but its last three arguments.
template <class Item, class List> std::vector<Item> list_all(List list) {
    cl_uint count = 0;
    if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) {
        return {};
    }
    std::vector<Item> items(count);
    return list(count, items.data(), nullptr) == CL_SUCCESS ? items : std::vector<Item>();
}

/// Sets the process up as the drivers need it, and loads them. Not thread-safe.
std::vector<cl_platform_id> all_platforms();

std::string platform_name(cl_platform_id platform);
std::vector<cl_device_id> devices_of(cl_platform_id platform);

/// A file that registers a driver with the ICD loader.
struct IcdFile {
    std::string path;
    std::string library;
    std::string problem; ///< why the library gives no platform; empty if it gives one
    std::vector<cl_platform_id> platforms;
};

/// Loads each registered driver as the ICD loader does, which itself keeps quiet about a failure.
std::vector<IcdFile> icd_files();

/// PoCL aborts or crashes on a damaged file in its own cache. After this call, a process that
/// crashes with a device of PoCL's open says which folders to delete. It sets signal handlers, so
/// it is for programs and not for the library.
void explain_crashes();

/// Call it once PoCL has loaded, since that sets handlers of its own.
void note_pocl_is_open(const std::string& own_cache_folder);

} // namespace clweave
