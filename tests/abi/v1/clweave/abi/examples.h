/* Examples: the jobs on which `clweave test-plugin` checks an operation against itself. */
#ifndef CLWEAVE_ABI_EXAMPLES_H
#define CLWEAVE_ABI_EXAMPLES_H

#include <clweave/abi/types.h>

#define CLW_EXTENSION_EXAMPLES "clweave.examples/1"

typedef struct clw_example {
    size_t struct_size;
    /* A YAML list of stages that uses the operation, as it would follow `stages:`. It needs no
     * sink, and may use any loaded operation. $pipeline_dir is the folder of the plugin's file. */
    const char* stages;
    /* The relative L2 error by which two ways of running it may differ. If 0, that is 1e-5 in
     * single precision and 1e-12 in double. Integers always compare exactly. */
    double tolerance;
} clw_example;

typedef struct clw_examples {
    size_t struct_size;
    /* Calls `emit` once for each example. */
    clw_status (*list)(const void* user, clw_status (*emit)(void* sink, const clw_example*),
                       void* sink);
} clw_examples;

#endif
