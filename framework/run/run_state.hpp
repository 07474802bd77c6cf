// What all the steps of one run of a job share.
#pragma once

#include "checkpoint/checkpoint.hpp"
#include "run/progress.hpp"
#include "run/replanner.hpp"
#include "store/early_reads.hpp"
#include "store/sink.hpp"

namespace clweave {

/// The exit status after Ctrl-C, as shells give it.
inline constexpr clw_status interrupted_status = 130;

struct RunOptions {
    PlanOptions plan;
    ExecuteOptions execute;
    int64_t force_chunks = 0; ///< see CutOptions
    std::string checkpoint;   ///< a folder
    bool shows_progress = false;
    double latency_ms = 100; ///< the longest that a live job's rows wait for a block to fill
    /// Asked often, on the thread that runs the job.
    std::function<bool()> is_interrupted;
    std::shared_ptr<EarlyReads> early_reads; ///< for a job that runs once; may be null
};

class RunState {
  public:
    /// The workers and the options must outlive this.
    RunState(const Workers& all, const RunOptions& given,
             std::shared_ptr<Directory> arrays = std::make_shared<Directory>());
    RunState(const RunState&) = delete;
    RunState& operator=(const RunState&) = delete;

    /// A lane that the run abandons keeps its arrays, so they are emptied on the way out.
    ~RunState() { directory->clear(); }

    /// Starts the progress bar again, for so much effort, or 0 if that is unknown.
    void expect(double effort);

    /// Until the next `expect`.
    void hide_progress() { bar_.emplace(false); }

    /// Clears the progress bar, where results may go to its terminal.
    void make_way_for_output() { bar_->make_way(); }

    [[nodiscard]] bool is_interrupted() const {
        return options.is_interrupted && options.is_interrupted();
    }

    /// Shows progress, with this much effort under way, and throws if the user has interrupted.
    void pause(double running = 0);

    /// Counts chunks that a worker has run, each of this effort. Any thread may call it.
    void count(size_t worker, const Outcome& outcome, int64_t chunks, double effort);

    /// Counts effort that this run is spared, of which so many chunks came from the checkpoint.
    void skip(double effort, int64_t resumed_chunks);

    void count_lost(int64_t samples);

    /// Adds a span from `start` until now to the host's lane of the trace.
    void note(const std::string& name, double start);

    /// Only while no chunk is under way.
    [[nodiscard]] const Measurements& measurements();
    [[nodiscard]] const std::map<std::string, Choices>& tunings() const { return tunings_; }

    const Workers& workers;
    const RunOptions& options;
    const std::shared_ptr<Directory> directory;
    const std::shared_ptr<Replanner> replanner = std::make_shared<Replanner>(workers, directory);
    /// Whether the job's last run took only a moment. If so, a phase of one chunk runs on the
    /// caller's thread, and kernels are not timed.
    bool was_brief = false;
    std::set<size_t> dropped;       ///< workers that failed
    std::vector<PendingSink> sinks; ///< finished
    std::shared_ptr<Checkpoint> checkpoint;
    std::string status; ///< if not empty, it is shown in place of the progress bar
    bool ends_input_on_interrupt = false; ///< and then `pause` lets the job finish

  private:
    int64_t built_before_ = 0;
    int64_t read_before_ = 0; ///< of Directory::bytes_from_devices, in `measured_`
    std::optional<ProgressBar> bar_;
    double expected_ = 0;
    std::mutex mutex_; ///< for those below, which lanes change
    double done_ = 0;
    Measurements measured_;
    std::map<std::string, Choices> tunings_; ///< by device identity
};

} // namespace clweave
