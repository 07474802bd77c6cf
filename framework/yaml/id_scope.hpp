// One list of stages, and the ids that its stages can see.
#pragma once

#include "graph/graph.hpp"
#include "registry/definitions.hpp"
#include "yaml/parameters.hpp"

namespace clweave {

/// A stage's results by port, with its own result first.
using Results = std::vector<std::pair<std::string, ArrayId>>;

class IdScope {
  public:
    /// `owner` is the loop or the use of a definition that has these stages. `outer` is set for a
    /// loop's body, which sees the ids around it.
    IdScope(const DefinitionFile& source, Parameters& values, const YamlNode& list,
            std::shared_ptr<const Origin> holder = nullptr, const IdScope* outer = nullptr);

    /// Names an array that no stage of the list gives; `what` is "an input" or the like.
    void provide(const std::string& name, ArrayId array, const char* what);

    /// Gives a stage's id to `result`, and "id.port" to each of `ports`.
    void name(const Origin& stage, ArrayId result, const Results& ports);

    /// An unknown id is an error with a suggestion, and no place.
    [[nodiscard]] ArrayId find(const std::string& id) const;

    [[nodiscard]] const std::map<std::string, ArrayId>& ids() const { return ids_; }

    const DefinitionFile& file;
    Parameters& parameters;
    const YamlNode& stages;
    const std::shared_ptr<const Origin> owner;
    size_t stages_done = 0;
    std::optional<ArrayId> previous; ///< what a stage with no `in` takes

  private:
    [[nodiscard]] Error unknown_id(const std::string& id) const;

    const IdScope* outer_;
    std::map<std::string, ArrayId> ids_;      ///< by "id" and by "id.port"
    std::map<std::string, std::string> uses_; ///< how each id is used, for messages
};

} // namespace clweave
