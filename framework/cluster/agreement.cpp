#include "cluster/agreement.hpp"

#include "checkpoint/identity.hpp"
#include "core/store.hpp"
#include "core/system.hpp"
#include "graph/output_files.hpp"

#include <filesystem>

namespace clweave {
namespace {

// What is loaded cannot change, so each file is read once.
std::string loaded_file_digest(const std::string& path) {
    static std::mutex mutex;
    static std::map<std::string, std::string> digests;
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = digests.try_emplace(path);
    if (is_new) {
        entry->second = digest(read_file(path).value_or(""));
    }
    return entry->second;
}

} // namespace

std::string build_identity() { return loaded_file_digest("/proc/self/exe"); }

std::map<std::string, std::string> plugin_files(const Graph& graph) {
    std::map<std::string, std::string> digests;
    for (const Node& node : graph.nodes) {
        if (node.operation != nullptr && !node.operation->file.empty()) {
            digests[node.operation->plugin] = loaded_file_digest(node.operation->file);
        }
    }
    return digests;
}

std::string source_stamp(const Node& source) { return digest(named_files(source)); }

std::string source_sample(const Graph& graph, const Node& source) {
    std::string text = sampled_data(graph, source, {});
    for (const std::string& path : named_paths(source)) {
        std::error_code not_a_file;
        text += cat(' ', std::filesystem::file_size(path, not_a_file));
    }
    return digest(text);
}

} // namespace clweave
