/* Operations that bring their own kernels.
 *
 * The host puts a prelude before each kernel's source. It defines:
 *   CLW_KERNEL            in place of `kernel`; it fixes the work-group's size
 *   CLW_INLINE            before a function that should always be inlined
 *   CLW_PARAMS, CLW_ARGS  the first parameters of the kernel, and of any function that uses hooks
 *   clw_index             a signed integer that can index every array and scratch buffer
 *   load0(c0, ...)        input 0 at coordinates of the hook's view; likewise load1, ...
 *   store0(c0, ..., v)    output 0; each element must be stored exactly once
 *   load0_wide(c0, ..., p), store0_wide(c0, ..., p)
 *                         `width` neighbours on the last axis, to or from the private array p
 *   clw_fail(code)        fails the run with the message that add_failure registered
 *   clw_length(1234)      that number, made an argument so that any builds alike; in points too
 *   clw_set_length(n)     gives the length of the outputs' unknown axis, which must be the first
 * On a CPU, a wide access may start at any coordinate, and there are also:
 *   load0_soon(c0, ...), store0_soon(c0, ...)
 *                         hints that fetch that element's cache line; coordinates may lie outside
 *   clw_prefetch(address) the same hint for the kernel's own buffers
 *   store0_stream(c0, ..., p, wanted)
 *                         store0_wide, which goes past the caches if that is wanted and possible
 *   clw_stream(type, address, v, wanted)
 *                         the same store of one vector, to the kernel's own buffers
 * Unfused, hooks are plain memory accesses. Fused, they hold the neighbouring stages.
 */
#ifndef CLWEAVE_ABI_COMPUTE_H
#define CLWEAVE_ABI_COMPUTE_H

#include <clweave/abi/io.h>

#define CLW_EXTENSION_COMPUTE "clweave.compute/1"

/* A kernel's view of one port: the array, reshaped. The first length never enters the generated
 * text, so a kernel that takes it as an argument is built once for all such lengths. */
typedef struct clw_hook {
    size_t struct_size;
    int32_t is_output;
    int32_t port;
    int32_t rank; /* 1 to CLW_MAX_RANK */
    int64_t shape[CLW_MAX_RANK];
    int32_t width; /* a power of two; on a GPU it divides the last length and the last coordinate */
} clw_hook;

typedef struct clw_kernel {
    size_t struct_size;
    const char* name;
    const char* source;
    int64_t group_size[3];
    size_t hook_count;
    const clw_hook* const* hooks;
    int32_t resident_groups; /* if not 0, asks for few enough registers to fit so many on a unit */
    /* Pairs of texts. In the compiled binary, which on NVIDIA is PTX, the first of each pair is
     * replaced by the second wherever it stands, and the result is loaded in its place. */
    size_t patch_count;
    const char* const* patches;
} clw_kernel;

/* Constant data on the device. */
typedef struct clw_table {
    size_t struct_size;
    clw_dtype dtype;
    int64_t count;
    const void* data;
} clw_table;

/* Kernels and buffers are numbered by the host, for this stage alone. */
typedef struct clw_builder {
    size_t struct_size;
    void* host_data;
    const clw_device* device;
    /* Kernels are built later, in parallel, and only if the cache lacks them. */
    clw_status (*add_kernel)(struct clw_builder*, const clw_kernel*, int32_t* kernel);
    clw_status (*add_table)(struct clw_builder*, const clw_table*, int32_t* buffer);
    /* Memory for the time of one `enqueue`, with undefined contents. */
    clw_status (*add_scratch)(struct clw_builder*, clw_dtype, int64_t count, int32_t* buffer);
    /* A port's own memory. Fails for a port that the anchor extension offers for fusion. */
    clw_status (*get_port)(struct clw_builder*, int32_t is_output, int32_t port, int32_t* buffer);
    clw_status (*add_failure)(struct clw_builder*, const char* message, int32_t* code);
    /* A line for `clweave plan`, on the method chosen. */
    clw_status (*add_note)(struct clw_builder*, const char* text);
    /* Where a permutation of axes is fused into a port's hooks: `length` elements that are `step`
     * apart in the port's flat index are neighbours in memory. Without one, both are 1. With
     * `of_whole` it is the answer for clw_stage.whole, which alone may decide how a sum rounds. */
    clw_status (*get_run)(struct clw_builder*, int32_t is_output, int32_t port, int32_t of_whole,
                          int64_t* step, int64_t* length);
} clw_builder;

/* A kernel's argument after CLW_PARAMS: `bytes` at `data`, or if that is null, `buffer`. */
typedef struct clw_argument {
    size_t struct_size;
    int32_t buffer;
    const void* data;
    size_t bytes;
} clw_argument;

/* Commands run in order. `read` and `write` wait; the others return at once. */
typedef struct clw_queue {
    size_t struct_size;
    void* host_data;
    /* Launches groups[0] x groups[1] x groups[2] work-groups; none is fine. */
    clw_status (*launch)(struct clw_queue*, int32_t kernel, const int64_t* groups, size_t count,
                         const clw_argument* const* arguments);
    clw_status (*zero)(struct clw_queue*, int32_t buffer);
    clw_status (*read)(struct clw_queue*, int32_t buffer, int64_t offset, int64_t bytes, void*);
    clw_status (*write)(struct clw_queue*, int32_t buffer, int64_t offset, int64_t bytes,
                        const void*);
    /* Waits for the commands so far, and shows the user that this fraction of the stage is done. */
    clw_status (*progress)(struct clw_queue*, double fraction);

    /* For work that depends on the data. These numbers hold until `enqueue` returns. */

    /* Builds a kernel now, or takes it from the cache. It is plain OpenCL C: it gets no prelude, no
     * hooks and no CLW_PARAMS. */
    clw_status (*build_kernel)(struct clw_queue*, const clw_kernel*, int32_t* kernel);
    /* Memory with undefined contents. */
    clw_status (*allocate)(struct clw_queue*, int64_t bytes, int32_t* buffer);
    /* Gives an allocated buffer back early. Commands already queued on it are safe. */
    void (*release)(struct clw_queue*, int32_t buffer);
    /* What is left under the memory cap. */
    int64_t (*free_bytes)(struct clw_queue*);

    /* Where this run's output lies in the whole stage's. For an unknown length it is the share of
     * the bound that was asked for. */
    const clw_region* region;
} clw_queue;

typedef struct clw_compute {
    size_t struct_size;
    /* Plans the stage for one device and one shape. It is skipped if every output is empty. */
    clw_status (*prepare)(const clw_stage*, clw_builder*, void** state);
    /* Runs it, any number of times; calls on one state never overlap. */
    clw_status (*enqueue)(void* state, clw_queue*);
    void (*release)(void* state);
} clw_compute;

#endif
