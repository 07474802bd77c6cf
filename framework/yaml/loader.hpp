// From a pipeline file to a validated graph. No device is touched.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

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

/// A pipeline whose types are not known yet, because a caller may replace any result.
class UntypedPipeline {
  public:
    /// Checks all but types, and so opens no data. Imports are read here and never again.
    UntypedPipeline(const std::string& name, std::string text, Registry registry,
                    const std::vector<Setting>& settings);

    /// Its nodes lack the options that use `rate` or a length.
    [[nodiscard]] const Graph& outline() const;

    /// The outline, with all the options of the stages that the sinks and `wanted` need when the
    /// `given` arrays have these types. No other stage's data is opened. Its `wanted` also has the
    /// arrays that those options measure. `Graph::infer` must follow for each node that stays.
    [[nodiscard]] Graph with_options(const std::map<ArrayId, ArrayType>& given,
                                     const std::set<ArrayId>& wanted) const;

  private:
    struct State;
    std::shared_ptr<const State> state_;
};

std::string read_pipeline(const std::string& path);

} // namespace clweave
