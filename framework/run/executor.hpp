// Running one plan on one lane, chunk after chunk.
#pragma once

#include "run/loading.hpp"
#include "run/measurements.hpp"
#include "run/step_queue.hpp"
#include "schedule/chunk.hpp"
#include "store/host_io.hpp"

namespace clweave {

struct ExecuteOptions {
    int repeat = 1;     ///< how often the kernels run; data moves once
    bool trace = false; ///< whether to keep spans
    /// Fills each buffer and a margin after it with a pattern, and fails a step that wrote to the
    /// margin or left an element of its result as it was.
    bool guard_buffers = false;
};

/// One of a chunk's results.
struct ResultPiece {
    ArrayId array; ///< of the whole graph
    Region region;
    std::shared_ptr<std::byte> data;
    bool is_borrowed = false; ///< it is the device's own memory, so drop it soon

    /// Copies the data if it is borrowed.
    void take_off_the_device(Dtype dtype);
};

/// Call upload, compute and download in turn, for each chunk that has the plan's signature.
/// An executor must not outlive its context.
class Executor {
  public:
    Executor(Context& context, Lane& lane, std::shared_ptr<const LoadedPlan> loaded,
             const ExecuteOptions& options);

    /// Arrays in `constant` are uploaded once, and kept for later chunks of the same run.
    void upload(const Chunk& chunk, const Inputs& inputs, const std::set<ArrayId>& constant);

    /// `asked` is the region of the targets.
    void compute(const Chunk& chunk, const std::optional<Region>& asked,
                 const std::function<void(double)>& progress);

    std::vector<ResultPiece> download(const Chunk& chunk);

    /// Of the calls since it was last cleared.
    Measurements measured;
    std::string lane_name;

  private:
    using Arrays = std::map<ArrayId, Memory>;

    void for_steps(std::initializer_list<Step::Kind> kinds,
                   const std::function<void(size_t)>& action);
    void load(const ChunkArray& array, const Inputs& inputs, const MemorySpan& span);
    Memory acquire(int64_t bytes);
    void enqueue(StepQueue& queue, const Arrays& arrays);
    std::array<int64_t, 2> read_status();
    void record(const std::vector<std::vector<Launch>>& runs, double began);
    void note(const char* kind, const std::string& name, double start, double end);

    Context& context_;
    Lane& lane_;
    std::shared_ptr<const LoadedPlan> loaded_;
    const Plan& plan_;
    ExecuteOptions options_;
    Memory status_; ///< (step << 32 | failure code), then an output's length
    std::map<const Table*, Memory> tables_;
    Arrays kept_;
    std::weak_ptr<Sources> kept_for_; ///< tells one run of a job from another
    Arrays arrays_;
    std::map<ArrayId, int64_t> lengths_;
};

} // namespace clweave
