/* A plugin in plain C, on the ABI itself. Any compiler will do, and any language that can export a
 * C function. Every struct starts with its size, and the fields left out are zero. */
#include <clweave/plugin.h>

#include <string.h>

static clw_status infer(const clw_stage* stage, clw_outputs* outputs) {
    return outputs->add(outputs, stage->inputs[0]);
}

static clw_status describe(const clw_stage* stage, const clw_device* device,
                           clw_status (*emit)(void*, const clw_point*), void* sink) {
    /* The host has checked the only option, and filled in its default. As a table it needs no
     * printing, which would depend on the locale, and one program serves all its values. */
    const float mu = (float)stage->options->items[0]->real;
    const clw_table table = {sizeof table, CLW_FLOAT32, 1, &mu};
    const clw_table* tables[] = {&table};
    const clw_point point = {
        .struct_size = sizeof point,
        .form = CLW_POINT_VALUE,
        .cost = 40,
        .body = "return copysign(log1p(table0[0] * fabs(in0)) / log1p(table0[0]), in0);",
        .table_count = 1,
        .tables = tables};
    (void)device;
    return emit(sink, &point);
}

static clw_status list_examples(const void* user, clw_status (*emit)(void*, const clw_example*),
                                void* sink) {
    const clw_example example = {sizeof example, "[{op: random, shape: 999}, {op: mulaw}]", 0};
    (void)user;
    return emit(sink, &example);
}

static const void* extension(const void* user, const char* name) {
    static const clw_point_extension point = {sizeof point, describe};
    static const clw_examples examples = {sizeof examples, list_examples};
    (void)user;
    if (strcmp(name, CLW_EXTENSION_POINT) == 0) {
        return &point;
    }
    return strcmp(name, CLW_EXTENSION_EXAMPLES) == 0 ? &examples : NULL;
}

static clw_status load(const clw_host* host, clw_registrar* registrar) {
    const clw_port in = {.struct_size = sizeof in, .name = "x", .dtypes = 1U << CLW_FLOAT32};
    const clw_port out = {.struct_size = sizeof out, .name = "out"};
    const clw_value usual = {.struct_size = sizeof usual, .kind = CLW_VALUE_REAL, .real = 255};
    const clw_option mu = {.struct_size = sizeof mu,
                           .name = "mu",
                           .help = "How strongly small values are raised",
                           .type = CLW_OPTION_REAL,
                           .fallback = &usual,
                           .has_range = 1,
                           .minimum = 1,
                           .maximum = 65535};
    const clw_operation operation = {
        .struct_size = sizeof operation,
        .name = "mulaw",
        .help = "Compresses a signal: sign(x) * log(1 + mu * abs(x)) / log(1 + mu).",
        .flags = CLW_OP_UNKNOWN_LENGTH,
        .input_count = 1,
        .inputs = (const clw_port*[]){&in},
        .output_count = 1,
        .outputs = (const clw_port*[]){&out},
        .option_count = 1,
        .options = (const clw_option*[]){&mu},
        .infer = infer,
        .extension = extension};
    (void)host;
    return registrar->add_operation(registrar, &operation);
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "mulaw", "1.0.0", load};
    return &plugin;
}
