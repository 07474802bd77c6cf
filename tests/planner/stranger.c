/* A plugin that the framework has never heard of, written against the C ABI alone. */
#include <clweave/plugin.h>

#include <stdio.h>
#include <string.h>

typedef struct {
    const char* name;
    const char* declarations;
    const char* body; /* of a point; null for a row, which doubles its input */
    int32_t registers;
    int64_t local_bytes;
} recipe;

static const recipe recipes[] = {
    {"halve", "", "return in0 * 0.5f;"},
    /* Its helper lacks CLW_OWN, so two of these cannot share a kernel. */
    {"clashing", "float plus_one(float x) { return x + 1; }", "return plus_one(in0);"},
    {"broken", "", "return no_such_name;"},
    {"double_row", "", NULL, 16, 0},
    {"register_hog", "", NULL, 250, 0},
    {"local_hog", "", NULL, 16, 1 << 20},
};

static clw_status infer(const clw_stage* stage, clw_outputs* outputs) {
    return outputs->add(outputs, stage->inputs[0]);
}

static clw_status describe_point(const clw_stage* stage, const clw_device* device,
                                 clw_status (*emit)(void*, const clw_point*), void* sink) {
    const recipe* own = stage->user;
    const clw_point point = {sizeof point, CLW_POINT_VALUE, 1, own->declarations, own->body};
    return emit(sink, &point);
}

/* Takes runs of three, which no neighbour offers, so the host must exchange on both sides. */
static clw_status describe_row(const clw_stage* stage, const clw_device* device, int32_t lanes,
                               int32_t run, clw_status (*emit)(void*, const clw_row*), void* sink) {
    const recipe* own = stage->user;
    const clw_array* x = stage->inputs[0];
    const int64_t span = 3 * (lanes > 0 ? lanes : 1);
    char body[96];
    snprintf(body, sizeof body, "for (int j = 0; j < %d; ++j) out[j] = in[j] + in[j];",
             (int)((x->shape[x->rank - 1] + span - 1) / span * 3));
    const clw_row row = {sizeof row, lanes, 3, 3, own->registers, own->local_bytes, "", body};
    return emit(sink, &row);
}

static clw_status describe_anchor(const clw_stage* stage, const clw_device* device,
                                  clw_status (*emit)(void*, const clw_anchor*), void* sink) {
    const clw_anchor anchor = {sizeof anchor, 1, 1, 1};
    return emit(sink, &anchor);
}

/* The state is the count of elements. */
static clw_status prepare(const clw_stage* stage, clw_builder* builder, void** state) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < stage->inputs[0]->rank; ++axis) {
        count *= stage->inputs[0]->shape[axis];
    }
    const clw_hook load = {sizeof load, 0, 0, 1, {count}, 1};
    const clw_hook store = {sizeof store, 1, 0, 1, {count}, 1};
    const clw_hook* hooks[] = {&load, &store};
    const char* source = "CLW_KERNEL void twice(CLW_PARAMS) {\n"
                         "    const clw_index k = get_group_id(0);\n"
                         "    store0(k, load0(k) + load0(k));\n"
                         "}\n";
    const clw_kernel kernel = {sizeof kernel, "twice", source, {1, 1, 1}, 2, hooks};
    int32_t number;
    *state = (void*)(intptr_t)count;
    return builder->add_kernel(builder, &kernel, &number);
}

static clw_status enqueue(void* state, clw_queue* queue) {
    const int64_t groups[] = {(intptr_t)state, 1, 1};
    return queue->launch(queue, 0, groups, 0, NULL);
}

static const void* extension(const void* user, const char* name) {
    static const clw_point_extension point = {sizeof point, describe_point};
    static const clw_row_extension row = {sizeof row, describe_row};
    static const clw_anchor_extension anchor = {sizeof anchor, describe_anchor};
    static const clw_compute compute = {sizeof compute, prepare, enqueue};
    if (((const recipe*)user)->body != NULL) {
        return strcmp(name, CLW_EXTENSION_POINT) == 0 ? &point : NULL;
    }
    if (strcmp(name, CLW_EXTENSION_ROW) == 0) {
        return &row;
    }
    if (strcmp(name, CLW_EXTENSION_ANCHOR) == 0) {
        return &anchor;
    }
    return strcmp(name, CLW_EXTENSION_COMPUTE) == 0 ? &compute : NULL;
}

static clw_status load(const clw_host* host, clw_registrar* registrar) {
    const clw_port x = {sizeof x, "x", "", 1 << CLW_FLOAT32 | 1 << CLW_COMPLEX64};
    const clw_port* ports[] = {&x};
    clw_status status = CLW_OK;
    for (size_t k = 0; k < sizeof recipes / sizeof *recipes && status == CLW_OK; ++k) {
        const clw_operation operation = {.struct_size = sizeof operation,
                                         .name = recipes[k].name,
                                         .help = "For tests.",
                                         .user = &recipes[k],
                                         .input_count = 1,
                                         .inputs = ports,
                                         .output_count = 1,
                                         .outputs = ports,
                                         .infer = infer,
                                         .extension = extension};
        status = registrar->add_operation(registrar, &operation);
    }
    return status;
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "stranger", "1.0.0", load};
    return &plugin;
}
