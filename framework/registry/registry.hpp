// The operations and services of the loaded plugins.
#pragma once

#include "registry/hints.hpp"

#include <clweave/abi/self_check.h>
#include <clweave/plugin.h>
#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/description.hpp>
#include <clweave/sdk/fuse.hpp>

#include <map>
#include <set>

namespace clweave {

struct Definition;
class DefinitionFile;

/// A plugin's operation, a definition, or the loop. A node's operation is never a definition.
struct LoadedOperation : Description {
    std::string plugin;
    std::string file;
    clw_operation callbacks{};                    ///< only `user`, `infer` and `extension` are kept
    std::shared_ptr<const Definition> definition; ///< see registry/definitions.hpp
    bool is_loop = false;
    decltype(clw_identity::test) identity = nullptr;

    /// Whether clweave gained it after the first release, so that a user may take its name.
    [[nodiscard]] bool is_later_built_in() const { return (flags & CLW_OP_LATER_BUILT_IN) != 0; }
    [[nodiscard]] bool is_built_in() const;

    template <class Extension> [[nodiscard]] const Extension* extension(const char* id) const {
        return callbacks.extension == nullptr
                   ? nullptr
                   : static_cast<const Extension*>(callbacks.extension(callbacks.user, id));
    }
};

/// Plugins stay loaded for the life of the process, so a registry is a plain value.
class Registry {
  public:
    /// Holds only the loop.
    Registry();

    /// Loads the plugins and the definitions that come with clweave.
    void load_built_ins();

    /// Loads each .so file in a folder, and each .yaml file that has `define`, once. One that
    /// cannot be loaded gets a warning, unless it only lacks a library; see unloaded_plugins.
    void load_folder(const std::string& folder);

    /// Loads a plugin whole or not at all; an error names the file and the reason.
    void load_file(const std::string& path);

    /// Adds a plugin that is already in the process; `file` is for messages.
    void add(const clw_plugin* plugin, const std::string& file);

    /// An unknown name is an error with a suggestion.
    [[nodiscard]] const LoadedOperation& find(const std::string& name,
                                              bool also_private = false) const;

    /// For clweave's own definitions and expansions: the built-in of this name, private or not.
    /// If a user's operation hides it, its name has a prefix, by which `find` also knows it.
    [[nodiscard]] const LoadedOperation& find_built_in(const std::string& name) const;

    /// The operation that holds this name for good, if any; a later built-in never does.
    [[nodiscard]] const LoadedOperation* holder_of(const std::string& name) const;

    /// The public operations, by name.
    [[nodiscard]] std::vector<const LoadedOperation*> operations() const;

    /// The file of the operation, or the plugin, that holds this name for good.
    [[nodiscard]] std::optional<std::string> owner_of(const std::string& name) const;

    /// The file of each compiled plugin, by name. A later built-in's name has a prefix.
    [[nodiscard]] const std::map<std::string, std::string>& plugins() const { return plugins_; }

    /// Those of plugins() that are not clweave's own, and offer a service such as a file format.
    [[nodiscard]] const std::set<std::string>& service_plugins() const { return serving_; }

    /// A sentence on each plugin that lacks a library. It is for a job that may have needed one.
    [[nodiscard]] const std::vector<std::string>& unloaded_plugins() const { return unloaded_; }

    [[nodiscard]] const void* service(std::string_view name, size_t index) const;

    [[nodiscard]] const Hints& hints() const { return hints_; }

  private:
    using Operations = std::map<std::string, std::shared_ptr<const LoadedOperation>>;

    [[nodiscard]] Operations with(const std::vector<LoadedOperation>& added) const;
    void load_or_warn(const std::function<void()>& load);
    [[nodiscard]] std::string advice_on(const std::string& name) const;
    void load_definitions(const std::string& path, bool built_in);

    Operations operations_;
    std::vector<std::shared_ptr<const DefinitionFile>> definition_files_;
    std::vector<std::pair<std::string, const void*>> services_;
    std::map<std::string, std::string> plugins_; ///< the file of each name
    std::set<std::string> serving_;
    std::set<std::string> files_;
    std::vector<std::string> unloaded_;
    Hints hints_;
};

/// Loads clweave's own plugins, the user's, those in CLWEAVE_PLUGIN_PATH, and those in `folders`.
Registry standard_registry(const std::vector<std::string>& folders = {});

} // namespace clweave
