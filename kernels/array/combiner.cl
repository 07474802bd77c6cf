// What a reduction accumulates. `combine` is associative and commutative, to rounding.
#define INLINE static inline __attribute__((always_inline))

typedef {{input}} input_t;
typedef {{result}} result_t;

#if {{finds_index}}
typedef struct {
#if defined(__SPIR32__) || defined(__SPIR64__)
    // Mesa's Rusticl, which compiles through SPIR, loses the index if padding comes before it.
    union {
        {{value}} value;
        long word;
    };
#else
    {{value}} value;
#endif
    long index;
} total_t;

INLINE total_t lift(input_t x, long index) {
    const total_t total = {.value = x, .index = index};
    return total;
}

INLINE total_t nothing(void) { return lift({{identity}}, LONG_MAX); }

INLINE total_t shifted(total_t total, long rows) {
    total.index += rows;
    return total;
}

// Totals also pass as an array of words, whose bits must be repeatable, so the padding gets zeros.
INLINE void save(total_t total, global total_t* to) {
    union {
        long words[sizeof(total_t) / 8];
        total_t total;
    } bits = {.words = {0} };
    bits.total.value = total.value;
    bits.total.index = total.index;
#pragma unroll
    for (int k = 0; k < sizeof(total_t) / 8; ++k) {
        ((global long*)to)[k] = bits.words[k];
    }
}
#else
typedef {{value}} total_t;

INLINE total_t lift(input_t x, long index) { return {{converted}}; }

INLINE total_t nothing(void) { return {{identity}}; }

INLINE total_t shifted(total_t total, long rows) { return total; }

INLINE void save(total_t total, global total_t* to) { *to = total; }
#endif

INLINE total_t combine(total_t a, total_t b) { return {{combined}}; }

INLINE result_t finish(total_t total, long count) { return {{finished}}; }

