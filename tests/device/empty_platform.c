/* An OpenCL driver with one platform and no device, as a GPU's is where the GPU is missing. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <string.h>

struct _cl_platform_id {
    const cl_icd_dispatch* dispatch;
};

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                            void* value, size_t* needed) {
    const char* text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "OpenCL 1.2 Empty";
    (void)platform;
    if (needed != NULL) {
        *needed = strlen(text) + 1;
    }
    if (value != NULL && size > strlen(text)) {
        memcpy(value, text, strlen(text) + 1);
    }
    return CL_SUCCESS;
}

static cl_int no_devices(cl_platform_id platform, cl_device_type type, cl_uint size,
                         cl_device_id* devices, cl_uint* count) {
    (void)platform, (void)type, (void)size, (void)devices;
    if (count != NULL) {
        *count = 0;
    }
    return CL_DEVICE_NOT_FOUND;
}

static cl_int platforms(cl_uint size, cl_platform_id* list, cl_uint* count) {
    static const cl_icd_dispatch dispatch = {.clGetPlatformInfo = platform_info,
                                             .clGetDeviceIDs = no_devices};
    static struct _cl_platform_id platform = {&dispatch};
    if (size > 0) {
        list[0] = &platform;
    }
    if (count != NULL) {
        *count = 1;
    }
    return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
    if (strcmp(name, "clGetPlatformInfo") == 0) {
        return (void*)platform_info;
    }
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void*)platforms : NULL;
}
