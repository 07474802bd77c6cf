#include "graph/output_files.hpp"

#include "core/system.hpp"
#include "graph/loop.hpp"

#include <filesystem>

namespace clweave {
namespace {

// Such a path may lead to a regular file, which is then appended to.
bool is_descriptor(const std::string& path) {
    return path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

void add_paths(const Value& value, std::vector<std::string>& paths) {
    for (const Value& item : value.items) {
        add_paths(item, paths);
    }
    if (value.is_text()) {
        std::ranges::copy(glob_paths(value.text), std::back_inserter(paths));
        paths.push_back(value.text);
    }
}

// A live sink writes in place, so any name of an input counts: a hard link, or the shell's `<`.
void refuse_writing_an_input(const Graph& graph, const Node& sink) {
    const auto* extension = sink.extension<clw_live>(CLW_EXTENSION_LIVE);
    const Value* path = sink.options.find("path");
    // An outline's stages have no types or ports yet, so their plugins cannot be asked.
    const bool is_typed = sink.input_names.size() == sink.inputs.size();
    if (extension == nullptr || path == nullptr || !sink.is_sink() || !is_typed) {
        return;
    }
    int32_t is_live = 0;
    const StageCall call(graph, sink);
    call.check(extension->is_live(call.stage(), &is_live));
    const std::string output = path->text == "-" ? "/dev/stdout" : path->text;
    std::error_code error;
    if (is_live == 0 || !std::filesystem::is_regular_file(output, error)) {
        return;
    }
    for (const Node* node : all_nodes(graph.nodes)) {
        if (node->operation == nullptr || node->is_sink()) {
            continue;
        }
        for (const std::string& input : named_paths(*node)) {
            if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, error)) {
                throw sink.origin->locate(invalid("a live output would overwrite '", input,
                                                  "' while ", node->origin->title(),
                                                  " reads it; choose another path")
                                              .at("path"));
            }
        }
    }
}

} // namespace

std::vector<std::string> named_paths(const Node& node) {
    std::vector<std::string> paths;
    for (const Option& option : node.operation->options) {
        const Value* value = node.options.find(option.name);
        if (value != nullptr &&
            (option.type == CLW_OPTION_TEXT || option.type == CLW_OPTION_TEXTS)) {
            add_paths(*value, paths);
        }
    }
    paths.insert(paths.end(), node.files.begin(), node.files.end());
    return paths;
}

std::optional<std::string> replaced_file(const std::string& path) {
    namespace fs = std::filesystem;
    constexpr int most_links = 40;
    if (path.empty() || path == "-") {
        return std::nullopt;
    }
    std::error_code error;
    fs::path file = fs::absolute(path, error);
    // weakly_canonical stops at a link whose target does not exist yet.
    for (int links = 0; links < most_links && !is_descriptor(file) && fs::is_symlink(file, error);
         ++links) {
        file = file.parent_path() / fs::read_symlink(file, error);
    }
    if (is_descriptor(file) || fs::is_other(file, error)) {
        return std::nullopt;
    }
    file = fs::weakly_canonical(file, error);
    return error ? std::nullopt : std::optional(file.string());
}

std::optional<std::string> replaced_file(const Node& node) {
    const bool writes =
        node.operation != nullptr && (node.operation->flags & CLW_OP_WRITES_PATH) != 0;
    const Value* path = writes ? node.options.find("path") : nullptr;
    return path != nullptr ? replaced_file(path->text) : std::nullopt;
}

void check_output_files(const Graph& graph) {
    std::map<std::string, const Origin*> writers;
    for (const Node* node : all_nodes(graph.nodes)) {
        refuse_writing_an_input(graph, *node);
        const auto file = replaced_file(*node);
        if (!file) {
            continue;
        }
        if (const auto [first, fresh] = writers.emplace(*file, node->origin.get()); !fresh) {
            throw node->origin->locate(
                invalid("'", node->options.find("path")->text,
                        "' is written by another stage too, ", first->second->title(), " on line ",
                        first->second->place.line,
                        "; choose another path, or give one stage all the inputs")
                    .at("path"));
        }
    }
}

} // namespace clweave
