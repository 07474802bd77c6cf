// h5py's LZF filter. Debian's plugin for it links neither liblzf nor libhdf5, and cannot be loaded.
#include "library.hpp"

#include <dlfcn.h>

namespace clweave::hdf5 {
namespace {

constexpr H5Z_filter_t lzf_id = 32000;

/// liblzf's lzf_decompress, which returns the length or 0.
unsigned (*lzf_decompress)(const void* from, unsigned bytes, void* to, unsigned room) = nullptr;

/// The third setting is the size of a chunk.
size_t unpack_lzf(unsigned flags, size_t count, const unsigned* settings, size_t bytes,
                  size_t* room, void** chunk) {
    if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3 || bytes > UINT32_MAX) {
        return 0;
    }
    // An earlier filter, such as a checksum, may have added a little.
    const unsigned most = std::max(settings[2], settings[2] + 64);
    void* plain = H5allocate_memory(most, false);
    const unsigned length =
        plain == nullptr ? 0 : lzf_decompress(*chunk, static_cast<unsigned>(bytes), plain, most);
    if (length != 0) {
        std::swap(*chunk, plain);
        *room = most;
    }
    H5free_memory(plain);
    return length;
}

} // namespace

void provide_filters(hid_t creation) {
    if (H5Pget_filter_by_id2(creation, lzf_id, nullptr, nullptr, nullptr, 0, nullptr, nullptr) <
            0 ||
        H5Zfilter_avail(lzf_id) > 0) {
        return;
    }
    void* library = dlopen("liblzf.so.1", RTLD_NOW);
    lzf_decompress = reinterpret_cast<decltype(lzf_decompress)>(
        library == nullptr ? nullptr : dlsym(library, "lzf_decompress"));
    if (lzf_decompress == nullptr) {
        throw failure("this file needs liblzf, which cannot be loaded (", text_or_empty(dlerror()),
                      "); install that library")
            .at("path");
    }
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_id, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
    checked(H5Zregister(&filter));
}

} // namespace clweave::hdf5
