// The queue through which the launches of one of a plan's commands reach the device.
#pragma once

#include "device/context.hpp"
#include "kernel/plan.hpp"

namespace clweave {

struct Launch {
    size_t command;
    std::string kernel;
    EventHandle event;
};

/// The launches of one run of a plan. Events cost time, so a loop's middle steps have none.
struct Launches {
    std::vector<Launch> timed; ///< those of the first step, then those of the last
    size_t last_step = 0;      ///< where the last step's start in `timed`
    int64_t count = 0;
    bool is_timing = true;
};

/// A kernel that a command built while it ran.
struct LateKernel {
    KernelHandle handle;
    std::string name;
    Extent group_size;
};

struct CommandQueue {
    Context& context;
    Lane& lane;
    const Command& command;
    size_t number; ///< of the command in its plan
    const std::vector<KernelHandle>& kernels;
    std::vector<Memory> buffers; ///< as in Command::buffers, then those that the command allocates
    cl_mem status;
    Launches& launches;
    const std::function<void(double)>& progress; ///< may throw, to end the work
    std::vector<int64_t> offsets;                ///< the numbers of CLW_PARAMS
    Region region;                               ///< see clw_queue
    std::vector<LateKernel> late_kernels;        ///< numbered after `kernels`
    std::map<int32_t, int64_t> allocated;        ///< bytes, by buffer

    /// Lets the command enqueue its work.
    void run();
};

} // namespace clweave
