// Pending stages as the text of one pipeline, which the loader then reads like any other.
#pragma once

#include "embed/lazy_graph.hpp"

#include <unordered_map>

namespace clweave {

/// A stage's `op` and options, as PendingStage::text.
std::string stage_yaml(const StageSpec& spec);

/// The error without its place in a batch's text, or its stage's number there. No user sees those.
Error without_batch_place(const Error& error);

class Batch {
  public:
    struct Given {
        std::string id;
        LazyGraph::Value array;
        Stored stored;
    };

    /// Adds a stage after the pending ones that it needs, and returns its id. The caller holds the
    /// graph's mutex.
    const std::string& add(const std::shared_ptr<const PendingStage>& stage);

    /// Adds a stage whose inputs all count as given.
    const std::string& add_alone(const PendingStage& stage);

    /// Equal for batches that give the same graph.
    [[nodiscard]] std::string key() const;

    /// Typed, with no array wanted.
    [[nodiscard]] Graph graph(std::shared_ptr<const Registry> registry) const;

    std::vector<Given> given;
    PendingStages stages;
    int64_t weight = 0;

  private:
    std::string id_of(const LazyGraph::Value& array, bool is_given);
    const std::string& append(const PendingStage& stage, bool inputs_are_given);

    std::string text_ = "stages:\n";
    std::unordered_map<const void*, std::string> ids_; ///< of stages and of given arrays
};

} // namespace clweave
