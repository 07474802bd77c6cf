/* Loaded before libclweave, this adds up the time inside the OpenCL calls that a run makes. A call
 * that is missing here counts as clweave's own time. For one thread. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <time.h>

int64_t opencl_ns;
int64_t opencl_calls;

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

#define TIMED(name, ...)                                                                           \
    static __typeof__(name)* next;                                                                 \
    if (next == NULL) {                                                                            \
        next = __extension__(__typeof__(name)*) dlsym(RTLD_NEXT, #name);                           \
    }                                                                                              \
    const int64_t start = now_ns();                                                                \
    const __auto_type result = next(__VA_ARGS__);                                                  \
    opencl_ns += now_ns() - start;                                                                 \
    ++opencl_calls;                                                                                \
    return result

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event* after,
                         cl_event* event, cl_int* code) {
    TIMED(clEnqueueMapBuffer, queue, buffer, blocks, flags, offset, size, count, after, event,
          code);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* data, cl_uint count,
                               const cl_event* after, cl_event* event) {
    TIMED(clEnqueueUnmapMemObject, queue, buffer, data, count, after, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void* data, cl_uint count, const cl_event* after,
                            cl_event* event) {
    TIMED(clEnqueueWriteBuffer, queue, buffer, blocks, offset, size, data, count, after, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void* data, cl_uint count, const cl_event* after,
                           cl_event* event) {
    TIMED(clEnqueueReadBuffer, queue, buffer, blocks, offset, size, data, count, after, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* after, cl_event* event) {
    TIMED(clEnqueueNDRangeKernel, queue, kernel, rank, offset, global, local, count, after, event);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    TIMED(clSetKernelArg, kernel, index, size, value);
}

cl_int clFinish(cl_command_queue queue) { TIMED(clFinish, queue); }
