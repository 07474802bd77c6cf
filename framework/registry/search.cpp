#include "registry/search.hpp"

#include "core/system.hpp"

#include <filesystem>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/runtime_symbol_info.hpp>

namespace clweave {
namespace {

// A relative XDG_DATA_HOME or HOME would start at the working directory, so it counts as unset.
std::string user_plugin_folder() {
    for (const auto& [variable, below] :
         {std::pair{"XDG_DATA_HOME", ""}, std::pair{"HOME", "/.local/share"}}) {
        if (const auto base = environment(variable); base.starts_with('/')) {
            return base + below + "/clweave/plugins";
        }
    }
    return "";
}

} // namespace

std::string install_prefix() { return boost::dll::program_location().parent_path().parent_path(); }

std::vector<std::string> further_plugin_folders(const std::vector<std::string>& asked) {
    auto folders = split(environment("CLWEAVE_PLUGIN_PATH"), ':');
    std::error_code ignored;
    if (const auto user = user_plugin_folder(); std::filesystem::exists(user, ignored)) {
        folders.insert(folders.begin(), user);
    }
    folders.insert(folders.end(), asked.begin(), asked.end());
    // In other search paths an empty entry is the working directory.
    std::erase(folders, "");
    return folders;
}

} // namespace clweave
