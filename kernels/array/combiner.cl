// What a reduction accumulates. `combine` is associative and commutative, to rounding.
#define INLINE static inline __attribute__((always_inline))

typedef {{input}} input_t;
typedef {{result}} result_t;

#if {{finds_index}}
typedef struct {
    {{value}} value;
    long index;
} total_t;

INLINE total_t lift(input_t x, long index) {
    const total_t total = {x, index};
    return total;
}

INLINE total_t nothing(void) { return lift({{identity}}, LONG_MAX); }

// Field by field, since Rusticl gets a choice between two structs wrong.
INLINE total_t either(bool is_a, total_t a, total_t b) {
    return lift(is_a ? a.value : b.value, is_a ? a.index : b.index);
}

INLINE total_t shifted(total_t total, long rows) {
    total.index += rows;
    return total;
}
#else
typedef {{value}} total_t;

INLINE total_t lift(input_t x, long index) { return {{converted}}; }

INLINE total_t nothing(void) { return {{identity}}; }

INLINE total_t shifted(total_t total, long rows) { return total; }
#endif

INLINE total_t combine(total_t a, total_t b) { return {{combined}}; }

INLINE result_t finish(total_t total, long count) { return {{finished}}; }

