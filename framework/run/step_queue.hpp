// The queue through which one step's commands reach the device.
#pragma once

#include "device/context.hpp"
#include "kernel/plan.hpp"

namespace clweave {

struct Launch {
    size_t step;
    std::string kernel;
    EventHandle event;
};

/// A kernel that a step built while it ran.
struct LateKernel {
    KernelHandle handle;
    std::string name;
    Extent group_size;
};

struct StepQueue {
    Context& context;
    Lane& lane;
    const Step& step;
    size_t number; ///< of the step in its plan
    const std::vector<KernelHandle>& kernels;
    std::vector<Memory> buffers; ///< as in Step::buffers, then those that the step allocates
    cl_mem status;
    std::vector<Launch>& launches;
    const std::function<void(double)>& progress; ///< may throw, to end the work
    std::vector<int64_t> offsets;                ///< as in Step::offsets
    Region region;                               ///< see clw_queue
    std::vector<LateKernel> late_kernels;        ///< numbered after `kernels`
    std::map<int32_t, int64_t> allocated;        ///< bytes, by buffer

    /// Lets the step enqueue its commands.
    void run();
};

} // namespace clweave
