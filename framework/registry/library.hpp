// A plugin's file, as the dynamic loader sees it.
#pragma once

#include <clweave/plugin.h>

#include <string>

namespace clweave {

/// Loads a shared library for good, and gives its entry point. An error gives the reason alone.
clw_plugin_entry* open_plugin(const std::string& path);

/// The file of the shared library that holds this code, or "" if the host itself does.
std::string library_of(const void* code);

} // namespace clweave
