// A shared library that a plugin loads in the first job that needs it, instead of linking it.
#pragma once

#include <clweave/sdk/error.hpp>

#include <dlfcn.h>

namespace clweave {

/// Derive from it, with CLWEAVE_IMPORT for each function. The library is never unloaded.
class LoadedLibrary {
  public:
    /// If the library is missing, the error says that `user` needs it, and points at `option`.
    LoadedLibrary(const char* name, const char* user, const char* option)
        : name_(name), user_(user), option_(option), handle_(found(dlopen(name, RTLD_NOW))) {}

  protected:
    [[nodiscard]] void* find(const char* symbol) const { return found(find_if_present(symbol)); }
    [[nodiscard]] void* find_if_present(const char* symbol) const { return dlsym(handle_, symbol); }

  private:
    void* found(void* result) const {
        if (result == nullptr) {
            throw failure(user_, " needs ", name_, ", which cannot be loaded (",
                          text_or_empty(dlerror()), "); install that library")
                .at(option_);
        }
        return result;
    }

    const char* name_;
    const char* user_;
    const char* option_;
    void* handle_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a member's
#define CLWEAVE_IMPORT(name)                                                                       \
    decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
// NOLINTEND(bugprone-macro-parentheses)

} // namespace clweave
