/* Functions that the host lends to every plugin. All are thread-safe. */
#ifndef CLWEAVE_ABI_HOST_H
#define CLWEAVE_ABI_HOST_H

#include <clweave/abi/types.h>

/* An expression option, typed and translated to the body of a value point. */
typedef struct clw_expression {
    size_t struct_size;
    clw_dtype dtype;
    int32_t cost;
    const char* declarations;
    const char* body;
    const char* failure;      /* as in clw_point */
    uint32_t lengths;         /* bit k is set if the value depends on the length of axis k */
    const clw_levels* levels; /* of its values, from those of the stage's inputs */
} clw_expression;

/* Results are valid until the calling thread next calls the same function. */
typedef struct clw_host {
    size_t struct_size;
    /* Records why the running callback fails, and returns `status`. The message points at
     * `option`, or at the stage if that is null. Call it on the callback's thread. */
    clw_status (*fail)(clw_status status, const char* option, const char* message);
    /* Tells the user, once however often it is repeated. */
    void (*warn)(const clw_stage*, const char* message);
    /* Fills each {{name}} in `text`. A hole with no value, or a value with no hole, fails. */
    clw_status (*render)(const char* text, size_t count, const char* const* names,
                         const char* const* values, const char** result);
    /* Compiles `option` over the stage's inputs, for the shape and axes of `output`. The result is
     * cast to `dtype` unless that is -1. `device` is null when only the type is wanted. */
    clw_status (*compile_expression)(const clw_stage*, const char* option, const clw_array* output,
                                     clw_dtype dtype, const clw_device* device,
                                     const clw_expression** result);
    /* The index-th service that any loaded plugin offers under `name`, or null past the last. */
    const void* (*find_service)(const clw_stage*, const char* name, size_t index);
    /* In `infer`: the stage reads this file, which no option need name. If it changes, so does the
     * job, and an earlier checkpoint is refused. */
    void (*reads_file)(const clw_stage*, const char* path);
    /* The levels of an input's values. In `expand`, and in the points that it asks, the host
     * follows them through the points before the stage. Elsewhere it goes by the dtype. */
    clw_status (*input_levels)(const clw_stage*, size_t port, const clw_levels** result);
} clw_host;

#endif
