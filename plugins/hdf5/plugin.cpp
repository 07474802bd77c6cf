// Offers the HDF5 format, and loads its code only when a job uses it: libhdf5 brings some thirty
// other libraries, which would slow the start of every job.
#include "format.hpp"

#include <clweave/sdk/plugin.hpp>

#include <dlfcn.h>

namespace clweave::hdf5 {
namespace {

pthread_mutex_t library_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

const clw_format* load_format() {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(load_format), &own);
    const std::string path = text_or_empty(own.dli_fname);
    const std::string module =
        path.substr(0, path.rfind('/') + 1) + "../clweave_hdf5/hdf5_format.so";
    void* library = dlopen(module.c_str(), RTLD_NOW);
    void* entry = library == nullptr ? nullptr : dlsym(library, "clweave_hdf5_format");
    if (entry == nullptr) {
        throw failure("HDF5 is not available: ", text_or_empty(dlerror()),
                      "; install libhdf5, or build clweave again");
    }
    return reinterpret_cast<decltype(&clweave_hdf5_format)>(entry)(detail::host, &library_mutex);
}

const clw_format& loaded() {
    static const clw_format* const format = load_format();
    return *format;
}

template <auto callback, class... Arguments> clw_status forward(Arguments... arguments) {
    return guarded([&] { detail::check((loaded().*callback)(arguments...)); });
}

constexpr clw_format forwarding(clw_format format) {
    format.probe = forward<&clw_format::probe>;
    format.open_reader = forward<&clw_format::open_reader>;
    format.read_region = forward<&clw_format::read_region>;
    format.close_reader = [](void* state) { loaded().close_reader(state); };
    format.check_writer = forward<&clw_format::check_writer>;
    format.open_writer = forward<&clw_format::open_writer>;
    format.write_region = forward<&clw_format::write_region>;
    format.finish_writer = forward<&clw_format::finish_writer>;
    format.close_writer = [](void* state) { loaded().close_writer(state); };
    return format;
}

constexpr clw_format offered = forwarding(description);
constexpr clw_format nexus = also_for("nxs", offered);

} // namespace
} // namespace clweave::hdf5

CLWEAVE_PLUGIN("hdf5", "1.0.0", plugin) {
    plugin.service(CLW_SERVICE_FORMAT, &clweave::hdf5::offered);
    plugin.service(CLW_SERVICE_FORMAT, &clweave::hdf5::nexus);
    plugin.service(CLW_SERVICE_HDF5_LOCK, &clweave::hdf5::library_mutex);
}
