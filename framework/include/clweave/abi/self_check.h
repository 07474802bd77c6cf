/* Services by which the host finds a driver that computes wrong values. */
#ifndef CLWEAVE_ABI_SELF_CHECK_H
#define CLWEAVE_ABI_SELF_CHECK_H

#include <clweave/abi/types.h>

#define CLW_SERVICE_IDENTITY "clweave.identity/1"

enum { CLW_VERDICT_UNKNOWN, CLW_VERDICT_RIGHT, CLW_VERDICT_WRONG };

/* A relation between a stage's inputs and outputs that the host's processor can test. On a driver
 * that is not known to be good, the host runs each new kernel of the operation once on random
 * inputs: floating values from 0.25 to 1, and integers of at most 100 in size. */
typedef struct clw_identity {
    size_t struct_size;
    const char* operation; /* one with kernels, of the plugin that offers this */
    /* The arrays are dense, with the types of the stage's ports. Rounding must never make the
     * verdict CLW_VERDICT_WRONG. */
    clw_status (*test)(const clw_stage*, const void* const* inputs, const void* const* outputs,
                       int32_t* verdict);
} clw_identity;

#define CLW_SERVICE_DEVICE_TEST "clweave.device_test/1"

/* A small job for `clweave doctor`. An operation with an identity, or a sink that fails on wrong
 * values, must judge it. */
typedef struct clw_device_test {
    size_t struct_size;
    const char* title;
    const char* stages; /* a YAML list on one line, as it would follow `stages:` */
} clw_device_test;

#endif
