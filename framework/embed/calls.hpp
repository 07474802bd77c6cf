// What every call from a user's program goes through: errors, interrupts and commits.
#pragma once

#include "run/job.hpp"

#include <clweave/clweave.hpp>

namespace clweave {

/// Jobs are shared by threads, and each asks the callback of the thread that runs it.
class InterruptScope {
  public:
    explicit InterruptScope(const Pipeline::Interrupted& interrupted);
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;
    ~InterruptScope();

  private:
    const Pipeline::Interrupted* outer_;
};

/// Throws the exception that is being handled, as a PipelineError.
[[noreturn]] void rethrow_for_caller();

template <class Action> auto translated(Action action) {
    try {
        return action();
    } catch (const std::exception&) {
        rethrow_for_caller();
    }
}

/// Call it before using OpenCL. A driver's threads do not survive a fork, so a child would wait for
/// them for ever.
void refuse_after_fork();

/// `what` is "input" or "output".
void require_memory(const void* data, const ArrayType& type, const char* what,
                    const std::string& id);

/// In bytes, or 0 for none.
int64_t memory_cap_of(const PipelineSettings& settings);

/// They ask the InterruptScope.
RunOptions run_options_of(const PipelineSettings& settings);

/// Makes a run's outputs visible, unless the caller has interrupted it.
void commit_unless_interrupted(JobResult& done);

/// The array as the caller's own: a copy, if anything else shares its memory.
Pipeline::Result result_of(HostArray array);

} // namespace clweave
