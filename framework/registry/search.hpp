// Where plugins are looked for. The working directory is never among those places unasked.
#pragma once

#include <string>
#include <vector>

namespace clweave {

/// The folder that holds bin/ and lib/clweave: an install, wherever it was moved, or a build.
std::string install_prefix();

/// The plugins that come with clweave.
inline std::string own_plugin_folder() { return install_prefix() + "/lib/clweave"; }

/// The user's data folder if it exists, then CLWEAVE_PLUGIN_PATH, then `asked`.
std::vector<std::string> further_plugin_folders(const std::vector<std::string>& asked);

} // namespace clweave
