#include "registry/hints.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "core/yaml.hpp"

#include <filesystem>
#include <set>
#include <sstream>

namespace clweave {
namespace {

bool lists_name(const std::string& names, const std::string& name) {
    std::istringstream words(names);
    for (std::string word; words >> word;) {
        if (word == name) {
            return true;
        }
    }
    return false;
}

std::string with_name(std::string text, const std::string& name) {
    const std::string_view hole = "NAME";
    for (size_t at = text.find(hole); at != std::string::npos;
         at = text.find(hole, at + name.size())) {
        text.replace(at, hole.size(), name);
    }
    return std::string(trim(text));
}

YamlFile read_hints(const std::string& path) {
    YamlFile file(path, read_file(path, largest_pipeline_bytes + 1).value_or(""));
    const auto require = [&](const YamlNode& node, YamlNode::Kind kind) {
        if (node.kind != kind) {
            throw file.error(node, "hints are written as in {operations: {name: advice}}");
        }
    };
    require(file.root(), YamlNode::map);
    file.check_keys(file.root(), {"operations", "options", "choices"});
    for (const YamlNode& section : file.root().items) {
        require(section, YamlNode::map);
        for (const YamlNode& advice : section.items) {
            for (const YamlNode& text : advice.as_list()) {
                require(text, YamlNode::scalar);
            }
        }
    }
    return file;
}

std::vector<YamlFile> hint_files(const std::vector<std::string>& folders) {
    std::vector<YamlFile> files;
    for (const auto& folder : folders) {
        std::error_code absent;
        const std::filesystem::directory_iterator listing(folder, absent);
        for (const auto& path : std::set<std::filesystem::path>(begin(listing), end(listing))) {
            try {
                if (path.extension() == ".yaml") {
                    files.push_back(read_hints(path));
                }
            } catch (const Error& error) {
                warn(error.what(), error.place);
            }
        }
    }
    return files;
}

// Advice in one file outweighs another's word that the name is lacking.
std::optional<std::string> first_advice(const std::vector<std::string>& texts) {
    const auto found = std::ranges::find_if_not(texts, &std::string::empty);
    return found != texts.end() ? std::optional("; " + *found) : std::nullopt;
}

} // namespace

std::vector<std::string> Hints::texts(std::string_view section, const std::string& name,
                                      const std::string& owner) const {
    const std::string key = owner.empty() ? name : cat(owner, '.', name);
    std::vector<std::string> found;
    for (const YamlFile& file : hint_files(folders_)) {
        const YamlNode* entries = file.root().find(section);
        for (size_t k = 0; entries != nullptr && k < entries->keys.size(); ++k) {
            const bool lacking = entries->keys[k].text == "lacking";
            for (const YamlNode& text : entries->items[k].as_list()) {
                if (lists_name(lacking ? text.text : entries->keys[k].text, key)) {
                    found.push_back(lacking ? "" : with_name(text.text, name));
                }
            }
        }
    }
    return found;
}

std::optional<std::string> Hints::for_operation(const std::string& name) const {
    const auto found = texts("operations", name);
    if (found.empty()) {
        return std::nullopt;
    }
    return first_advice(found).value_or(
        cat("; clweave lacks ", name, ", and `clweave ops` lists what it has"));
}

std::optional<std::string> Hints::for_option(const Description& operation,
                                             const std::string& name) const {
    const auto own = texts("options", name, operation.name);
    if (auto advice = first_advice(own)) {
        return advice;
    }
    std::vector<std::string> names;
    for (const Option& option : operation.options) {
        for (const char* library : {"SciPy", "NumPy", "librosa"}) {
            if (option.help.find(cat(library, "'s `", name, '`')) != std::string::npos) {
                return cat("; here it is '", option.name, "': ", option.help);
            }
        }
        names.push_back(option.name);
    }
    const auto common = own.empty() ? texts("options", name) : own;
    for (const std::string& text : common) {
        const std::string ours = text.substr(0, text.find_first_not_of(name_characters));
        if (std::ranges::count(names, ours) != 0) {
            return cat("; here it is '", ours, "'", text.substr(ours.size()));
        }
    }
    if (common.empty()) {
        return std::nullopt;
    }
    return cat("; ", operation.name, " lacks it, and has ", names.empty() ? "none" : join(names));
}

std::optional<std::string> Hints::for_choice(const Option& option, const std::string& word) const {
    auto found = texts("choices", word, option.name);
    std::ranges::copy(texts("choices", word), std::back_inserter(found));
    if (found.empty() && texts("operations", word).empty()) {
        return std::nullopt;
    }
    return first_advice(found).value_or(
        cat("; clweave lacks it here, and has ", join(option.words)));
}

} // namespace clweave
