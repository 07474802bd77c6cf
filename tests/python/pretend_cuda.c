/* Preloaded as libcuda.so.1, this makes a CPU device pass for one of NVIDIA's that shares memory
 * with CUDA. An allocation is a file in memory, which "CUDA" and OpenCL each map for themselves.
 * Work that a test queues on "CUDA's streams" happens only when someone waits for it.
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { no_memory = 2, wrong_use = 1, granule = 2 << 20 };

/* The tests read and set these. */
int pretend_allocations;
int pretend_most_allocations = 1000;
int pretend_context_depth;
float* pretend_queued_increment;

#define REAL(name) (__extension__(__typeof__(name)*) dlsym(RTLD_NEXT, #name))

static cl_int answer(const void* said, size_t bytes, void* value, size_t* needed) {
    if (needed != NULL) {
        *needed = bytes;
    }
    if (value != NULL) {
        memcpy(value, said, bytes);
    }
    return CL_SUCCESS;
}

static const char uuid[16] = "a pretended GPU";

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                         size_t* needed) {
    return name == CL_PLATFORM_NAME ? answer("NVIDIA CUDA", sizeof "NVIDIA CUDA", value, needed)
                                    : REAL(clGetPlatformInfo)(platform, name, size, value, needed);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
    static const char extensions[] = "cl_khr_fp64 cl_khr_external_memory_opaque_fd";
    if (name == CL_DEVICE_EXTENSIONS) {
        return answer(extensions, sizeof extensions, value, needed);
    }
    return name == 0x106A ? answer(uuid, sizeof uuid, value, needed)
                          : REAL(clGetDeviceInfo)(device, name, size, value, needed);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, size_t size, void* host_ptr, cl_int* code) {
    host_ptr = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)properties[1], 0);
    close((int)properties[1]);
    return REAL(clCreateBuffer)(context, flags | CL_MEM_USE_HOST_PTR, size, host_ptr, code);
}

#define GIVE(place, value) (*(place) = (value), 0)

int cuInit(void) { return 0; }
int cuGetErrorName(int code, const char** name) {
    return GIVE(name, code == no_memory ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_INVALID_VALUE");
}
int cuDeviceGetCount(int* count) { return GIVE(count, 2); }
int cuDeviceGet(int* device, int number) { return GIVE(device, 100 + number); }
/* The OpenCL device is CUDA's second. */
int cuDeviceGetUuid_v2(char* own, int device) {
    memcpy(own, uuid, sizeof uuid);
    return device == 101 ? 0 : GIVE(own, 0);
}
int cuDevicePrimaryCtxRetain(const void** context) { return GIVE(context, uuid); }
int cuDevicePrimaryCtxRelease_v2(void) { return 0; }
int cuCtxPushCurrent_v2(void) { return GIVE(&pretend_context_depth, pretend_context_depth + 1); }
int cuCtxPopCurrent_v2(void) { return GIVE(&pretend_context_depth, pretend_context_depth - 1); }
int cuMemGetAllocationGranularity(size_t* bytes) { return GIVE(bytes, granule); }

int cuCtxSynchronize(void) {
    if (pretend_queued_increment != NULL) {
        ++*pretend_queued_increment;
    }
    pretend_queued_increment = NULL;
    return pretend_context_depth > 0 ? 0 : wrong_use;
}

int cuStreamSynchronize(void) { return pretend_context_depth > 0 ? 0 : wrong_use; }

int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes) {
    if (bytes > 0) {
        memcpy(to, from, bytes);
    }
    return 0;
}

int cuMemCreate(long* file, size_t bytes) {
    if (pretend_allocations >= pretend_most_allocations) {
        return no_memory;
    }
    ++pretend_allocations;
    *file = memfd_create("pretend_cuda", 0);
    return bytes % granule == 0 ? ftruncate((int)*file, (off_t)bytes) : wrong_use;
}

int cuMemRelease(long file) {
    --pretend_allocations;
    return close((int)file);
}

int cuMemAddressReserve(void** address, size_t bytes) {
    return GIVE(address, mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int cuMemMap(void* address, size_t bytes, off_t offset, long file) {
    return mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)file, offset) != address;
}

int cuMemSetAccess(void* address, size_t bytes) {
    return mprotect(address, bytes, PROT_READ | PROT_WRITE);
}

int cuMemUnmap(void* address, size_t bytes) { return mprotect(address, bytes, PROT_NONE); }
int cuMemAddressFree(void* address, size_t bytes) { return munmap(address, bytes); }
int cuMemExportToShareableHandle(int* copy, long file) { return GIVE(copy, dup((int)file)); }
