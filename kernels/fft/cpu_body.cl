// A tile is one row, or groups of `width` transforms that lie across the vectors. A group's stages
// go back and forth between two slots. Each holds the real parts, then `imag` further on the
// imaginary ones; element k of a transform is at k * width + its lane.
//
// A run is a vector of complex values that are neighbours along a row, or across columns. A pass
// that can move one at once defines LOAD_RUN, STORE_RUN and the macros that go with them.
typedef {{vector}} vector_t;
typedef unaligned_{{vector}} unaligned_t;
typedef {{across}} across_t; // one number of each transform in a group
enum { lanes = {{lanes}}, run = lanes / 2, line = 64 / (int)sizeof(cplx) };
enum { width = {{width}}, tile_width = {{tile_width}}, imag = {{plane}}, slot = 2 * imag + 2 * line };
real slots[{{slots}} * slot] __attribute__((aligned(64))), spare[slot] __attribute__((aligned(64)));
#define RE(data, k) ((across_t*)(data))[k]
#define IM(data, k) ((across_t*)((data) + imag))[k]
#ifndef IS_LIVE
#define IS_LIVE(row) true
#endif
#ifdef LOAD_RUN
#define UNROLL_LOADS _Pragma("nounroll")
#else
#define UNROLL_LOADS _Pragma("unroll")
#define CAN_LOAD_RUN(row) false
#define LOAD_RUN(row, k) 0
#define LOAD_SOON(later, row, k)
#endif
#ifdef STORE_RUN
#define UNROLL_STORES _Pragma("nounroll")
#else
#define UNROLL_STORES _Pragma("unroll")
#define CAN_STORE_RUN(row) false
#define STORE_RUN(row, k, value)
#define STORE_SOON(later, row, k)
#define STREAMS false
#endif
#define GET_RUN(to, row, k, across)                                                                \
    if (CAN_LOAD_RUN(row) && IS_LIVE((row) + across * (run - 1))) {                                \
        to = LOAD_RUN(row, k);                                                                     \
    } else {                                                                                       \
        real parts[lanes];                                                                         \
        UNROLL_LOADS for (int e = 0; e < run; ++e) {                                               \
            const cplx value = LOAD((row) + across * e, (k) + !across * e);                        \
            parts[2 * e] = value.x, parts[2 * e + 1] = value.y;                                    \
        }                                                                                          \
        to = *(unaligned_t*)parts;                                                                 \
    }
#define PUT_RUN(from, row, k, across)                                                              \
    if (CAN_STORE_RUN(row) && IS_LIVE((row) + across * (run - 1))) {                               \
        STORE_RUN(row, k, from);                                                                   \
    } else {                                                                                       \
        real parts[lanes];                                                                         \
        *(unaligned_t*)parts = from;                                                               \
        UNROLL_STORES for (int e = 0; e < run; ++e)                                                \
            STORE((row) + across * e, (k) + !across * e, ((cplx)(parts[2 * e], parts[2 * e + 1]))); \
    }
// The stages of rows fetch the next tile as they go, so that memory is busy while they compute.
#define FETCH(lines)                                                                               \
    _Pragma("unroll") for (int e = 0; e < lines; ++e) LOAD_SOON({{later}}, first_row, fetched + e * line); \
    if (!STREAMS) _Pragma("unroll") for (int e = 0; e < lines; ++e) STORE_SOON({{later}}, first_row, fetched + e * line); \
    fetched += lines * line;
{{load_columns}}
#pragma nounroll
for (int group = 0; group < tile_width / width && IS_LIVE(group * width); ++group) {
    const int first_row = group * width;
    real *const ping = {{ping}}, *const pong = {{pong}};
    int fetched = 0;
    {{steps}}
}
{{store_columns}}
#undef RE
#undef IM
#undef IS_LIVE
#undef UNROLL_LOADS
#undef UNROLL_STORES
#undef CAN_LOAD_RUN
#undef CAN_STORE_RUN
#undef LOAD_RUN
#undef STORE_RUN
#undef LOAD_SOON
#undef STORE_SOON
#undef STREAMS
#undef GET_RUN
#undef PUT_RUN
#undef FETCH
