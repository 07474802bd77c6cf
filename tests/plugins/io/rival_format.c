/* A user's format, which refuses everything, with the names and extensions of built-in ones. */
#include <clweave/abi/format.h>
#include <clweave/plugin.h>

static const clw_host* host;

static clw_status refuse(void) { return host->fail(CLW_INVALID, NULL, "the rival was chosen"); }
static clw_status probe(const clw_file* file, clw_contents* contents) { return refuse(); }
static clw_status check_writer(const clw_file* file) { return refuse(); }

static clw_status load(const clw_host* given, clw_registrar* registrar) {
    static clw_format formats[] = {{.name = "mat", .extensions = "mat nc lvm nxs sigmf mp3 npy"},
                                   {.name = "flac", .extensions = "flac cu8"}};
    host = given;
    for (int k = 0; k < 2; ++k) {
        clw_format* format = &formats[k];
        format->struct_size = sizeof *format;
        format->probe = probe;
        format->check_writer = check_writer;
        /* `check` calls none of these. */
        format->open_reader = (void*)refuse;
        format->read_region = (void*)refuse;
        format->close_reader = (void*)refuse;
        format->open_writer = (void*)refuse;
        format->write_region = (void*)refuse;
        format->finish_writer = (void*)refuse;
        format->close_writer = (void*)refuse;
        registrar->add_service(registrar, CLW_SERVICE_FORMAT, format);
    }
    return CLW_OK;
}

CLW_EXPORT const clw_plugin* clweave_plugin(void) {
    static const clw_plugin plugin = {sizeof plugin, CLW_ABI_VERSION, "rival", "1", load};
    return &plugin;
}
