// Running one plan on one lane, chunk after chunk.
#pragma once

#include "run/command_queue.hpp"
#include "run/loading.hpp"

namespace clweave {

using HostArrays = std::map<ArrayId, HostArray>;

/// Between chunks it holds only the plan's tables on the device. It must not outlive its context.
/// After a failure, wait for the lane and then drop the executor.
class Executor {
  public:
    Executor(Context& context, Lane& lane, std::shared_ptr<const LoadedPlan> loaded,
             const ExecuteOptions& options);

    [[nodiscard]] bool runs(const LoadedPlan& plan) const { return loaded_.get() == &plan; }

    /// The chunk has the plan's signature. `lane_name` is for the trace, and empty without one.
    Outcome run(const Task& task, const Chunk& chunk, const Inputs& inputs,
                const TaskProgress& progress, const std::string& lane_name);

    /// Runs the plan's kernels, or `only` one command, on other data than the chunk's own.
    HostArrays try_out(const Chunk& chunk, const HostArrays& inputs,
                       const std::vector<ArrayId>& wanted, std::optional<size_t> only);

  private:
    using Buffers = std::map<ArrayId, Memory>;

    /// What lasts for one call of `run`.
    struct Call {
        const Task& task;
        const Chunk& chunk;
        const Inputs& inputs;
        const std::string& lane_name;
        Outcome outcome;
        std::map<ArrayId, int64_t> lengths; ///< of the results whose length was unknown
        std::vector<std::pair<StoredArray*, std::shared_ptr<const DeviceBuffer>>> to_cache;
    };

    void for_commands(std::initializer_list<Command::Kind> kinds,
                      const std::function<void(size_t)>& action);
    Memory acquire(int64_t bytes);
    static void note(Call& call, const char* kind, const std::string& name, double start);

    // In executor_io.cpp.
    void load_all(Call& call);
    Memory load(Call& call, const ChunkArray& array, int64_t bytes);
    void upload(const Call& call, const ChunkArray& array, cl_mem buffer);
    Memory memory_for(const Call& call, ArrayId array);
    ResultPiece result(Call& call, ArrayId array);
    std::shared_ptr<const DeviceBuffer> keep(const Call& call, ArrayId array, int64_t bytes);

    void compute(Call& call, const TaskProgress& progress);
    void run_steps(Call& call, Buffers& buffers, Launches& launches, const TaskProgress& progress);
    void run_pass(Call& call, Buffers& buffers, int64_t step, Launches& launches,
                  const TaskProgress& progress);
    void run_command(Call& call, size_t number, Buffers& buffers, int64_t step, Launches& launches,
                     const TaskProgress& progress);
    void enqueue(Call& call, CommandQueue& queue, const Buffers& buffers);
    int64_t read_status();

    Context& context_;
    Lane& lane_;
    std::shared_ptr<const LoadedPlan> loaded_;
    const Plan& plan_;
    ExecuteOptions options_;
    Memory status_; ///< (command << 32 | failure code), then an output's length
    std::map<const Table*, Memory> tables_;
    Buffers buffers_;
    std::vector<StoredPiece> borrowed_; ///< what the queued commands read of stored arrays
};

} // namespace clweave
