/* The format "shuffled" hands a matrix of bytes to the format "_plot" in tiles, last first. */
#include <clweave/abi/format.h>
#include <clweave/plugin.h>

#include <string.h>

enum { TILE_ROWS = 2, TILE_COLUMNS = 37 };

static const clw_host* host;
static const clw_format* plot;

static clw_status check_writer(const clw_file* file) {
    size_t index = 0;
    do {
        plot = host->find_service(file->stage, CLW_SERVICE_FORMAT, index++);
    } while (strcmp(plot->name, "_plot") != 0);
    return plot->check_writer(file);
}

static clw_status open_writer(const clw_file* file, void** state, int32_t* access) {
    clw_status status = plot->open_writer(file, state, access);
    if (status == CLW_OK && *access != CLW_ACCESS_ANY) {
        status = host->fail(CLW_FAILED, NULL, "plot asks for an order");
    }
    *access = CLW_ACCESS_WHOLE;
    return status;
}

static clw_status write_region(void* state, const clw_region* const* at, const void* const* data) {
    const int64_t columns = at[0]->shape[1];
    clw_status status = CLW_OK;
    for (int64_t right = columns; right > 0; right -= TILE_COLUMNS) {
        for (int64_t bottom = at[0]->shape[0]; bottom > 0 && !status; bottom -= TILE_ROWS) {
            const int64_t top = bottom > TILE_ROWS ? bottom - TILE_ROWS : 0;
            const int64_t left = right > TILE_COLUMNS ? right - TILE_COLUMNS : 0;
            const clw_region tile = {sizeof tile, 2, {top, left}, {bottom - top, right - left}};
            char packed[TILE_ROWS * TILE_COLUMNS];
            for (int64_t row = top; row < bottom; ++row) {
                memcpy(packed + (row - top) * tile.shape[1],
                       (const char*)data[0] + row * columns + left, tile.shape[1]);
            }
            status = plot->write_region(state, &(const clw_region*){&tile}, &(const void*){packed});
        }
    }
    return status;
}

static clw_status finish_writer(void* state) { return plot->finish_writer(state); }

static void close_writer(void* state) { plot->close_writer(state); }

static clw_status load(const clw_host* lent, clw_registrar* registrar) {
    static const clw_format shuffled = {.struct_size = sizeof shuffled,
                                        .name = "shuffled",
                                        .write_options = "header",
                                        .check_writer = check_writer,
                                        .open_writer = open_writer,
                                        .write_region = write_region,
                                        .finish_writer = finish_writer,
                                        .close_writer = close_writer};
    host = lent;
    return registrar->add_service(registrar, CLW_SERVICE_FORMAT, &shuffled);
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "shuffled", "1.0.0", load};
    return &plugin;
}
