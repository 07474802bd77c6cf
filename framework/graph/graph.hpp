// A validated pipeline: stages, and the typed arrays between them.
#pragma once

#include "graph/origin.hpp"
#include "registry/abi.hpp"

#include <clweave/sdk/lines.hpp>

#include <cstdlib>

namespace clweave {

using ArrayId = size_t;
using NodeId = size_t;

inline constexpr size_t most_stage_inputs = 64;

/// An array in the host's memory.
struct HostArray {
    ArrayType type;
    std::shared_ptr<std::byte> data;

    /// With undefined contents.
    static HostArray allocate(ArrayType type);

    /// A scalar.
    static HostArray of(int64_t value);
};

class StageCall;
struct Loop;

/// What a node of a chunk keeps of the whole job's node.
struct WholeNode {
    std::shared_ptr<const StageCall> call;
    std::shared_ptr<const Point> point;
    Shape output;
    std::vector<Shape> inputs;
    /// How it ran as a row in the whole job's plan, which fixes its rounding; no lanes if it did
    /// not.
    int32_t lanes = 0;
    int32_t run = 1;
    std::vector<MemoryRun> runs; ///< of its ports, if it was the root of a kernel there
};

struct Node {
    const LoadedOperation* operation = nullptr; ///< null for an array that is given
    HostArray given;
    std::vector<ArrayId> inputs;
    std::vector<std::string> input_names;
    std::vector<ArrayId> outputs;
    Value options;
    bool wide = false;
    std::shared_ptr<const Origin> origin;
    bool streamed = false; ///< see clw_stage
    std::shared_ptr<const WholeNode> whole;
    std::set<std::string> files;      ///< see clw_host.reads_file
    std::shared_ptr<const Loop> loop; ///< of a `repeat`; see graph/loop.hpp
    size_t state_count = 0;           ///< see clw_stage
    /// Of a value point in a stream's window. Its last input, which its plugin does not see, is
    /// added to its coordinate on this axis.
    std::optional<size_t> position_axis;

    /// The node of an array that no stage computes. The runtime may keep the data elsewhere.
    static Node giving(ArrayId array, std::shared_ptr<const Origin> origin, HostArray data = {}) {
        return {nullptr, std::move(data), {}, {}, {array}, {}, false, std::move(origin)};
    }

    [[nodiscard]] bool is_sink() const { return outputs.empty(); }
    [[nodiscard]] std::string name() const {
        return operation != nullptr ? operation->name : "given";
    }

    template <class Extension> [[nodiscard]] const Extension* extension(const char* id) const {
        return operation != nullptr ? operation->extension<Extension>(id) : nullptr;
    }
};

/// A stage as its author wrote it. The use of a definition is such a stage, and has no node.
struct WrittenStage {
    std::shared_ptr<const Origin> origin;
    std::vector<ArrayId> outputs;
};

struct Graph {
    std::shared_ptr<const Registry> registry;
    std::vector<Node> nodes; ///< each after those that it reads
    std::vector<ArrayType> arrays;
    std::map<std::string, ArrayId> ids; ///< by "id" and by "id.port"
    std::set<ArrayId> wanted;           ///< for the caller, in the host's memory
    /// In the order of their numbers, if the graph was loaded from a file.
    std::shared_ptr<const std::vector<WrittenStage>> written;

    /// Checks a node's inputs against its ports, and types its outputs. A node that has no outputs
    /// yet gets new arrays. Errors are not yet located.
    void infer(Node& node);

    /// The same, with errors located at the node's stage.
    void infer_located(Node& node);

    ArrayId new_array(ArrayType type = {}) {
        arrays.push_back(std::move(type));
        return arrays.size() - 1;
    }

    [[nodiscard]] const Node& producer_of(ArrayId array) const;

    /// Infers and appends a node.
    const Node& add(Node node);

    /// Puts `array` in place of the result `id`; the runtime may keep its data elsewhere. Follow it
    /// with infer_all if the type differs.
    void give(ArrayId id, const HostArray& array);

    /// Types every stage again, after an input's type has changed.
    void infer_all();

    /// Drops the nodes that feed no sink and no wanted array, inside loops too.
    void prune();

    /// The type as allocated: an unknown length is at its bound.
    [[nodiscard]] ArrayType bounded(ArrayId id) const;
};

/// Drops the nodes that feed no sink and none of `needed`.
void prune_nodes(std::vector<Node>& nodes, std::set<ArrayId> needed);

/// A node as its plugin sees it. The node need not outlive this.
class StageCall {
  public:
    StageCall(const Graph& graph, const Node& node, std::set<std::string>* files = nullptr,
              InputLevels levels = {});
    StageCall(const StageCall&) = delete;
    StageCall& operator=(const StageCall&) = delete;

    [[nodiscard]] const clw_stage* stage() const { return &stage_; }

    /// Throws a callback's failure, located at the stage.
    void check(clw_status status) const;

    /// The form that a fusion extension emits, if the operation has it and does not decline.
    template <class Form, class C, class Extension, class... Extra>
    std::shared_ptr<const Form> describe(const char* id, const Device& device,
                                         Extra... extra) const {
        std::shared_ptr<const Form> form;
        if (const auto* extension = node_.extension<Extension>(id)) {
            const auto emit = [](void* sink, const C* c) {
                return for_plugin([&] {
                    *static_cast<decltype(form)*>(sink) =
                        std::make_shared<Form>(copy_of(complete(c)));
                });
            };
            check(extension->describe(stage(), &device, extra..., emit, &form));
        }
        return form;
    }

  private:
    Node node_;
    std::shared_ptr<const Registry> registry_;
    StageOwner owner_;
    Arena arena_;
    clw_stage stage_{};
};

} // namespace clweave
