// The queue through which one step's commands reach the device.
#pragma once

#include "device/context.hpp"
#include "planner/plan.hpp"

namespace clweave {

struct Launch {
    size_t step;
    size_t kernel;
    EventHandle event;
};

struct StepQueue {
    Context& context;
    const Step& step;
    size_t number; ///< of the step in its plan
    const std::vector<KernelHandle>& kernels;
    std::vector<Memory> buffers; ///< as in Step::buffers
    cl_mem status;
    std::vector<Launch>& launches;

    /// Lets the step enqueue its commands.
    void run();
};

} // namespace clweave
