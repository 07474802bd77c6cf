#include "cli/overwrites.hpp"

#include "graph/loop.hpp"
#include "graph/output_files.hpp"

#include <cerrno>

#include <unistd.h>

namespace clweave {
namespace {

std::array<std::pair<const char*, std::string>, 2> records_of(const Arguments& arguments) {
    return {{{"--report", arguments.report}, {"--trace", arguments.trace}}};
}

// The stage that reads each file, or that is written in it.
OutputFiles used_files(const Graph& graph) {
    OutputFiles files;
    for (const Node* node : all_nodes(graph.nodes)) {
        auto paths = node->is_sink() ? std::vector<std::string>() : named_paths(*node);
        for (const Origin* origin = node->origin.get(); origin != nullptr;
             origin = origin->parent.get()) {
            paths.push_back(origin->place.file);
        }
        for (const std::string& path : paths) {
            if (const auto file = replaced_file(path); file && access(file->c_str(), F_OK) == 0) {
                files.emplace(*file, node->origin);
            }
        }
    }
    return files;
}

OutputFiles replaced_files(const Graph& graph) {
    OutputFiles files;
    for (const Node& node : graph.nodes) {
        if (const auto file = replaced_file(node)) {
            files[*file] = node.origin;
        }
    }
    return files;
}

} // namespace

void check_records(const Arguments& arguments) {
    for (const auto& [flag, path] : records_of(arguments)) {
        const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
        if (!path.empty() && access((path + "/.").c_str(), F_OK) == 0) {
            throw invalid(flag, ": ", path, " is a folder; name a file");
        }
        if (!path.empty() && access(path.c_str(), W_OK) != 0 && access(folder.c_str(), W_OK) != 0) {
            throw invalid(flag, ": cannot write ", path, ": ", std::strerror(errno));
        }
    }
    if (const auto file = replaced_file(arguments.trace);
        file && file == replaced_file(arguments.report)) {
        throw invalid("--report and --trace both write ", arguments.trace, "; choose two paths");
    }
}

OutputFiles output_files(const Graph& graph, const Arguments& arguments) {
    OutputFiles outputs = replaced_files(graph);
    for (const auto& [flag, path] : records_of(arguments)) {
        const auto file = replaced_file(path);
        if (!file) {
            continue;
        }
        if (const auto stage = outputs.find(*file); stage != outputs.end()) {
            throw stage->second->locate(
                invalid(flag, " would replace its file; choose another path").at("path"));
        }
        if (const OutputFiles used = used_files(graph); used.contains(*file)) {
            throw used.at(*file)->locate(invalid(flag, " would replace ", path,
                                                 ", which the job reads; choose another path"));
        }
    }
    return outputs;
}

// Paths need no types, so no data is opened. A pipeline that does not load fails when its turn
// comes.
void check_each(const Arguments& arguments, const std::string& name,
                const std::vector<std::string>& matches) {
    if (matches.size() < 2) {
        return;
    }
    std::map<std::string, size_t> turns;
    for (size_t turn = 0; turn < matches.size(); ++turn) {
        turns[replaced_file(matches[turn]).value_or("")] = turn;
    }
    const Registry registry = standard_registry(arguments.plugin_paths);
    const std::string text = read_pipeline(arguments.operand);
    for (size_t turn = 0; turn < matches.size(); ++turn) {
        auto settings = arguments.settings;
        settings.push_back({name, matches[turn], true});
        OutputFiles outputs;
        try {
            outputs = replaced_files(
                UntypedPipeline(arguments.operand, text, registry, settings).outline());
        } catch (const Error&) {
            continue;
        }
        for (const auto& [file, stage] : outputs) {
            if (const auto later = turns.find(file); later != turns.end() && later->second > turn) {
                throw stage->locate(invalid("with ", name, '=', matches[turn], " it would replace ",
                                            matches[later->second],
                                            ", which --each has yet to read; ",
                                            "write to another folder, or narrow the pattern")
                                        .at("path"));
            }
        }
    }
}

} // namespace clweave
