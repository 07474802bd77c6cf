// A format's library, loaded by the first job that needs it. Linking would slow the start of every
// job, and a machine without the library could read no file at all.
#pragma once

#include <clweave/abi/format.h>
#include <clweave/sdk/stage.hpp>

#include <dlfcn.h>
#include <pthread.h>

namespace clweave::io {

/// Derive from it, with CLWEAVE_IMPORT for each function. The library is never unloaded.
class SharedLibrary {
  public:
    explicit SharedLibrary(const char* name)
        : name_(name), handle_(found(dlopen(name, RTLD_NOW))) {}

  protected:
    [[nodiscard]] void* find(const char* symbol) const { return found(find_if_present(symbol)); }
    [[nodiscard]] void* find_if_present(const char* symbol) const { return dlsym(handle_, symbol); }

  private:
    void* found(void* result) const {
        if (result == nullptr) {
            throw failure("this file needs ", name_, ", which cannot be loaded (",
                          text_or_empty(dlerror()), "); install that library")
                .at("path");
        }
        return result;
    }

    const char* name_;
    void* handle_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a member's
#define CLWEAVE_IMPORT(name)                                                                       \
    decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
// NOLINTEND(bugprone-macro-parentheses)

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
