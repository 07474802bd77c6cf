// Stores each running sum.
INLINE void emit(CLW_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                 input_t value, total_t sum) {
    store0({{to}}, sum);
}

