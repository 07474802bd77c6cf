// A format's library, loaded by the first job that needs it. Linking would slow the start of every
// job, and a machine without the library could read no file at all.
#pragma once

#include <clweave/abi/format.h>
#include <clweave/sdk/loaded_library.hpp>
#include <clweave/sdk/stage.hpp>

#include <pthread.h>

namespace clweave::io {

class SharedLibrary : public LoadedLibrary {
  public:
    explicit SharedLibrary(const char* name) : LoadedLibrary(name, "this file", "path") {}
};

/// For libraries that are not thread-safe, and may call libhdf5; see CLW_SERVICE_HDF5_LOCK.
class Hdf5Mutex {
  public:
    explicit Hdf5Mutex(const Stage& stage) {
        static pthread_mutex_t own = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        const auto offered = stage.services<pthread_mutex_t>(CLW_SERVICE_HDF5_LOCK);
        mutex_ = offered.empty() ? &own : const_cast<pthread_mutex_t*>(offered.front());
    }

    void lock() const { pthread_mutex_lock(mutex_); }
    void unlock() const { pthread_mutex_unlock(mutex_); }

  private:
    pthread_mutex_t* mutex_;
};

} // namespace clweave::io
