/* Streams: inputs that arrive while the job runs, such as a pipe's or a socket's.
 *
 * A stream has one axis of unknown length, and a position on that axis is a *row*. An operation
 * with CLW_OP_UNKNOWN_LENGTH declares how it follows that axis. The host then runs it on *blocks*:
 * ordinary stages whose inputs are some rows of the stream, with known lengths. The host keeps the
 * rows that later blocks need, and the state.
 *
 * An operation that declares nothing streams if it is a value point, or by its split rule.
 */
#ifndef CLWEAVE_ABI_STREAM_H
#define CLWEAVE_ABI_STREAM_H

#include <clweave/abi/types.h>

#define CLW_EXTENSION_STREAM "clweave.stream/1"
#define CLW_EXTENSION_LIVE "clweave.live/1"

enum {
    /* Rows k * results to (k + 1) * results of each output need only the state, and rows
     * k * step - history to (k + 1) * step + ahead of each stream among the inputs. If k * step
     * rows are cut from the start of the inputs, the outputs lose k * results rows, and those whose
     * history is still there keep their bits. A value point is told its true coordinates. */
    CLW_STREAM_ROWS,
    /* The data decides how many rows a block gives; see clw_set_length. The host joins them. */
    CLW_STREAM_VARYING,
    /* The outputs do not grow. Each block gives those of the stream so far, from the state. */
    CLW_STREAM_TOTAL,
    /* The stage streams as its expansion does, so `expand` is called with the unknown length. */
    CLW_STREAM_EXPANDS
};

typedef struct clw_streaming {
    size_t struct_size;
    int32_t kind;
    int64_t step, results;  /* at least 1; every block but the last is a multiple of `step` */
    int64_t history, ahead; /* either may be negative; 0 with state, and in the other kinds */
    int64_t limit;          /* the most rows that an output has, or CLW_UNKNOWN */
    /* Arrays that go from each block to the next, and are zeros at first. A block has them as its
     * last inputs and again as its last outputs, in every callback but `infer`; see
     * clw_stage.state_count. They are never fused. The bits of the results must not depend on
     * where the blocks begin, except in CLW_STREAM_TOTAL, whose blocks are the same in every run.
     */
    size_t state_count;
    const clw_array* const* state;
} clw_streaming;

typedef struct clw_stream {
    size_t struct_size;
    /* Sees unknown lengths, as `infer` does, and calls `emit` once. A stage that cannot stream
     * fails with CLW_INVALID and the reason: "needs all of axis 0 at once". */
    clw_status (*describe)(const clw_stage*, clw_status (*emit)(void* sink, const clw_streaming*),
                           void* sink);
} clw_stream;

/* A job is *live* if any of its sources or sinks is. A live sink is opened with the unknown length
 * of its inputs, is given the regions in order along that axis as soon as they are computed, and
 * shows each at once. If its inputs are not streams, it is driven as any other sink is. Once its
 * reader has gone, it fails with CLW_CLOSED, and the job finishes without it. */
typedef struct clw_live {
    size_t struct_size;
    clw_status (*is_live)(const clw_stage*, int32_t* live);
} clw_live;

#endif
