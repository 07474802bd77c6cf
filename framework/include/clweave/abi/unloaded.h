/* The plugins that are installed, and that did not load because a library of theirs is missing. */
#ifndef CLWEAVE_ABI_UNLOADED_H
#define CLWEAVE_ABI_UNLOADED_H

/* The host offers this service once for each such plugin. It is a C string that names the plugin
 * and the library, for the end of an error about something that the plugin might have offered. */
#define CLW_SERVICE_UNLOADED_PLUGIN "clweave.unloaded_plugin/1"

#endif
