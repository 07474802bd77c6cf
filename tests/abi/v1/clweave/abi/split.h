/* Splitting: computing a region of a stage's result from regions of its inputs.
 *
 * The host walks these rules back from the sinks to cut a job into chunks. Without a rule, a value
 * point follows broadcasting, a gather needs its inputs whole, and a compute operation runs whole.
 *
 * A point is described once, for the whole stage, and sees the whole arrays' coordinates in every
 * chunk. A compute operation is prepared as if its regions were all there is; clw_stage.whole and
 * clw_queue.region tell it the rest. Whatever decides its rounding should come from the whole
 * stage, so that the bits are the same however the job is cut.
 *
 * Partial results combine by expansion: a long sum stands for a stage that sums each of some fixed
 * runs, which splits, and a stage that sums those totals.
 */
#ifndef CLWEAVE_ABI_SPLIT_H
#define CLWEAVE_ABI_SPLIT_H

#include <clweave/abi/io.h>

#define CLW_EXTENSION_SPLIT "clweave.split/1"

/* The host clips every region to its array, so a halo may reach past an end. */
typedef struct clw_piece {
    size_t struct_size;
    /* The region that is wanted, which is not empty. It is the same for all outputs: a stage whose
     * outputs differ in shape runs whole. A compute operation may enlarge it to what it would
     * compute, such as whole rows or a halo, and the host drops the excess.
     * Where the length is unknown, this is a share of the bound. A compute operation may then set
     * shape[0] to the most that the share can give, and the host joins the results in order. */
    clw_region* output;
    /* Whole on entry; lower each to what is needed. A gather may leave one empty. */
    clw_region* const* inputs;
    /* The piece's time, as the bytes that a copy on the device would move in that time. The host
     * takes 0 to mean the bytes of the regions. */
    double work;
} clw_piece;

typedef struct clw_split {
    size_t struct_size;
    /* Called many times for each chunk, so it should be quick. It may not depend on the device. */
    clw_status (*needs)(const clw_stage*, clw_piece*);
} clw_split;

#endif
