// A CPU's instructions that steer its caches. PoCL's own prefetch() does nothing.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define clw_prefetch(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define clw_prefetch(address) prefetch((global const uchar*)(address), 1)
#endif

// A store past the caches needs an aligned address. Without `volatile`, LLVM would merge the two
// stores into a plain one.
#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(__x86_64__)
#define clw_stream(type, address, value, wanted)                                                   \
    if ((wanted) && (size_t)(address) % sizeof(type) == 0) {                                       \
        __builtin_nontemporal_store(value, (global type*)(address));                               \
    } else if (__builtin_constant_p(wanted) && !(wanted)) {                                        \
        *(address) = (value);                                                                      \
    } else {                                                                                       \
        *(volatile __typeof__(*(address))*)(address) = (value);                                    \
    }
#else
#define clw_stream(type, address, value, wanted) *(address) = (value);
#endif
