// The keys of real values, integers and bools: unsigned integers that sort as the values do.
typedef {{value}} value_t;
typedef {{key}} key_t;
#define LAST_KEY (~(key_t)0)

CLW_INLINE key_t key_of(value_t x) { return {{key_of_x}}; }
CLW_INLINE value_t value_of(key_t key) { return {{value_of_key}}; }
CLW_INLINE bool is_nan(value_t x) { return {{is_nan}}; }
CLW_INLINE bool precedes(key_t a, key_t b) { return a < b; }
CLW_INLINE uint digit_of(key_t key, int shift) { return (uint)(key >> shift) & 255; }
