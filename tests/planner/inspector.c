/* An operation that reports, as a warning, what the host knows of its two inputs. */
#include <clweave/plugin.h>

#include <stdio.h>
#include <string.h>

static const clw_host* host;

static clw_status infer(const clw_stage* stage, clw_outputs* outputs) {
    return outputs->add(outputs, stage->inputs[0]);
}

static clw_status expand(const clw_stage* stage, const clw_device* device, clw_subgraph* graph) {
    const clw_levels* levels;
    clw_status status = host->input_levels(stage, 0, &levels);
    if (status != CLW_OK) {
        return status;
    }
    char text[160];
    snprintf(text, sizeof text, "<%.17g %.17g %.17g %d>", levels->step, levels->low, levels->high,
             stage->first_ports[1]);
    host->warn(stage, text);
    const int32_t first = 0;
    int32_t result;
    status = graph->add_stage(graph, "transpose", 1, &first, NULL, NULL, &result);
    return status != CLW_OK ? status : graph->add_output(graph, result);
}

static const void* extension(const void* user, const char* name) {
    static const clw_expand table = {sizeof table, expand};
    return strcmp(name, CLW_EXTENSION_EXPAND) == 0 ? &table : NULL;
}

static clw_status load(const clw_host* functions, clw_registrar* registrar) {
    host = functions;
    const clw_port x = {sizeof x, "x", "", (1 << CLW_DTYPE_COUNT) - 1};
    const clw_port y = {sizeof y, "y", "", (1 << CLW_DTYPE_COUNT) - 1};
    const clw_port* ports[] = {&x, &y};
    const clw_operation operation = {.struct_size = sizeof operation,
                                     .name = "inspect",
                                     .help = "For tests, on 1-D arrays.",
                                     .input_count = 2,
                                     .inputs = ports,
                                     .output_count = 1,
                                     .outputs = ports,
                                     .infer = infer,
                                     .extension = extension};
    return registrar->add_operation(registrar, &operation);
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "inspector", "1.0.0", load};
    return &plugin;
}
