/* Preloaded into clweave, this makes the first CPU device pass for a GPU of two compute units,
 * named "Disguised". With DISGUISE_SM=90 it also claims that compute capability of NVIDIA's. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static cl_int truth(cl_device_id device, cl_device_info name, size_t size, void* value,
                    size_t* needed) {
    return (__extension__(__typeof__(clGetDeviceInfo)*)
                dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, name, size, value, needed);
}

static int is_disguised(cl_device_id device) {
    static _Atomic(cl_device_id) chosen;
    cl_device_type type = 0;
    truth(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (chosen == NULL && (type & CL_DEVICE_TYPE_CPU) != 0) {
        chosen = device;
    }
    return device == chosen;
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

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
    const char* sm = getenv("DISGUISE_SM");
    const cl_uint capability = sm != NULL ? (cl_uint)strtol(sm, NULL, 10) : 0;
    switch (is_disguised(device) ? name : 0) {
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
