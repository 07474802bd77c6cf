/* A plugin in C alone. NAME is its operation's, PLUGIN its own, and ABI the version it claims. */
#include <clweave/plugin.h>

#include <string.h>

#ifndef PLUGIN
#define PLUGIN NAME
#endif
#ifndef ABI
#define ABI CLW_ABI_VERSION
#endif

static clw_status infer(const clw_stage* stage, clw_outputs* outputs) {
    return outputs->add(outputs, stage->inputs[0]);
}

static clw_status describe(const clw_stage* stage, const clw_device* device,
                           clw_status (*emit)(void*, const clw_point*), void* sink) {
    /* The size stops before `scatter`, as an older plugin's would: the host must not read on. */
    const clw_point point = {.struct_size = offsetof(clw_point, scatter),
                             .form = CLW_POINT_VALUE,
                             .body = "return 1 - in0;",
                             .table_count = 1000};
    (void)stage;
    (void)device;
    return emit(sink, &point);
}

static const void* extension(const void* user, const char* name) {
    static const clw_point_extension point = {sizeof point, describe};
    (void)user;
    return strcmp(name, CLW_EXTENSION_POINT) == 0 ? &point : NULL;
}

static clw_status load(const clw_host* host, clw_registrar* registrar) {
    const clw_port port = {.struct_size = sizeof port, .name = "x", .dtypes = 1U << CLW_FLOAT32};
    const clw_port* ports[] = {&port};
    const clw_operation operation = {.struct_size = sizeof operation,
                                     .name = NAME,
                                     .help = "Gives 1 - x.",
                                     .input_count = 1,
                                     .inputs = ports,
                                     .output_count = 1,
                                     .outputs = ports,
                                     .infer = infer,
                                     .extension = extension};
    (void)host;
    return registrar->add_operation(registrar, &operation);
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, ABI, PLUGIN, "1.0.0", load};
    return &plugin;
}
