typedef long payload_t;

INLINE payload_t payload_of(CLW_PARAMS, clw_index row) { return load0(row); }

// The running sum of the mask is one more than a kept element's row in the output.
INLINE void emit(CLW_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                 input_t keep, payload_t flat_index, total_t kept) {
    const long lengths[] = { {{lengths}} }; // the first is not used
    if (keep) {
#pragma unroll
        for (int axis = {{rank}} - 1; axis > 0; --axis) {
            store0((clw_index)(kept - 1), axis, flat_index % lengths[axis]);
            flat_index /= lengths[axis];
        }
        store0((clw_index)(kept - 1), 0, flat_index);
    }
    if (row == count - 1) {
        clw_set_length(kept);
    }
}
