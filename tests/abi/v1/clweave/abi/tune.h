/* Taking part in `clweave tune`.
 *
 * A key names one decision, such as the tiles of a product, and starts with the plugin's name and
 * a version: "matmul/1 float32 large". `prepare` reads the stored choice with clw_device.tuning,
 * and must fall back on its default for a choice that it cannot parse or that does not fit.
 */
#ifndef CLWEAVE_ABI_TUNE_H
#define CLWEAVE_ABI_TUNE_H

#include <clweave/abi/types.h>

#define CLW_EXTENSION_TUNE "clweave.tune/1"

typedef struct clw_search {
    size_t struct_size;
    void* host_data;
    /* Keys are searched one after another, in the order in which they first appear. */
    clw_status (*add_candidate)(struct clw_search*, const char* key, const char* choice);
    /* Small, awkward inputs, one for each port, to which the same keys apply. A candidate is
     * rejected unless it agrees with the default on these as well as on the stage's own. */
    clw_status (*add_trial)(struct clw_search*, size_t count, const clw_array* const* inputs);
} clw_search;

typedef struct clw_tune {
    size_t struct_size;
    clw_status (*list)(const clw_stage*, const clw_device*, clw_search*);
    /* A pipeline with this operation's usual sizes, for `clweave tune` with no file. Null if none;
     * otherwise valid until the thread's next call. */
    const char* (*workload)(const void* user, const clw_device*);
} clw_tune;

#endif
