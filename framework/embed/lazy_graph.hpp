// The stages that a session has checked and not yet run, and the jobs that they become.
#pragma once

#include "core/recent.hpp"
#include "embed/device_store.hpp"

#include <clweave/session.hpp>

namespace clweave {

/// What checking a stage found. Stages with the same text and types of input share it.
struct CheckedStage {
    std::vector<std::string> ports;
    std::vector<ArrayType> types;
    int64_t weight = 1;        ///< as so many stages; more for a very large one
    bool runs_at_once = false; ///< for a sink, or a length that the data decides
    std::vector<Node> readers; ///< the nodes that read files
    std::string stamp;         ///< of those files
};

struct PendingStage {
    std::string text; ///< YAML, without `id` and `in`
    std::vector<std::string> input_names;
    std::vector<std::shared_ptr<Array::State>> inputs;
    std::vector<std::weak_ptr<Array::State>> results;
    std::shared_ptr<const CheckedStage> checked;
    int64_t backlog = 0; ///< at least the weight of the pending stages that it needs, with its own
};

using PendingStages = std::vector<std::shared_ptr<const PendingStage>>;

class LazyGraph;

struct Array::State {
    std::shared_ptr<LazyGraph> graph;
    ArrayType type;
    /// The graph's mutex guards these. The array is a port of a stage until it is stored.
    Stored stored;
    std::shared_ptr<const PendingStage> stage;
    size_t port = 0;
    bool is_shared_with_cuda = false;
};

/// Thread-safe.
class LazyGraph : public std::enable_shared_from_this<LazyGraph> {
  public:
    using Value = std::shared_ptr<Array::State>;

    explicit LazyGraph(const PipelineSettings& settings);

    Value computed(ArrayType type, Stored stored, bool is_shared_with_cuda = false);

    /// The results, by port.
    std::vector<std::pair<std::string, Value>> apply(const StageSpec& spec);

    void compute(const std::vector<Value>& arrays);

    /// Computes the array if need be, and waits for what CUDA may be writing to it.
    Stored values_of(const Value& array);

    /// The buffer that CUDA shares, in which the array lies from now on.
    Memory share_with_cuda(const Value& array);

    /// Null once the array is computed.
    std::shared_ptr<const PendingStage> stage_of(const Value& array);
    bool is_shared_with_cuda(const Value& array);

    const std::shared_ptr<const Registry> registry;
    const std::shared_ptr<DeviceStore> store;

  private:
    std::shared_ptr<const CheckedStage> check(const PendingStage& stage);
    int64_t backlog_behind(const std::vector<Value>& inputs, int64_t room);

    /// Stores each result of the stages that someone still holds; `shared` in `memory`, if it can.
    void run(const PendingStages& stages, const Value& shared = {}, const Memory& memory = {});

    RunOptions options_;
    std::mutex mutex_;
    Recent<const CheckedStage> checked_{4096};
    Recent<Job> jobs_{256};
};

struct Session::State {
    std::shared_ptr<LazyGraph> graph;
};

/// What the public classes hide from their users.
struct Internals {
    static const LazyGraph::Value& of(const Array& array) { return array.state_; }
    static LazyGraph& of(const Session& session) { return *session.state_->graph; }
    static Array array(LazyGraph::Value state) { return Array(std::move(state)); }

    static Session session(std::shared_ptr<LazyGraph> graph) {
        return Session(std::make_shared<Session::State>(Session::State{std::move(graph)}));
    }
};

} // namespace clweave
