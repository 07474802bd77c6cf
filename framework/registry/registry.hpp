// The operations and services of the loaded plugins.
#pragma once

#include <clweave/plugin.h>
#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/description.hpp>
#include <clweave/sdk/fuse.hpp>

#include <map>
#include <set>

namespace clweave {

struct LoadedOperation : Description {
    std::string plugin;
    std::string file;
    clw_operation callbacks{}; ///< only `user`, `infer` and `extension` are kept

    template <class Extension> [[nodiscard]] const Extension* extension(const char* id) const {
        return callbacks.extension == nullptr
                   ? nullptr
                   : static_cast<const Extension*>(callbacks.extension(callbacks.user, id));
    }
};

/// Plugins stay loaded for the life of the process, so a registry is a plain value.
class Registry {
  public:
    /// Loads each .so file in a folder, once. One that cannot be loaded gets a warning.
    void load_folder(const std::string& folder);

    /// Loads a plugin whole or not at all; an error names the file and the reason.
    void load_file(const std::string& path);

    /// Adds a plugin that is already in the process; `file` is for messages.
    void add(const clw_plugin* plugin, const std::string& file);

    /// An unknown name is an error with a suggestion.
    [[nodiscard]] const LoadedOperation& find(const std::string& name,
                                              bool also_private = false) const;

    /// The public operations, by name.
    [[nodiscard]] std::vector<const LoadedOperation*> operations() const;

    /// The file that defines an operation, or a plugin, of this name.
    [[nodiscard]] std::optional<std::string> owner_of(const std::string& name) const;

    /// The file of each plugin, by name.
    [[nodiscard]] const std::map<std::string, std::string>& plugins() const { return plugins_; }

    [[nodiscard]] const void* service(std::string_view name, size_t index) const;

  private:
    std::map<std::string, std::shared_ptr<const LoadedOperation>> operations_;
    std::vector<std::pair<std::string, const void*>> services_;
    std::map<std::string, std::string> plugins_; ///< the file of each name
    std::set<std::string> files_;
};

/// Loads clweave's own plugins, the user's, those in CLWEAVE_PLUGIN_PATH, and those in `folders`.
Registry standard_registry(const std::vector<std::string>& folders = {});

} // namespace clweave
