#include "registry/definitions.hpp"

#include "core/system.hpp"
#include "registry/definition_syntax.hpp"

#include <clweave/sdk/suggest.hpp>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace clweave {
namespace {

constexpr int pipeline_version = 1;

void check_top_level(const YamlFile& file) {
    const YamlNode& root = file.root();
    if (root.kind != YamlNode::map) {
        throw file.error(root, "a pipeline is a mapping; put its list of stages under 'stages:'");
    }
    // A later version may have keys that this one lacks, so the version comes first.
    if (const YamlNode* version = root.find("version")) {
        if (version->text != cat(pipeline_version) &&
            version->text != cat(pipeline_version, ".0")) {
            throw file.error(*version, "the pipeline has version '", version->text,
                             "' and this clweave reads version ", pipeline_version,
                             "; correct the number, or update clweave");
        }
    }
    file.check_keys(root, {"version", "name", "description", "params", "plugin_paths", "import",
                           "define", "stages"});
}

Error error_at_name(const LoadedOperation& operation, const std::string& message) {
    return operation.definition->file->yaml.error(*operation.definition->name, message);
}

} // namespace

DefinitionFile::DefinitionFile(YamlFile text, bool is_built_in, Imports& imports)
    : yaml(std::move(text)), built_in(is_built_in) {
    check_top_level(yaml);
    if (const YamlNode* paths = yaml.root().find("import")) {
        for (const YamlNode& path : paths->as_list()) {
            import_file(path, imports);
        }
    }
    own_ = read_definitions(*this);
    for (const LoadedOperation& operation : own_) {
        add_visible(operation, *operation.definition->name);
    }
}

std::shared_ptr<const DefinitionFile> DefinitionFile::read(YamlFile text, bool is_built_in) {
    std::error_code ignored;
    Imports imports;
    imports.open.emplace_back(std::filesystem::canonical(text.name(), ignored), text.name());
    return std::make_shared<DefinitionFile>(std::move(text), is_built_in, imports);
}

void DefinitionFile::import_file(const YamlNode& path, Imports& imports) {
    namespace fs = std::filesystem;
    if (path.kind != YamlNode::scalar) {
        throw yaml.error(path, "'import' is a list of files, such as [lib/filters.yaml]");
    }
    const std::string name = fs::path(yaml.name()).parent_path() / path.text;
    std::error_code missing;
    const std::string key = fs::canonical(name, missing);
    if (missing || !fs::is_regular_file(key, missing)) {
        throw yaml.error(path, "cannot import ", name, ": ",
                         missing ? missing.message() : "it is not a regular file",
                         "; the path starts at this file's folder, and takes no parameters");
    }
    std::string cycle;
    for (const auto& [open_key, open_name] : imports.open) {
        cycle += open_key == key || !cycle.empty() ? open_name + " -> " : "";
    }
    if (!cycle.empty()) {
        throw yaml.error(path, "the imports form a cycle, ", cycle, name,
                         "; move what these files share into another");
    }
    if (!imports.done.contains(key)) {
        if (imports.open.size() > deepest_nesting || imports.done.size() >= most_imported_files) {
            throw yaml.error(path, "the imports are more than ", deepest_nesting,
                             " deep, or of more than ", most_imported_files, " files; join some");
        }
        auto text = read_file(key, largest_pipeline_bytes + 1);
        if (!text) {
            throw yaml.error(path, "cannot import ", name, ": ", std::strerror(errno));
        }
        imports.open.emplace_back(key, name);
        auto file =
            std::make_shared<DefinitionFile>(YamlFile(name, std::move(*text)), built_in, imports);
        imports.open.pop_back();
        imports.done[key] = std::move(file);
    }
    const auto& file = imported_.emplace_back(imports.done.at(key));
    if (file->visible_.empty()) {
        throw yaml.error(path, name, " has no 'define', so there is nothing to import");
    }
    for (const auto& entry : file->visible_) {
        add_visible(*entry.second, path);
    }
}

void DefinitionFile::add_visible(const LoadedOperation& operation, const YamlNode& at) {
    const LoadedOperation& first = *visible_.emplace(operation.name, &operation).first->second;
    if (&first != &operation) {
        throw yaml.error(at, "'", operation.name, "' is defined in both ", first.file, " and ",
                         operation.file, "; rename one of them");
    }
}

const LoadedOperation& DefinitionFile::find(const std::string& name,
                                            const Registry& registry) const {
    if (const auto found = visible_.find(name); found != visible_.end()) {
        return *found->second;
    }
    try {
        return built_in ? registry.find_built_in(name) : registry.find(name);
    } catch (const Error&) {
        std::vector<std::string> names;
        for (const auto& entry : visible_) {
            names.push_back(entry.first);
        }
        if (const auto hint = suggest(name, names); hint.ends_with('?')) {
            throw invalid("unknown operation '", name, "'", hint);
        }
        throw;
    }
}

void DefinitionFile::check_names(const Registry& registry) const {
    for (const auto& [name, operation] : visible_) {
        if (const auto* holder = registry.holder_of(name);
            holder != nullptr && holder->is_built_in()) {
            throw error_at_name(*operation, cat("the operation '", name, "' is already defined by ",
                                                holder->file, "; rename this one"));
        }
    }
}

std::string DefinitionFile::folder() const {
    const size_t slash = yaml.name().rfind('/');
    return slash == std::string::npos ? "." : yaml.name().substr(0, std::max<size_t>(slash, 1));
}

const YamlNode& stage_list(const YamlFile& file, const YamlNode& owner, const char* what) {
    const YamlNode* list = owner.find("stages");
    if (list == nullptr || list->kind != YamlNode::list || list->items.empty()) {
        throw file.error(
            list != nullptr ? *list : owner, "a ", what, " needs 'stages', a list with items like ",
            &owner == &file.root() ? "- {op: read, path: in.npy}" : "- {op: map, expr: x * 2}");
    }
    if (list->items.size() > most_stages) {
        throw file.error(list->items[most_stages], "the ", what, " has more than ", most_stages,
                         " stages; split it");
    }
    return *list;
}

std::vector<PortSource> port_sources(const YamlNode& ports) {
    std::vector<PortSource> sources;
    for (size_t k = 0; k < ports.items.size(); ++k) {
        sources.push_back({ports.keys.empty() ? &ports.items[k] : &ports.keys[k], &ports.items[k]});
    }
    if (ports.kind == YamlNode::scalar) {
        sources.push_back({&ports, &ports});
    }
    return sources;
}

} // namespace clweave
