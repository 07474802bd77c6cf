// One run of a job: its phases in turn, with their results going to stores, checkpoints and sinks.
#pragma once

#include "checkpoint/checkpoint.hpp"
#include "run/dispatcher.hpp"
#include "run/progress.hpp"

namespace clweave {

/// The exit status after Ctrl-C, as shells give it.
inline constexpr clw_status interrupted_status = 130;

struct RunOptions {
    PlanOptions plan;
    ExecuteOptions execute;
    int64_t force_chunks = 0; ///< see CutOptions
    std::string checkpoint;   ///< a folder
    bool shows_progress = false;
    /// Asked often, on the thread that runs the job.
    std::function<bool()> is_interrupted;
};

/// A Work with each device's plans for it.
struct Prepared {
    Prepared(Schedule schedule, const Planning& planning, const Crew& crew,
             const ExecuteOptions& execute);

    std::shared_ptr<const Work> work;
    std::vector<std::shared_ptr<Session>> sessions; ///< as in the crew
    int64_t memory_bytes;
};

/// Opens one device of each kind. Those that do not open are dropped with a warning.
Planning planning_for(Crew& crew, const RunOptions& options);

class Run {
  public:
    /// The crew and the options must outlive this.
    Run(const Crew& crew, const RunOptions& options);

    /// Runs all phases and finishes the sinks. `given` has the given arrays; the result, those that
    /// the graph wants.
    Stores run_part(const Prepared& prepared, Stores given);

    /// For chunks of `phases`. Their pieces go to `results`, where that has a store for them, and
    /// to the `direct` sinks. Both must outlive the dispatcher.
    std::unique_ptr<Dispatcher> dispatch(const Prepared& prepared,
                                         const std::vector<size_t>& phases, const Inputs& inputs,
                                         const Stores& results,
                                         const std::vector<PendingSink*>& direct = {});

    /// Also remembers the devices that failed.
    void wait(Dispatcher& dispatcher, size_t most);

    /// Shows progress, and throws if the user has interrupted.
    void pause(double running_tasks = 0);

    /// Starts the progress bar again, for so much effort, or 0 if that is unknown.
    void expect(double effort);

    /// Brings the counts of the devices up to date.
    const Measurements& measurements();

    std::vector<PendingSink> sinks; ///< finished
    std::shared_ptr<Checkpoint> checkpoint;

  private:
    using Sinks = std::vector<PendingSink*>;

    [[nodiscard]] std::vector<Hand> hands(const Prepared& prepared,
                                          const std::vector<size_t>& phases) const;
    [[nodiscard]] std::string key_of(const Schedule& schedule, const Task& task) const;
    void run_phase(const Prepared& prepared, size_t number, const Inputs& inputs,
                   const Stores& results, const Sinks& direct);
    bool resume(const Schedule& schedule, const Task& task, const Stores& results);
    void deliver(const Schedule& schedule, const Task& task, const Hand& hand, Outcome& outcome,
                 const Stores& results, const Sinks& direct);
    void save(const Schedule& schedule, const Task& task, const Hand& hand, const Outcome& outcome,
              const Stores& results);

    const Crew& crew_;
    const RunOptions& options_;
    std::set<size_t> dropped_;
    int64_t built_before_ = 0;
    std::map<ArrayId, std::string> identities_; ///< in the present part, for a checkpoint
    std::optional<ProgressBar> bar_;
    double expected_ = 0;
    double task_effort_ = 0;
    std::mutex mutex_; ///< for the two below, which lanes change
    double done_ = 0;
    Measurements measured_;
};

/// An empty store for a target of a phase.
std::shared_ptr<PieceStore> store_for(const Graph& graph, const Phase& phase, ArrayId target);

} // namespace clweave
