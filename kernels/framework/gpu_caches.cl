// A GPU's instruction that fetches memory into the cache which all units share.
#ifdef __NV_CL_C_VERSION
#define clw_prefetch(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#else
#define clw_prefetch(address)
#endif
