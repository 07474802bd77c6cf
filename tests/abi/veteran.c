/* A plugin as it was built when ABI 1 was frozen. It sees only the headers in v1/, so its structs
 * keep their sizes while the host's grow. Its operations are for 1-D float32 arrays. */
#include <clweave/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const clw_host* host;

static clw_status infer_same(const clw_stage* stage, clw_outputs* outputs) {
    if (stage->inputs[0]->rank != 1) {
        return host->fail(CLW_INVALID, "in", "takes one axis");
    }
    return outputs->add(outputs, stage->inputs[0]);
}

/* squares: a source of k * k. */

static clw_status infer_squares(const clw_stage* stage, clw_outputs* outputs) {
    const clw_array type = {sizeof type, CLW_FLOAT32, 1, {stage->options->items[0]->integer}};
    return outputs->add(outputs, &type);
}

static clw_status open_counter(const clw_stage* stage, void** state, int32_t* access) {
    (void)stage;
    *state = calloc(1, sizeof(double));
    *access = CLW_ACCESS_ANY;
    return *state != NULL ? CLW_OK : host->fail(CLW_FAILED, NULL, "out of memory");
}

static clw_status read_squares(void* state, const clw_region* region, void* data, int64_t* rows) {
    (void)state;
    (void)rows;
    for (int64_t k = 0; k < region->shape[0]; ++k) {
        ((float*)data)[k] = (float)((region->start[0] + k) * (region->start[0] + k));
    }
    return CLW_OK;
}

/* total: a sink that prints the sum. */

static clw_status infer_total(const clw_stage* stage, clw_outputs* outputs) {
    (void)stage;
    (void)outputs;
    return CLW_OK;
}

static clw_status add_up(void* state, const clw_region* const* regions, const void* const* data) {
    for (int64_t k = 0; k < regions[0]->shape[0]; ++k) {
        *(double*)state += ((const float*)data[0])[k];
    }
    return CLW_OK;
}

static clw_status finish_total(void* state) {
    (void)state;
    return CLW_OK;
}

static clw_status print_total(void* state) {
    printf("%.0f\n", *(double*)state);
    return CLW_OK;
}

/* halve: a point. */

static clw_status describe_halve(const clw_stage* stage, const clw_device* device,
                                 clw_status (*emit)(void*, const clw_point*), void* sink) {
    const float half = 0.5F;
    const clw_table table = {sizeof table, CLW_FLOAT32, 1, &half};
    const clw_point point = {.struct_size = sizeof point,
                             .body = "return in0 * table0[0];",
                             .table_count = 1,
                             .tables = (const clw_table*[]){&table}};
    (void)stage;
    (void)device;
    return emit(sink, &point);
}

/* step: x[k] - x[k - 1], as an anchor with a halo. */

static clw_status prepare_step(const clw_stage* stage, clw_builder* builder, void** state) {
    const int64_t length = stage->inputs[0]->shape[0];
    const clw_hook load = {sizeof load, 0, 0, 1, {length}, 1};
    const clw_hook store = {sizeof store, 1, 0, 1, {length}, 1};
    const clw_kernel kernel = {sizeof kernel,
                               "difference",
                               "CLW_KERNEL void difference(CLW_PARAMS, float weight) {\n"
                               "    const clw_index k = get_group_id(0);\n"
                               "    store0(k, load0(k) - (k > 0 ? weight * load0(k - 1) : 0));\n"
                               "}",
                               {1, 1, 1},
                               2,
                               (const clw_hook*[]){&load, &store}};
    int32_t number = 0;
    const clw_status status = builder->add_kernel(builder, &kernel, &number);
    *state = (void*)(intptr_t)length; /* NOLINT(performance-no-int-to-ptr): the whole state */
    return status;
}

static clw_status enqueue_step(void* state, clw_queue* queue) {
    const float one = 1;
    const clw_argument weight = {sizeof weight, 0, &one, sizeof one};
    return queue->launch(queue, 0, (int64_t[]){(intptr_t)state, 1, 1}, 1,
                         (const clw_argument*[]){&weight});
}

