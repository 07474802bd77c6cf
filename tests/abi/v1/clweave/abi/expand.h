/* Expansion: an operation that stands for a subgraph of other operations. */
#ifndef CLWEAVE_ABI_EXPAND_H
#define CLWEAVE_ABI_EXPAND_H

#include <clweave/abi/types.h>

#define CLW_EXTENSION_EXPAND "clweave.expand/1"

/* Arrays are numbered: the stage's inputs from 0, then each added stage's outputs. */
typedef struct clw_subgraph {
    size_t struct_size;
    void* host_data;
    /* Adds a stage of any loaded operation, private ones too, and gives the number of its first
     * output. `options` is a map, checked as a pipeline's are. `names` may be null. */
    clw_status (*add_stage)(struct clw_subgraph*, const char* operation, size_t input_count,
                            const int32_t* inputs, const char* const* names,
                            const clw_value* options, int32_t* first_output);
    /* Valid until the next call on this subgraph. */
    clw_status (*get_type)(struct clw_subgraph*, int32_t array, const clw_array** type);
    /* Names the stage's next output, which must have the dtype and shape that `infer` gave. */
    clw_status (*add_output)(struct clw_subgraph*, int32_t array);
} clw_subgraph;

typedef struct clw_expand {
    size_t struct_size;
    /* Adding nothing leaves the stage as it is. Added stages are expanded in their turn. The result
     * must suit every device of the job, so this is called for each kind among them, with the least
     * memory of any, and the device's `probe` and `tuning` may be null. */
    clw_status (*expand)(const clw_stage*, const clw_device*, clw_subgraph*);
} clw_expand;

#endif
