/* Sources and sinks: operations that run on the host and exchange regions of arrays. */
#ifndef CLWEAVE_ABI_IO_H
#define CLWEAVE_ABI_IO_H

#include <clweave/abi/types.h>

#define CLW_EXTENSION_SOURCE "clweave.source/1"
#define CLW_EXTENSION_SINK "clweave.sink/1"
#define CLW_EXTENSION_ORDER "clweave.order/1"
#define CLW_EXTENSION_PLACEMENT "clweave.placement/1"

/* A box within an array. Its data is packed in row-major order. */
typedef struct clw_region {
    size_t struct_size;
    int32_t rank;
    int64_t start[CLW_MAX_RANK];
    int64_t shape[CLW_MAX_RANK];
} clw_region;

enum {
    CLW_ACCESS_ANY,     /* any boxes in any order; a sink gets each element once */
    CLW_ACCESS_ORDERED, /* each region is contiguous and starts where the last one ended */
    CLW_ACCESS_WHOLE    /* one region: everything */
};

/* What a stream has at this moment. The host sets the first two fields, and zeros the others. */
typedef struct clw_arrival {
    size_t struct_size;
    int32_t wait_ms; /* the longest to wait for the first row */
    int32_t has_ended;
    int64_t rows;          /* that were filled in: from 0 to region->shape[0] */
    int64_t lost_elements; /* among those rows, which are zeros in place of what never came */
    int64_t waiting_bytes; /* that the source still holds, if it can tell */
} clw_arrival;

/* Calls on one state never overlap. After a successful `open`, `close` always comes last. */
typedef struct clw_source {
    size_t struct_size;
    clw_status (*open)(const clw_stage*, void** state, int32_t* access);
    /* Fills `data`. A stream, whose first axis is unknown, is read in order and lowers `*rows` from
     * region->shape[0] when it ends; other sources leave it. */
    clw_status (*read_region)(void* state, const clw_region*, void* data, int64_t* rows);
    void (*close)(void* state);
    /* Optional, for a stream, in place of `read_region`: gives the whole rows that have arrived. */
    clw_status (*read_arrived)(void* state, const clw_region*, void* data, clw_arrival*);
} clw_source;

/* How a source's array lies in its file, so that the host can choose cuts by the bytes that they
 * make it read. A source without this extension is taken to be row-major. */
typedef struct clw_order {
    size_t struct_size;
    /* `axes` has one entry for each axis of the output, and is 0, 1, 2, ... on entry. It is left
     * listing the axes from the one that varies slowest in the file to the fastest. */
    clw_status (*axes)(const clw_stage*, int32_t* axes);
} clw_order;

/* Calls on one state never overlap. No sink commits until all have finished. */
typedef struct clw_sink {
    size_t struct_size;
    clw_status (*open)(const clw_stage*, void** state, int32_t* access);
    /* One region and one pointer for each input. Inputs of one shape share their regions; inputs of
     * unlike shapes come whole. An empty array gets one call. */
    clw_status (*write_region)(void* state, const clw_region* const*, const void* const* data);
    /* Does all that can still fail, such as flushing or judging, and shows nothing yet. */
    clw_status (*finish)(void* state);
    /* Makes the result visible. Sinks commit in the pipeline's order, except that those which
     * replace a file (CLW_OP_WRITES_PATH) follow the others. */
    clw_status (*commit)(void* state);
    /* Frees the state. Without a commit before it, this aborts: it leaves no trace. */
    void (*close)(void* state);
} clw_sink;

/* For a sink whose one input ends a regular file, packed in row-major order. The ranks of a cluster
 * can then write their own regions. */
typedef struct clw_placement {
    size_t struct_size;
    clw_status (*is_offered)(const clw_stage*, int32_t* offered);
    /* Where it is offered, this may follow the sink's `open`, more than once. It gives a path that
     * other processes of this host can open, or with `for_all_hosts` one in the output's own
     * folder, and the offset of the first element. The text lasts until the next call. The host
     * then writes every element itself, before `finish`, and never calls `write_region`. */
    clw_status (*place)(void* state, int32_t for_all_hosts, const char** path, int64_t* offset);
} clw_placement;

#endif