static clw_status describe_step(const clw_stage* stage, const clw_device* device,
                                clw_status (*emit)(void*, const clw_anchor*), void* sink) {
    const clw_anchor anchor = {sizeof anchor, 1, 1, 2};
    (void)stage;
    (void)device;
    return emit(sink, &anchor);
}

static clw_status split_step(const clw_stage* stage, clw_piece* piece) {
    (void)stage;
    piece->inputs[0]->start[0] = piece->output->start[0] -= 1;
    piece->inputs[0]->shape[0] = piece->output->shape[0] += 1;
    return CLW_OK;
}

/* slope: stands for `step` and then `halve`. */

static clw_status expand_slope(const clw_stage* stage, const clw_device* device, clw_subgraph* g) {
    const clw_value none = {sizeof none, CLW_VALUE_MAP};
    int32_t arrays[3] = {0};
    clw_status status = g->add_stage(g, "step", 1, &arrays[0], NULL, &none, &arrays[1]);
    (void)stage;
    (void)device;
    if (status == CLW_OK) {
        status = g->add_stage(g, "halve", 1, &arrays[1], NULL, &none, &arrays[2]);
    }
    return status == CLW_OK ? g->add_output(g, arrays[2]) : status;
}

static const void* extension(const void* user, const char* name) {
    static const clw_source source = {sizeof source, open_counter, read_squares, free};
    static const clw_sink sink = {sizeof sink,  open_counter, add_up,
                                  finish_total, print_total,  free};
    static const clw_point_extension point = {sizeof point, describe_halve};
    static const clw_compute compute = {sizeof compute, prepare_step, enqueue_step};
    static const clw_anchor_extension anchor = {sizeof anchor, describe_step};
    static const clw_split split = {sizeof split, split_step};
    static const clw_expand expand = {sizeof expand, expand_slope};
    static const struct {
        const char* operation;
        const char* name;
        const void* table;
    } offered[] = {
        {"squares", CLW_EXTENSION_SOURCE, &source}, {"total", CLW_EXTENSION_SINK, &sink},
        {"halve", CLW_EXTENSION_POINT, &point},     {"step", CLW_EXTENSION_COMPUTE, &compute},
        {"step", CLW_EXTENSION_ANCHOR, &anchor},    {"step", CLW_EXTENSION_SPLIT, &split},
        {"slope", CLW_EXTENSION_EXPAND, &expand}};
    for (size_t k = 0; k < sizeof offered / sizeof *offered; ++k) {
        if (strcmp(user, offered[k].operation) == 0 && strcmp(name, offered[k].name) == 0) {
            return offered[k].table;
        }
    }
    return NULL;
}

static clw_status load(const clw_host* given, clw_registrar* registrar) {
    const clw_port port = {sizeof port, "x", "", 1U << CLW_FLOAT32};
    const clw_port* ports[] = {&port};
    const clw_option count = {sizeof count, "count", "", CLW_OPTION_INTEGER, 1, NULL, 1, 1, 1000};
    const clw_option* options[] = {&count};
    const clw_operation operations[] = {
        {.name = "squares", .output_count = 1, .option_count = 1, .infer = infer_squares},
        {.name = "total", .input_count = 1, .infer = infer_total},
        {.name = "halve", .input_count = 1, .output_count = 1, .infer = infer_same},
        {.name = "step", .input_count = 1, .output_count = 1, .infer = infer_same},
        {.name = "slope", .input_count = 1, .output_count = 1, .infer = infer_same}};
    clw_status status = CLW_OK;
    host = given;
    for (size_t k = 0; k < sizeof operations / sizeof *operations && status == CLW_OK; ++k) {
        clw_operation operation = operations[k];
        operation.struct_size = sizeof operation;
        operation.user = operation.name;
        operation.inputs = operation.outputs = ports;
        operation.options = options;
        operation.extension = extension;
        status = registrar->add_operation(registrar, &operation);
    }
    return status;
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "veteran", "1.0.0", load};
    return &plugin;
}
