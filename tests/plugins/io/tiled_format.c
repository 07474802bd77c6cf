/* A format from outside the io plugin. It passes every request on to the format that the file's
 * extension names, cut into a grid of boxes and visited last box first. */
#include <clweave/abi/format.h>
#include <clweave/plugin.h>

#include <stdlib.h>
#include <string.h>

enum { CUTS = 3 };

typedef struct {
    const clw_format* format;
    void* inner;
    size_t item_bytes;
} State;

static const clw_host* host;

static const clw_format* inner_format(const clw_file* file) {
    const char* name = strrchr(file->name, '.') + 1;
    const clw_format* format = NULL;
    for (size_t k = 0; format == NULL || strstr(format->extensions, name) == NULL; ++k) {
        format = host->find_service(file->stage, CLW_SERVICE_FORMAT, k);
    }
    return format;
}

static State* new_state(const clw_file* file) {
    State* state = calloc(1, sizeof *state);
    state->format = inner_format(file);
    return state;
}

static size_t bytes_of(clw_dtype dtype) {
    static const size_t bytes[CLW_DTYPE_COUNT] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16};
    return bytes[dtype];
}

/* Where the box's k-th element lies in the region's data. */
static size_t place(const clw_region* region, const clw_region* box, int64_t k) {
    int64_t index = 0;
    int64_t stride = 1;
    for (int axis = box->rank - 1; axis >= 0; --axis) {
        index += (box->start[axis] - region->start[axis] + k % box->shape[axis]) * stride;
        k /= box->shape[axis];
        stride *= region->shape[axis];
    }
    return (size_t)index;
}

static clw_status move_box(State* state, const clw_region* region, const clw_region* box, char* to,
                           const char* from) {
    const size_t item = state->item_bytes;
    int64_t count = 1;
    for (int axis = 0; axis < box->rank; ++axis) {
        count *= box->shape[axis];
    }
    char* data = malloc((size_t)count * item + 1);
    int64_t rows = box->shape[0];
    clw_status status = to ? state->format->read_region(state->inner, box, data, &rows) : CLW_OK;
    for (int64_t k = 0; k < count; ++k) {
        const size_t at = place(region, box, k) * item;
        memcpy(to ? to + at : data + k * item, to ? data + k * item : from + at, item);
    }
    if (from) {
        const void* filled = data;
        status = state->format->write_region(state->inner, &box, &filled);
    }
    free(data);
    return status;
}

static clw_status move(State* state, const clw_region* region, clw_region box, int axis, char* to,
                       const char* from) {
    if (axis == region->rank) {
        return move_box(state, region, &box, to, from);
    }
    clw_status status = CLW_OK;
    for (int cut = CUTS - 1; cut >= 0 && status == CLW_OK; --cut) {
        const int64_t first = region->shape[axis] * cut / CUTS;
        box.start[axis] = region->start[axis] + first;
        box.shape[axis] = region->shape[axis] * (cut + 1) / CUTS - first;
        status = box.shape[axis] > 0 ? move(state, region, box, axis + 1, to, from) : CLW_OK;
    }
    return status;
}

static clw_status probe(const clw_file* file, clw_contents* contents) {
    return inner_format(file)->probe(file, contents);
}

static clw_status open_reader(const clw_file* file, clw_contents* contents, void** opened) {
    State* state = *opened = new_state(file);
    const clw_status status = state->format->open_reader(file, contents, &state->inner);
    state->item_bytes = bytes_of(contents->type->dtype);
    return status;
}

static clw_status read_region(void* state, const clw_region* region, void* data, int64_t* rows) {
    (void)rows;
    return move(state, region, *region, 0, data, NULL);
}

static void close_reader(void* opened) {
    State* state = opened;
    state->format->close_reader(state->inner);
    free(state);
}

static clw_status check_writer(const clw_file* file) {
    return inner_format(file)->check_writer(file);
}

static clw_status open_writer(const clw_file* file, void** opened, int32_t* access) {
    State* state = *opened = new_state(file);
    state->item_bytes = bytes_of(file->stage->inputs[0]->dtype);
    return state->format->open_writer(file, &state->inner, access);
}

static clw_status write_region(void* state, const clw_region* const* regions,
                               const void* const* data) {
    return move(state, regions[0], *regions[0], 0, NULL, data[0]);
}

static clw_status finish_writer(void* opened) {
    State* state = opened;
    return state->format->finish_writer(state->inner);
}

static void close_writer(void* opened) {
    State* state = opened;
    state->format->close_writer(state->inner);
    free(state);
}

static const clw_format tiled = {
    .struct_size = sizeof(clw_format),
    .name = "tiled",
    .extensions = "",
    .read_options = "dtype shape offset columns",
    .write_options = "rate encoding",
    .probe = probe,
    .open_reader = open_reader,
    .read_region = read_region,
    .close_reader = close_reader,
    .check_writer = check_writer,
    .open_writer = open_writer,
    .write_region = write_region,
    .finish_writer = finish_writer,
    .close_writer = close_writer,
};

static clw_status load(const clw_host* lent, clw_registrar* registrar) {
    host = lent;
    return registrar->add_service(registrar, CLW_SERVICE_FORMAT, &tiled);
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "tiled", "1.0.0", load};
    return &plugin;
}
