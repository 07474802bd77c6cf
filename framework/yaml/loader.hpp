// From a pipeline file to a validated graph. No device is touched.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

inline constexpr size_t most_stages = 1000;

struct Setting {
    std::string name;
    std::string value;
    bool literal = false; ///< a file's name: never a list, and with no parameters in it
};

Graph load_pipeline(const std::string& path, Registry registry,
                    const std::vector<Setting>& settings = {});

/// `name` is the file's name in messages, and gives $pipeline_dir.
Graph parse_pipeline(const std::string& name, std::string text, Registry registry,
                     const std::vector<Setting>& settings = {});

/// Checks all but types, and so opens no data. `Graph::infer` must follow for each node that stays.
Graph parse_untyped(const std::string& name, std::string text, Registry registry,
                    const std::vector<Setting>& settings);

std::string read_pipeline(const std::string& path);

} // namespace clweave
