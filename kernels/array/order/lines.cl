// A line is the elements along the axis. The array is [outer, count, INNER], so it has
// outer * INNER lines.
#define INNER {{inner}}

CLW_INLINE value_t value_at(CLW_PARAMS, clw_index line, clw_index k) { return load0({{at}}); }
