/* The clweave plugin ABI. A plugin exports `clweave_plugin` and links nothing of the host's.
 *
 * Rules for every header under abi/:
 * - Each struct starts with its size. Fields are only appended, and a missing field reads as zero.
 * - Pointers passed to a function are borrowed for that call; the callee copies what it keeps.
 * - A callback may run on any thread, and for several stages at once, unless its comment says no.
 * - A callback fails by returning the result of `clw_host.fail`, or the status of a host function
 *   that failed. No exception may cross.
 */
#ifndef CLWEAVE_PLUGIN_H
#define CLWEAVE_PLUGIN_H

#include <clweave/abi/compute.h>
#include <clweave/abi/examples.h>
#include <clweave/abi/expand.h>
#include <clweave/abi/fuse.h>
#include <clweave/abi/host.h>
#include <clweave/abi/io.h>
#include <clweave/abi/operation.h>
#include <clweave/abi/split.h>
#include <clweave/abi/stream.h>
#include <clweave/abi/tune.h>

#define CLW_ABI_VERSION 1
#define CLW_PLUGIN_SYMBOL "clweave_plugin"

#ifdef __cplusplus
#define CLW_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define CLW_EXPORT __attribute__((visibility("default")))
#endif

typedef struct clw_registrar {
    size_t struct_size;
    void* host_data;
    /* The host copies the description. `user` and the extensions must live until unloading. */
    clw_status (*add_operation)(struct clw_registrar*, const clw_operation*);
    /* Offers `service` to all plugins under a versioned name; see clw_host.find_service. */
    clw_status (*add_service)(struct clw_registrar*, const char* name, const void* service);
} clw_registrar;

typedef struct clw_plugin {
    size_t struct_size;
    uint32_t abi_version; /* CLW_ABI_VERSION; a host refuses a higher one than its own */
    const char* name;
    const char* version;
    /* Called once for each registry that loads the plugin, never from two threads at once.
     * `host` stays valid until unloading. */
    clw_status (*load)(const clw_host* host, clw_registrar* registrar);
} clw_plugin;

/* The type of the exported function. Its result lives until unloading. */
typedef const clw_plugin* clw_plugin_entry(void);

#endif
