// libhdf5, for one thread at a time, with owned identifiers and with its errors as exceptions.
#pragma once

#include <clweave/sdk/io.hpp>

#include <memory>

#include <hdf5.h>
#include <pthread.h>

namespace clweave::hdf5 {

/// Every call into the library needs a turn. Turns may nest.
class Turn {
  public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    /// Before the first turn; see CLW_SERVICE_HDF5_LOCK.
    static void use(pthread_mutex_t* mutex);

  private:
    H5E_auto2_t printer_ = nullptr; ///< of a program that uses the library too
    void* printer_data_ = nullptr;
};

/// The deepest cause of the call that has just failed.
struct LibraryError {
    std::string cause;
    int system_code;

    static LibraryError latest();
};

template <class Result> Result checked(Result result) {
    if (result < 0) {
        throw LibraryError::latest();
    }
    return result;
}

/// An identifier of any kind.
class Id {
  public:
    Id() = default;
    explicit Id(hid_t id) : id_(checked(id)) {}
    Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Id& operator=(Id&& other) noexcept;
    ~Id();

    operator hid_t() const { return id_; }
    /// Closing flushes, and so can fail.
    void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

  private:
    hid_t id_ = H5I_INVALID_HID;
};

/// Gives the library a dataset's filters where it finds no plugin for them.
void provide_filters(hid_t creation);

Id make_space(const Shape& shape);

/// The dataset's space, with only `region` selected.
Id select(hid_t dataset, const Region& region);

/// The paths of a file's datasets, without the first slash, and without the parts of MATLAB's
/// cells.
std::vector<std::string> dataset_names(hid_t file);

/// The type of a dtype in memory. Complex numbers and bools are as h5py has them.
Id make_type(Dtype dtype);

/// The dtype that holds a stored type's values, and the type in which to read them.
struct Reading {
    Dtype dtype;
    Id type;
};

/// Refuses what is not numbers; `what` begins the message.
Reading reading_of(hid_t stored, const std::string& what);

} // namespace clweave::hdf5
