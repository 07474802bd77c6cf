// Running a plan on one device.
#pragma once

#include "runtime/host_io.hpp"
#include "runtime/loading.hpp"
#include "runtime/measurements.hpp"
#include "runtime/step_queue.hpp"

namespace clweave {

/// Call upload, compute and download in turn. An executor must not outlive its context.
class Executor {
  public:
    Executor(Context& context, LoadedPlan loaded, Measurements& measurements);

    void upload();

    /// Runs the kernels `repeat` times on the uploaded data.
    void compute(int repeat);

    /// Feeds the sinks, and leaves them to be committed.
    std::vector<PendingSink> download();

    /// One of the arrays that the graph wants.
    HostArray fetch(ArrayId array);

  private:
    using Arrays = std::map<ArrayId, Memory>;

    void for_steps(std::initializer_list<Step::Kind> kinds,
                   const std::function<void(size_t)>& action);
    void run_kernels(size_t number, Arrays& arrays, std::vector<Launch>& launches);
    std::array<int64_t, 2> read_status();
    void record(const std::vector<std::vector<Launch>>& runs, double finished);

    Context& context_;
    Plan plan_;
    std::vector<std::vector<KernelHandle>> kernels_;
    Measurements& measurements_;
    Memory status_; ///< (step << 32 | failure code), then an output's length
    std::map<const Table*, Memory> tables_;
    Arrays arrays_;
    std::map<ArrayId, int64_t> lengths_;
};

} // namespace clweave
