typedef {{element}} payload_t;

INLINE payload_t payload_of(CLW_PARAMS, clw_index row) { return load0(row); }

// The running sum of the mask is one more than a kept element's place in the output.
INLINE void emit(CLW_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                 input_t keep, payload_t element, total_t kept) {
    if (keep) {
        store0((clw_index)(kept - 1), element);
    }
    if (row == count - 1) {
        clw_set_length(kept);
    }
}

