#include "registry/search.hpp"

#include "core/system.hpp"

#include <filesystem>

#include <dlfcn.h>
#include <link.h>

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

// The path of libclweave, or nothing in a program. The loader's own may be relative, so it is
// resolved before the working directory can change.
const std::filesystem::path own_library = []() -> std::filesystem::path {
    Dl_info info{};
    void* map = nullptr;
    if (dladdr1(&own_library, &info, &map, RTLD_DL_LINKMAP) == 0) {
        return {};
    }
    std::error_code ignored;
    return std::filesystem::canonical(static_cast<link_map*>(map)->l_name, ignored);
}();

} // namespace

std::string install_prefix() {
    const auto file = own_library.empty() ? boost::dll::program_location() : own_library;
    return file.parent_path().parent_path();
}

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
