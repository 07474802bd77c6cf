// Stores each running sum, which needs nothing else.
typedef int payload_t;

INLINE payload_t payload_of(CLW_PARAMS, clw_index row) { return 0; }

INLINE void emit(CLW_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                 input_t value, payload_t payload, total_t sum) {
    store0({{to}}, sum);
}
