// Handing chunks to whichever lane of whichever device is free.
#pragma once

#include "run/waiting_chunks.hpp"
#include "run/worker.hpp"

#include <thread>

namespace clweave {

/// A worker, and how many chunks it may have in flight.
struct WorkerLanes {
    size_t index = 0; ///< among the job's workers
    std::shared_ptr<Worker> worker;
    int64_t lanes = 1;
    int64_t longest_batch = 1;
};

/// Runs a batch on a lane of the worker of that index. A lane may outlive its dispatcher, so this
/// must own what it uses.
using Compute =
    std::function<Outcome(const Batch&, size_t worker, size_t lane, const TaskProgress&)>;

/// Called once for each batch, on the thread that ran it, and for several batches at once.
using Deliver = std::function<void(const Batch&, size_t worker, Outcome&)>;

/// Lanes pull chunks: those at home on their worker, then those with no home, then those of a
/// worker that has fallen behind. A device gets none that it could not finish before the others
/// finish all, and a chunk that is overdue runs on a second device too, where the first to finish
/// counts. A device that fails is dropped with a warning, and its chunk runs elsewhere.
class Dispatcher {
  public:
    /// Earlier workers are preferred. Where no chunk's time is known, a device is taken to have
    /// hung after `patience_ms` of silence.
    Dispatcher(const std::vector<WorkerLanes>& workers, Compute compute, Deliver deliver,
               double patience_ms);
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;

    /// Does not wait for a lane that is still in a chunk; see leave_with.
    ~Dispatcher();

    /// For each of the runs, its home is an index among the job's workers, or `no_worker`.
    void add(const std::vector<std::pair<Batch, size_t>>& runs);

    /// Returns once all chunks are finished, or throws what ended the work. It calls
    /// `tick` ten times a second, with how many chunks' worth the running ones have done.
    void wait(const std::function<void(double)>& tick);

    /// The indices of the workers that failed and left their chunks to others.
    [[nodiscard]] std::set<size_t> dropped() const;

  private:
    struct Shared;

    std::shared_ptr<Shared> shared_;
    std::vector<std::thread> threads_;
};

/// For the end of main(). A kernel cannot be stopped, and exit() waits for a lane that is still in
/// a chunk whose result nobody needs; this leaves at once if there is one.
int leave_with(int status);

} // namespace clweave
