#include "library.hpp"

#include <cerrno>

namespace clweave::hdf5 {
namespace {

pthread_mutex_t* library_mutex = nullptr;

} // namespace

void Turn::use(pthread_mutex_t* mutex) {
    library_mutex = mutex;
    // The library's clean-up at exit crashes on a file that it failed to close, as on a full disk.
    H5dont_atexit();
}

Turn::Turn() {
    pthread_mutex_lock(library_mutex);
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    errno = 0;
}

Turn::~Turn() {
    H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
    pthread_mutex_unlock(library_mutex);
}

LibraryError LibraryError::latest() {
    const int code = errno;
    using Text = std::array<char, 300>;
    Text cause{};
    const auto keep = [](unsigned, const H5E_error2_t* error, void* to) -> herr_t {
        Text& text = *static_cast<Text*>(to);
        // Below a missing filter lies only the search for its plugin.
        if (text[0] == '\0' && error->desc != nullptr && error->maj_num != H5E_PLUGIN) {
            std::string_view(error->desc).copy(text.data(), text.size() - 1);
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep, &cause);
    return {cause.data(), code};
}

Id& Id::operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
}

Id::~Id() {
    if (id_ >= 0) {
        const Turn turn;
        H5Idec_ref(id_);
    }
}

Id make_space(const Shape& shape) {
    const std::vector<hsize_t> lengths(shape.begin(), shape.end());
    return Id(shape.empty()
                  ? H5Screate(H5S_SCALAR)
                  : H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
}

Id select(hid_t dataset, const Region& region) {
    Id space(H5Dget_space(dataset));
    if (!region.shape.empty()) {
        const std::vector<hsize_t> start(region.start.begin(), region.start.end());
        const std::vector<hsize_t> count(region.shape.begin(), region.shape.end());
        checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                    nullptr));
    }
    return space;
}

std::vector<std::string> dataset_names(hid_t file) {
    std::vector<std::string> names;
    const auto visit = [](hid_t, const char* name, const H5O_info_t* info, void* to) noexcept {
        try {
            if (info->type == H5O_TYPE_DATASET && !std::string_view(name).starts_with("#refs#/")) {
                static_cast<std::vector<std::string>*>(to)->emplace_back(name);
            }
            return 0;
        } catch (const std::bad_alloc&) {
            return -1;
        }
    };
#if H5_VERSION_GE(1, 12, 0)
    checked(H5Ovisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names, H5O_INFO_BASIC));
#else
    checked(H5Ovisit2(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names, H5O_INFO_BASIC));
#endif
    return names;
}

} // namespace clweave::hdf5
