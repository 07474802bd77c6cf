// Operations that are written in YAML, and the files that define and import them.
#pragma once

#include "core/yaml.hpp"
#include "registry/registry.hpp"

namespace clweave {

/// In one list; see also most_expanded_stages.
inline constexpr size_t most_stages = 1000;
/// Of loops and definitions inside one another, and of imports.
inline constexpr size_t deepest_nesting = 32;
inline constexpr size_t most_parameters = 256; ///< of one definition
inline constexpr size_t most_imported_files = 256;

/// What an operation's description leaves out. The nodes belong to `file`.
struct Definition {
    const DefinitionFile* file = nullptr;
    const YamlNode* name = nullptr;
    const YamlNode* stages = nullptr;
    const YamlNode* outputs = nullptr; ///< null for the last stage's result
    std::map<std::string, const YamlNode*> defaults;
};

/// A pipeline or a library, with its `define` and `import` read. Stages are checked where used.
class DefinitionFile {
  public:
    /// The files of one tree of imports, so that each is read once.
    struct Imports {
        std::map<std::string, std::shared_ptr<const DefinitionFile>> done; ///< by canonical path
        std::vector<std::pair<std::string, std::string>> open; ///< canonical path, and name
    };

    DefinitionFile(YamlFile text, bool is_built_in, Imports& imports);
    DefinitionFile(const DefinitionFile&) = delete;
    DefinitionFile& operator=(const DefinitionFile&) = delete;

    static std::shared_ptr<const DefinitionFile> read(YamlFile text, bool is_built_in = false);

    /// Without those that it imports.
    [[nodiscard]] const std::vector<LoadedOperation>& definitions() const { return own_; }

    /// What `op: name` means in this file: a definition that the file has or imports, or else an
    /// operation of the registry. An unknown name is an error with a suggestion.
    [[nodiscard]] const LoadedOperation& find(const std::string& name,
                                              const Registry& registry) const;

    /// Refuses a definition, here or imported, with the name of a built-in of the first release.
    void check_names(const Registry& registry) const;

    /// The file's $pipeline_dir.
    [[nodiscard]] std::string folder() const;

    const YamlFile yaml;
    const bool built_in;

  private:
    void import_file(const YamlNode& path, Imports& imports);
    void add_visible(const LoadedOperation& operation, const YamlNode& at);

    std::vector<LoadedOperation> own_;
    std::vector<std::shared_ptr<const DefinitionFile>> imported_;
    std::map<std::string, const LoadedOperation*> visible_;
};

/// The `stages` of a pipeline, a loop or a definition; `what` is "pipeline" and so on.
const YamlNode& stage_list(const YamlFile& file, const YamlNode& owner, const char* what);

/// A port, and the id of the array that it gives.
struct PortSource {
    const YamlNode* name;
    const YamlNode* id;
};

/// Reads `outputs` or `collect`: one id, a list of ids, or a mapping from port names to ids.
std::vector<PortSource> port_sources(const YamlNode& ports);

} // namespace clweave
