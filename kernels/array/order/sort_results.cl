// `sort` gives the values. `argsort` gives their origins: where in the line each one was.
#define GIVES_ORIGINS {{gives_origins}}
typedef {{place}} place_t;

CLW_INLINE void give(CLW_PARAMS, clw_index line, clw_index k, key_t key, place_t origin) {
#if GIVES_ORIGINS
    store0({{at}}, (long)origin);
#else
    store0({{at}}, value_of(key));
#endif
}
