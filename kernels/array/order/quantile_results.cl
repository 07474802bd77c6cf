// Quantile q lies weights[q] of the way from the element of rank ranks[q] to the next.
typedef {{result}} result_t;

CLW_INLINE result_t between(result_t low, result_t high, result_t weight) {
{{between}}
}

CLW_INLINE void give(CLW_PARAMS, int q, clw_index line, key_t low, key_t high, result_t weight,
                     bool has_nan) {
    store0({{at}}, has_nan ? (result_t)NAN : between(value_of(low), value_of(high), weight));
}
