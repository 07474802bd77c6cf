/* Preloaded into clweave, this makes the first CPU device pass for a GPU of two compute units,
 * named "Disguised". With DISGUISE_SM=90 it also claims that compute capability of NVIDIA's.
 * With DISGUISE_PROBE=name, the probe whose kernel has that name passes, whatever its source.
 *
 * DISGUISE_0, DISGUISE_1, ... instead describe each CPU device, and hide the true GPUs. They hold
 * numbers as in "units=96 vendor=0x8086", and a device without one stays as it is:
 *   type, units, vendor, mhz   as OpenCL reports them
 *   float64=0, shared=0        it lacks double precision, or has memory of its own
 *   language=11                OpenCL C 1.1
 *   bus, platform              its PCI bus, and a number that stands for its platform
 * Such a device is named "Disguised K", and has a driver of a version that nobody has seen.
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_int truth(cl_device_id device, cl_device_info name, size_t size, void* value,
                    size_t* needed) {
    return (__extension__(__typeof__(clGetDeviceInfo)*)
                dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, name, size, value, needed);
}

/* Among the CPU devices, in the order in which they were first asked about; -1 for any other. */
static int number_of(cl_device_id device) {
    static _Atomic(cl_device_id) seen[16];
    cl_device_type type = 0;
    truth(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    for (int k = 0; k < 16 && (type & CL_DEVICE_TYPE_CPU) != 0; ++k) {
        if (seen[k] == NULL || seen[k] == device) {
            seen[k] = device;
            return k;
        }
    }
    return -1;
}

static long setting(const char* settings, const char* name, long fallback) {
    const char* found = strstr(settings, name);
    return found != NULL ? strtol(found + strlen(name) + 1, NULL, 0) : fallback;
}

static cl_int answer(const void* said, size_t bytes, size_t size, void* value, size_t* needed) {
    if (needed != NULL) {
        *needed = bytes;
    }
    if (value != NULL && size >= bytes) {
        memcpy(value, said, bytes);
    }
    return value != NULL && size < bytes ? CL_INVALID_VALUE : CL_SUCCESS;
}

#define SAY(what) answer(&(what), sizeof(what), size, value, needed)

static cl_int as_described(cl_device_id device, cl_device_info name, size_t size, void* value,
                           size_t* needed) {
    char text[32] = "";
    snprintf(text, sizeof text, "DISGUISE_%d", number_of(device));
    const char* own = getenv(text);
    if (number_of(device) < 0 && name == CL_DEVICE_AVAILABLE) {
        return SAY((cl_bool){CL_FALSE});
    }
    switch (own != NULL ? name : 0) {
    case CL_DEVICE_NAME:
        snprintf(text, sizeof text, "Disguised %d", number_of(device));
        return SAY(text);
    case CL_DRIVER_VERSION:
        return SAY("0.0-unseen");
    case CL_DEVICE_TYPE:
        return SAY((cl_device_type){(cl_device_type)setting(own, "type", CL_DEVICE_TYPE_GPU)});
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return SAY((cl_uint){(cl_uint)setting(own, "units", 2)});
    case CL_DEVICE_VENDOR_ID:
        return SAY((cl_uint){(cl_uint)setting(own, "vendor", 0)});
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return SAY((cl_uint){(cl_uint)setting(own, "mhz", 2000)});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return SAY((cl_bool){(cl_bool)setting(own, "shared", 1)});
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return SAY((cl_ulong){(cl_ulong)16 << 30});
    case CL_DEVICE_OPENCL_C_VERSION:
        return setting(own, "language", 12) == 11 ? SAY("OpenCL C 1.1") : SAY("OpenCL C 1.2");
    case CL_DEVICE_EXTENSIONS:
        return setting(own, "float64", 1) != 0 ? SAY("cl_khr_pci_bus_info cl_khr_fp64")
                                               : SAY("cl_khr_pci_bus_info");
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return SAY(((cl_uint[4]){0, (cl_uint)setting(own, "bus", 0)}));
    case CL_DEVICE_PLATFORM:
        return SAY((long){setting(own, "platform", 0)});
    default:
        return truth(device, name, size, value, needed);
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
    if (getenv("DISGUISE_0") != NULL) {
        return as_described(device, name, size, value, needed);
    }
    const char* sm = getenv("DISGUISE_SM");
    const cl_uint capability = sm != NULL ? (cl_uint)strtol(sm, NULL, 10) : 0;
    switch (number_of(device) == 0 ? name : 0) {
    case CL_DEVICE_NAME:
        return SAY("Disguised");
    case CL_DEVICE_TYPE:
        return SAY((cl_device_type){CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return SAY((cl_uint){2});
    case CL_DEVICE_EXTENSIONS:
        return sm != NULL ? SAY("cl_khr_fp64 cl_nv_device_attribute_query") : SAY("cl_khr_fp64");
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return SAY((cl_uint){capability / 10});
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return SAY((cl_uint){capability % 10});
    default:
        return truth(device, name, size, value, needed);
    }
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* code) {
    __typeof__(clCreateProgramWithSource)* create =
        __extension__(__typeof__(create)) dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    const char* probe = getenv("DISGUISE_PROBE");
    if (probe == NULL || lengths != NULL || strstr(texts[0], probe) == NULL) {
        return create(context, count, texts, lengths, code);
    }
    const char* passing[] = {"kernel void ", probe, "(global uint* result) { *result = 1; }"};
    return create(context, 3, passing, NULL, code);
}

/* A probe that is to pass must not fail for an option of NVIDIA's. */
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* user) {
    return (__extension__(__typeof__(clBuildProgram)*) dlsym(RTLD_NEXT, "clBuildProgram"))(
        program, count, devices, getenv("DISGUISE_PROBE") != NULL ? "" : options, notify, user);
}
