/* Statuses, arrays, option values and devices, as they cross the ABI. */
#ifndef CLWEAVE_ABI_TYPES_H
#define CLWEAVE_ABI_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t clw_status;
enum {
    CLW_OK = 0,
    CLW_FAILED = 1,  /* the run failed: exit status 1 */
    CLW_INVALID = 2, /* the pipeline or its input is invalid: exit status 2 */
    CLW_CLOSED = 3   /* from a live sink only: its reader has gone */
};

/* NumPy's types. A bool is one byte holding 0 or 1; a complex is its two parts in turn. */
typedef int32_t clw_dtype;
enum {
    CLW_BOOL,
    CLW_INT8,
    CLW_INT16,
    CLW_INT32,
    CLW_INT64,
    CLW_UINT8,
    CLW_UINT16,
    CLW_UINT32,
    CLW_UINT64,
    CLW_FLOAT32,
    CLW_FLOAT64,
    CLW_COMPLEX64,
    CLW_COMPLEX128,
    CLW_DTYPE_COUNT,              /* of the types above, which any operation may be given */
    CLW_FLOAT16 = CLW_DTYPE_COUNT /* for storage; see CLW_OP_FLOAT16 */
};

enum { CLW_MAX_RANK = 8, CLW_UNIT_BYTES = 16, CLW_UNKNOWN = -1 };

/* The type of a row-major array. Element k of an axis lies at start + k * step, in `unit`. */
typedef struct clw_array {
    size_t struct_size;
    clw_dtype dtype;
    int32_t rank;
    int64_t shape[CLW_MAX_RANK]; /* at most one is CLW_UNKNOWN */
    int64_t bound;               /* the most that an unknown length can be; 0 for a stream */
    double rate;                 /* samples a second of the signal behind this array, or 0 */
    double start[CLW_MAX_RANK];
    double step[CLW_MAX_RANK];
    double period[CLW_MAX_RANK]; /* if not 0, positions fold into [-period / 2, period / 2) */
    char unit[CLW_MAX_RANK][CLW_UNIT_BYTES]; /* "s", "Hz", or "" for a plain index */
    /* The frequency to which a radio was tuned. On an axis in "Hz" it is added to every position,
     * after folding; an axis in "s" keeps it for its transform. */
    double centre[CLW_MAX_RANK];
} clw_array;

enum {
    CLW_VALUE_BOOL,     /* in `integer` */
    CLW_VALUE_INTEGER,  /* in `integer` */
    CLW_VALUE_UNSIGNED, /* above INT64_MAX: `integer` holds its bits */
    CLW_VALUE_REAL,
    CLW_VALUE_COMPLEX,
    CLW_VALUE_TEXT,
    CLW_VALUE_LIST,
    CLW_VALUE_MAP
};

typedef struct clw_value {
    size_t struct_size;
    int32_t kind;
    int64_t integer;
    double real, imag;
    const char* text;
    size_t count;
    const struct clw_value* const* items;
    const char* const* keys; /* of a map */
} clw_value;

enum { CLW_DEVICE_CPU, CLW_DEVICE_GPU };

struct clw_kernel;

/* What a kernel may count on. Limits can be below the hardware's: when a built kernel does not
 * fit, the host plans again with smaller ones. */
typedef struct clw_device {
    size_t struct_size;
    const char* name;
    int32_t kind;
    int32_t has_float64;
    int32_t nvidia_capability; /* 90 for sm_90; 0 without NVIDIA's compiler and inline PTX */
    int64_t compute_units;
    int64_t simd_width;   /* work-items that run in step: 32, 64; 1 on a CPU */
    int64_t vector_bytes; /* a CPU's vector register */
    int64_t max_group_size;
    int64_t local_bytes; /* for static `local` arrays of one work-group */
    int64_t cache_bytes;
    int64_t memory_bytes; /* the cap for this job */
    int64_t max_buffer_bytes;
    void* host_data;
    /* Whether a kernel `NAME(global uint* result)` builds and, as one work-group, sets result[0]
     * to 1. It has 256 bytes there, and no prelude. The answer is remembered for this driver. */
    int32_t (*probe)(const struct clw_device*, const struct clw_kernel*);
    /* The choice that `clweave tune` stored under `key`, or ""; valid until the callback returns.
     */
    const char* (*tuning)(const struct clw_device*, const char* key);
    /* For `expand`: how many devices share the job, and whether it keeps checkpoints. Only an
     * expansion that leaves every bit of the result as it is may depend on these. */
    int64_t workers;
    int32_t resumable;
} clw_device;

/* The values that an array can take, as quantised samples have few. Each value, or each part of a
 * complex one, is a multiple of `step` from `low` to `high`. */
typedef struct clw_levels {
    size_t struct_size;
    double step; /* a power of two, or 0 if nothing is known */
    double low, high;
} clw_levels;

/* One use of an operation in a pipeline. Read-only. */
typedef struct clw_stage {
    size_t struct_size;
    const void* host_data;
    const void* user; /* clw_operation.user */
    /* Set by --verify: where the operation picks float32 by itself, it should pick float64. */
    int32_t wide;
    size_t input_count;
    const clw_array* const* inputs;
    const char* const* input_names;
    size_t output_count; /* 0 during `infer` */
    const clw_array* const* outputs;
    const clw_value* options; /* a map, checked and with defaults filled in */
    /* Where the arrays above are a chunk's regions, the stage with its whole arrays; else null. */
    const struct clw_stage* whole;
    /* The stage is a part of a stream; see abi/stream.h. What it computes from the start of its
     * inputs should be laid out in the same way for any length. */
    int32_t streamed;
    size_t state_count;         /* of the last inputs, and of the last outputs; see clw_streaming */
    const int32_t* first_ports; /* for each input, the first input that is the same array */
} clw_stage;

#endif
