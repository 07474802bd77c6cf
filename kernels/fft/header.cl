typedef {{real}} real;
typedef {{real}}2 cplx;
// A buffer that holds only some slabs at a time has an element at its index plus `shift`.
// `swapped` is true at every other use of a block of the ring.
#define PASS_PARAMS CLW_PARAMS, global cplx* between, global cplx* ring, clw_index shift, bool swapped
#define PASS_ARGS CLW_ARGS, between, ring, shift, swapped
