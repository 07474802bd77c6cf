// A stage's integers, brought to the host a batch at a time.
#pragma once

#include "factorials.hpp"

namespace clweave::wilson {

/// Some neighbouring elements of a stage's outputs.
struct Elements {
    Workspace& workspace;
    Method method;
    std::vector<std::vector<uint64_t>> inputs; ///< by port, broadcast
    const std::vector<Buffer>& outputs;
    int64_t first;

    [[nodiscard]] std::vector<Wide> compute(const std::vector<Factorial>& wanted) const {
        return factorials(workspace, wanted, method);
    }

    template <class T> void store(size_t port, const std::vector<T>& values) const {
        workspace.queue.write(outputs[port], first, values);
    }
};

/// Runs `handle` over all elements. A negative input is an error.
Enqueue prepare_elements(const Stage& stage, Builder& builder, void (*handle)(const Elements&));

} // namespace clweave::wilson
