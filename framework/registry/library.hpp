// A plugin's file, as the dynamic loader sees it.
#pragma once

#include <clweave/plugin.h>
#include <clweave/sdk/error.hpp>

namespace clweave {

/// An exception came through the dynamic loader, which still holds its lock. The process must not
/// go on: a driver's threads would wait for that lock for ever.
struct LoaderBroken : Error {
    explicit LoaderBroken(const std::string& message) : Error(CLW_FAILED, message) {}
};

/// A plugin needs a library that is not installed.
struct LibraryMissing : Error {
    explicit LibraryMissing(const std::string& message) : Error(CLW_FAILED, message) {}
};

/// Loads a shared library for good, and gives its entry point. An error gives the reason alone.
clw_plugin_entry* open_plugin(const std::string& path);

/// The file of the shared library that holds this code, or "" if the host itself does.
std::string library_of(const void* code);

} // namespace clweave
