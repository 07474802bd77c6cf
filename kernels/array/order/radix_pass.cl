// One pass of a radix sort moves each line's keys, in a stable way, into the order of the 8 bits
// from `shift` on. A work-group takes one segment of a line. The first pass reads the input.
#define GROUP {{group}}
#define DIGITS 256

typedef struct {
    clw_index line, segment, first, end;
} segment_t;

CLW_INLINE segment_t segment_of(clw_index number, clw_index count, clw_index size,
                                clw_index segments) {
    const clw_index segment = number % segments, first = segment * size;
    return (segment_t){number / segments, segment, first, first + min(size, count - first)};
}

CLW_INLINE key_t key_at(CLW_PARAMS, global const key_t* keys, bool is_first, clw_index count,
                        clw_index line, clw_index k) {
    return is_first ? key_of(value_at(CLW_ARGS, line, k)) : keys[line * count + k];
}
