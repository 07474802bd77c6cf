/* The forms in which an operation's code can share a kernel with its neighbours'.
 *
 * Each callback describes the stage by calling `emit` once, or declines by not calling it.
 * Bodies are the statements of an OpenCL C function, in which the host defines:
 *   clw_in0, ..., clw_out   the types of the inputs and of the output
 *   table0, ...             pointers to the tables
 * Declarations stand before that function. CLW_OWN(name) makes a name private to the stage.
 */
#ifndef CLWEAVE_ABI_FUSE_H
#define CLWEAVE_ABI_FUSE_H

#include <clweave/abi/compute.h>

#define CLW_EXTENSION_POINT "clweave.point/1"
#define CLW_EXTENSION_ANCHOR "clweave.anchor/1"
#define CLW_EXTENSION_ROW "clweave.row/1"
#define CLW_EXTENSION_FOLD "clweave.fold/1"
#define CLW_EXTENSION_PAIR "clweave.pair/1"

enum {
    CLW_POINT_VALUE,  /* in0, in1, ... are the inputs' values, broadcast to the output's shape */
    CLW_POINT_GATHER, /* in0(c0, c1, ...) reads an input, at coordinates within its bounds */
    CLW_POINT_RESHAPE /* the same elements in the same order; no body */
};

/* A function that returns one element of the stage's only output. The body sees the element's flat
 * index `i` and coordinates `i0`, `i1`, ... in the whole array, all of type clw_index. The host
 * makes the kernel, so a point needs no compute extension. */
typedef struct clw_point {
    size_t struct_size;
    int32_t form;
    int32_t cost; /* arithmetic instructions, roughly: a sum is 1, a sine 20, an index map 0 */
    const char* declarations;
    const char* body;
    /* Optional inverse of a gather that only copies elements of its one input. It sees the input's
     * `i`, `i0`, ... and calls put(c0, c1, ...) for each place that has a copy of that element. */
    const char* scatter;
    const char* failure; /* if not null, the body may call clw_fail() to fail with this message */
    size_t table_count;
    const clw_table* const* tables;
    /* Optional levels of the result, before it is converted to its dtype; see
     * clw_host.input_levels. A reshape, or a gather with an inverse, keeps its input's unasked. */
    const clw_levels* levels;
    /* If positive, a gather from [..., rows, length] gives the same as adding the rows, first to
     * last, to zeros along the output's last axis, each this far after the one before. A chain of
     * rows may then do that on chip. */
    int64_t overlap_hop;
} clw_point;

typedef struct clw_point_extension {
    size_t struct_size;
    clw_status (*describe)(const clw_stage*, const clw_device*,
                           clw_status (*emit)(void* sink, const clw_point*), void* sink);
} clw_point_extension;

/* The ports that a compute operation reaches through hooks alone. */
typedef struct clw_anchor {
    size_t struct_size;
    uint64_t inputs, outputs; /* bit p for port p */
    double reads;             /* how often it loads each input element */
    /* Nonzero if its kernels cannot follow a permutation (see clw_builder.get_run), so that on a
     * GPU a large one is faster in a kernel of its own. */
    int32_t in_order;
} clw_anchor;

typedef struct clw_anchor_extension {
    size_t struct_size;
    clw_status (*describe)(const clw_stage*, const clw_device*,
                           clw_status (*emit)(void* sink, const clw_anchor*), void* sink);
} clw_anchor_extension;

/* A compute operation with one input and one output, as a function from a row on the input's last
 * axis to a row of the output. `lanes` work-items share the row, in private arrays `in` and `out`.
 * Slot j of a lane holds element ((j / run) * lanes + lane) * run + j % run, and there are
 * run * ceil(length / (run * lanes)) slots; those past the row's end hold anything. An output of
 * length 1 has one slot, which every lane must fill.
 * The body sees `lane` and `scratch`, a `local uchar*` aligned to 16 bytes, which is free on entry.
 * The whole work-group runs it together, so it may call barrier(). On a CPU, lanes is 1. */
typedef struct clw_row {
    size_t struct_size;
    int32_t lanes; /* 0 if any count will do; the host then asks again with one */
    int32_t input_run, output_run;
    int32_t registers;   /* 32-bit words that a lane needs at its peak, `in` and `out` included */
    int64_t local_bytes; /* of scratch, for each row */
    const char* declarations;
    const char* body;
    size_t table_count;
    const clw_table* const* tables;
} clw_row;

typedef struct clw_row_extension {
    size_t struct_size;
    /* `lanes` is 0 to ask for the stage's preference; any other count must be met or declined.
     * `run` is the input's present layout, which costs no exchange. */
    clw_status (*describe)(const clw_stage*, const clw_device*, int32_t lanes, int32_t run,
                           clw_status (*emit)(void* sink, const clw_row*), void* sink);
} clw_row_extension;

/* A compute operation that takes its input as [outer, count, inner] and combines each run of `leaf`
 * rows, in order, into one of [outer, ceil(count / leaf), inner]. It can end a chain of rows. */
typedef struct clw_fold {
    size_t struct_size;
    int64_t count, leaf, inner;
    const char* declarations;
    const char* first; /* returns the total of the one value `in0` */
    const char* next;  /* returns `total` combined with `in0` */
} clw_fold;

typedef struct clw_fold_extension {
    size_t struct_size;
    clw_status (*describe)(const clw_stage*, const clw_device*,
                           clw_status (*emit)(void* sink, const clw_fold*), void* sink);
} clw_fold_extension;

/* Two stages of one anchor that share their kernels. Each has one input and one output, and the
 * second takes the first's result, directly or through value points and reshapes. Whether they run
 * as a pair depends on the chunk, so a pair must give the same bits as its stages apart. */
typedef struct clw_pair_extension {
    size_t struct_size;
    clw_status (*accepts)(const clw_stage* first, const clw_stage* second, const clw_device*,
                          int32_t* accepted);
    /* In place of clw_compute.prepare, whose `enqueue` and `release` get the state. load0 reads the
     * first stage's input, and store0 writes the second's output. A hook on input 1 defines
     * relay(c0, ..., v), which takes an element of the first's result and returns the second's
     * input at that place. Each element must be relayed exactly once. */
    clw_status (*prepare)(const clw_stage* first, const clw_stage* second, clw_builder*,
                          void** state);
} clw_pair_extension;

#endif
