/* Preloaded into clweave, this makes OpenCL calls go wrong.
 *
 *   FAULT_CONTEXT=K   only the K-th context of the process, from 0; all if unset
 *   FAULT_AFTER=N     its first N launches are sound
 *   FAULT=fail        later ones fail;  slow: take FAULT_MS each;  kill, interrupt: raise a signal
 *   FAULT=stop        the next one stops the process, until SIGCONT
 *   FAULT=lose        later ones fail, and from then on so does every read of the context's memory
 *   FAULT=starve      the next one finds no memory, as where a driver allocates lazily
 *   FAULT=quiet       the next one does not run, and only its event says so, as on ROCm
 *   FAULT_READ=N      no context opens until the process has read N bytes; it fails after a minute
 *   FAULT_OTHERS_MS=N each launch of the other contexts takes so long
 *   FAULT_BYTES=N     no buffer of more than N bytes can be made; FAULT_CODE is the error
 *   FAULT_ITEMS=N     no launch can have more than N work-items
 *   FAULT_FROM, FAULT_TO  the compiler misreads the first text as the second, in every source that
 *                     has FAULT_IN. There MISCOMPILED is 1, or 0 in a build without optimisation
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) (__extension__(__typeof__(name)*) dlsym(RTLD_NEXT, #name))

static _Atomic(cl_context) chosen;
static _Atomic(cl_context) lost;
static _Atomic(cl_event) failed;
static _Thread_local cl_program misread;

static long number(const char* name, long fallback) {
    const char* text = getenv(name);
    return text != NULL ? strtol(text, NULL, 10) : fallback;
}

static int fault_is(const char* kind) {
    const char* text = getenv("FAULT");
    return text != NULL && strcmp(text, kind) == 0;
}

static long bytes_read(void) {
    char line[64] = "";
    FILE* file = fopen("/proc/self/io", "r");
    if (file != NULL) {
        (void)!fgets(line, sizeof line, file);
        fclose(file);
    }
    return strtol(line + strlen("rchar:"), NULL, 10);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* user,
                           cl_int* code) {
    static atomic_long made;
    for (int waited_ms = 0; bytes_read() < number("FAULT_READ", 0); ++waited_ms) {
        if (waited_ms == 60000) {
            *code = CL_DEVICE_NOT_AVAILABLE;
            return NULL;
        }
        usleep(1000);
    }
    cl_context context = NEXT(clCreateContext)(properties, count, devices, notify, user, code);
    if (made++ == number("FAULT_CONTEXT", -1)) {
        chosen = context;
    }
    return context;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* code) {
    if (bytes > (size_t)number("FAULT_BYTES", -1)) {
        *code = (cl_int)number("FAULT_CODE", CL_MEM_OBJECT_ALLOCATION_FAILURE);
        return NULL;
    }
    return NEXT(clCreateBuffer)(context, flags, bytes, host, code);
}

static cl_context context_of(cl_command_queue queue) {
    cl_context context = NULL;
    NEXT(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    return context;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t bytes, void* data, cl_uint waits, const cl_event* events,
                           cl_event* event) {
    if (context_of(queue) == lost) {
        return CL_OUT_OF_RESOURCES;
    }
    return NEXT(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, data, waits, events,
                                     event);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* code) {
    const char* from = getenv("FAULT_FROM");
    const char* only_in = getenv("FAULT_IN");
    const char* at = from != NULL ? strstr(texts[0], from) : NULL;
    if (at == NULL || (only_in != NULL && strstr(texts[0], only_in) == NULL)) {
        return NEXT(clCreateProgramWithSource)(context, count, texts, lengths, code);
    }
    const char* parts[] = {texts[0], getenv("FAULT_TO"), at + strlen(from)};
    const size_t sizes[] = {(size_t)(at - texts[0]), 0, 0};
    misread = NEXT(clCreateProgramWithSource)(context, 3, parts, sizes, code);
    return misread;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* user) {
    char more[1024];
    if (program == misread) {
        misread = NULL;
        snprintf(more, sizeof more, "%s -DMISCOMPILED=%d", options,
                 strstr(options, "-cl-opt-disable") == NULL);
        options = more;
    }
    return NEXT(clBuildProgram)(program, count, devices, options, notify, user);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* needed) {
    if (event == failed && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        *(cl_int*)value = CL_OUT_OF_RESOURCES;
        return CL_SUCCESS;
    }
    return NEXT(clGetEventInfo)(event, name, size, value, needed);
}

static cl_int fail_quietly(cl_command_queue queue, cl_event* event) {
    if (event != NULL) {
        NEXT(clEnqueueMarkerWithWaitList)(queue, 0, NULL, event);
        NEXT(clRetainEvent)(*event);
        failed = *event;
    }
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* events, cl_event* event) {
    static atomic_long launches;
    cl_context context = context_of(queue);
    if (global[0] > (size_t)number("FAULT_ITEMS", -1)) {
        return CL_INVALID_GLOBAL_WORK_SIZE;
    }
    if (getenv("FAULT_CONTEXT") == NULL || context == chosen) {
        const long late = launches++ - number("FAULT_AFTER", 0);
        if (late >= 0 && (fault_is("fail") || fault_is("lose"))) {
            lost = fault_is("lose") ? context : NULL;
            return CL_OUT_OF_RESOURCES;
        }
        if (late == 0 && fault_is("quiet")) {
            return fail_quietly(queue, event);
        }
        if (late == 0 && fault_is("starve")) {
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        }
        if (late == 0 && (fault_is("kill") || fault_is("interrupt"))) {
            kill(getpid(), fault_is("kill") ? SIGKILL : SIGINT);
        }
        if (late == 0 && fault_is("stop")) {
            raise(SIGSTOP);
        }
        if (late >= 0) {
            usleep((useconds_t)(1000 * number("FAULT_MS", 0)));
        }
    } else {
        usleep((useconds_t)(1000 * number("FAULT_OTHERS_MS", 0)));
    }
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, events,
                                        event);
}
