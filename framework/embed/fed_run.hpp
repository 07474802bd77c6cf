// A run whose streams come from the caller, block by block.
#pragma once

#include "embed/calls.hpp"
#include "embed/request.hpp"
#include "run/stream/stream_run.hpp"

namespace clweave {

class RowCollector;

class FedRun {
  public:
    using Blocks = Pipeline::ById<Pipeline::Input>;
    using Results = Pipeline::ById<Pipeline::Result>;

    /// The graph is that of the request, whose inputs are fed unless they are `fixed`.
    FedRun(Graph graph, const Request& request, const Blocks& fixed, Workers workers,
           RunOptions options);
    FedRun(const FedRun&) = delete;
    FedRun& operator=(const FedRun&) = delete;
    ~FedRun();

    /// Refuses blocks that do not continue their streams.
    void check(const Blocks& blocks) const;

    Results feed(const Blocks& blocks);
    Results flush();

  private:
    [[nodiscard]] Results collected() const;

    Workers workers_;
    RunOptions options_;
    Planning planning_;
    Pipeline::ById<ArrayId> fed_;
    Pipeline::ById<std::unique_ptr<RowCollector>> growing_; ///< outputs
    Pipeline::ById<ArrayId> others_;                        ///< outputs that come at the end
    StreamPlan plan_;
    RunState run_{workers_, options_};
    Scope scope_{planning_};
    std::optional<StreamRun> stages_;
};

struct PipelineStream::State {
    std::mutex mutex;
    std::unique_ptr<FedRun> run; ///< null once the stream has ended
};

} // namespace clweave
