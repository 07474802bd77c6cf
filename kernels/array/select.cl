// The running sum of the mask is one more than a kept element's place in the output.
INLINE void emit(CLW_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                 input_t keep, total_t kept) {
    if (keep) {
        store0((clw_index)(kept - 1), load0(row));
    }
    if (row == count - 1) {
        clw_set_length(kept);
    }
}

