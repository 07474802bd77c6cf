#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstring>

struct FoundDevice {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
};

/// The first device whose name holds `name`, or nulls.
inline FoundDevice find_device(const char* name) {
    std::array<cl_platform_id, 16> platforms{};
    clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
        std::array<cl_device_id, 64> devices{};
        if (platform != nullptr) {
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
        }
        for (cl_device_id device : devices) {
            std::array<char, 256> own{};
            if (device != nullptr &&
                clGetDeviceInfo(device, CL_DEVICE_NAME, own.size(), own.data(), nullptr) ==
                    CL_SUCCESS &&
                std::strstr(own.data(), name) != nullptr) {
                return {platform, device};
            }
        }
    }
    return {};
}
