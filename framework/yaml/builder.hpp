// From lists of stages to nodes. Definitions are written out in place, and loops get their bodies.
#pragma once

#include "yaml/stage.hpp"

namespace clweave {

/// Counted with each definition written out where it is used.
inline constexpr size_t most_expanded_stages = 5000;

/// The arrays whose types a type follows from: a stage's inputs, and those that its options
/// measure.
struct TypeSources {
    std::map<ArrayId, std::vector<ArrayId>> of_array;
    std::vector<ArrayId> of_sinks;
    bool has_measures = false;
};

/// Which stages to type. An option that measures an array with no type is left out of its node.
struct Typing {
    enum class Stages { all, none, needed };

    Stages stages = Stages::all;
    std::set<ArrayId> needed; ///< with `Stages::needed`, their stages and the sinks are typed
    std::map<ArrayId, ArrayType> given; ///< replace the types of these results

    [[nodiscard]] bool covers(const std::vector<ArrayId>& outputs) const;
};

/// Arrays get the same ids whatever the typing.
class GraphBuilder {
  public:
    GraphBuilder(std::shared_ptr<const Registry> registry, Typing typing);

    /// Before `build`: adds an array that no stage computes, under an id of the scope.
    void give(IdScope& pipeline, const std::string& id, ArrayType type);

    Graph build(IdScope& pipeline);

    TypeSources type_sources; ///< of the graph that was built

  private:
    void add_stages(IdScope& scope);
    void add_stage(StageText& stage);
    Results add_operation(StageText& stage, const LoadedOperation& operation,
                          const Node& connected);
    Results add_loop(StageText& stage, const LoadedOperation& operation, const Node& connected);
    Results add_use(StageText& stage, const LoadedOperation& operation, Node& connected);

    /// Types the node if the typing asks for it, and appends it. `measured` are the arrays that its
    /// options measure.
    const Node& add_node(Node node, size_t output_count, std::vector<ArrayId> measured);

    /// Fills in a numeric or other option, unless it measures an array that has no type.
    std::optional<Value> read_option(StageText& stage, const Option& option, const YamlNode& value,
                                     const Node& node);

    /// `value` with the measures of the node's first input, if that has a type. Adds the input to
    /// `measured_`.
    Value measure(const Value& value, const Node& node);

    /// The arguments and defaults of a use, which `connected` has the inputs of.
    Parameters bind_arguments(StageText& stage, const LoadedOperation& operation,
                              const Node& connected);

    Graph graph_;
    Typing typing_;
    std::set<ArrayId> typed_;
    std::vector<WrittenStage> written_;
    std::vector<const LoadedOperation*> open_; ///< the loops and definitions around this stage
    std::vector<ArrayId> measured_;            ///< by the options of the stage that is being read
};

} // namespace clweave
