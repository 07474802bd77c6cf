// Noticing the failed commands of a queue.
#pragma once

#include "device/opencl.hpp"

#include <deque>

namespace clweave {

/// A driver may report a failed command through its event alone: ROCm's clFinish and blocking reads
/// succeed regardless. An event for every command costs time, so tested drivers go without.
class CommandWatch {
  public:
    explicit CommandWatch(bool is_on) : is_on_(is_on) {}

    /// `call` takes the place for its event. Returns that event if it `is_wanted`.
    template <class Call> EventHandle enqueue(const char* name, Call call, bool is_wanted = false) {
        cl_event event = nullptr;
        check_cl(call(is_on_ || is_wanted ? &event : nullptr), name);
        EventHandle handle(event);
        if (is_on_) {
            clRetainEvent(event);
            pending_.emplace_back(event);
            forget_ended();
        }
        return is_wanted ? std::move(handle) : nullptr;
    }

    /// After a wait: the error of the first command that failed since the last call, if any did.
    cl_int take_error() {
        forget_ended();
        return std::exchange(error_, CL_SUCCESS);
    }

  private:
    void forget_ended() {
        for (; !pending_.empty(); pending_.pop_front()) {
            const cl_int status = status_of(pending_.front().get());
            if (status > CL_COMPLETE) {
                return;
            }
            error_ = error_ != CL_SUCCESS ? error_ : status;
        }
    }

    bool is_on_;
    std::deque<EventHandle> pending_;
    cl_int error_ = CL_SUCCESS;
};

} // namespace clweave
