#include "embed/calls.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "embed/request.hpp"

#include <clweave/sdk/byte_size.hpp>

#include <unistd.h>

namespace clweave {
namespace {

thread_local const Pipeline::Interrupted* current_interrupted = nullptr;

bool caller_has_interrupted() {
    return current_interrupted != nullptr && *current_interrupted && (*current_interrupted)();
}

PipelineError for_caller(clw_status status, const Place& place, const char* message) {
    std::string text = format_message(place, "error", message);
    text.pop_back();
    return {status, text};
}

} // namespace

PipelineError::PipelineError(int status, const std::string& message)
    : runtime_error(message), status_(status) {}

PipelineError::~PipelineError() = default;

InterruptScope::InterruptScope(const Pipeline::Interrupted& interrupted)
    : outer_(std::exchange(current_interrupted, &interrupted)) {}

InterruptScope::~InterruptScope() { current_interrupted = outer_; }

void rethrow_for_caller() {
    try {
        throw;
    } catch (const Error& error) {
        throw for_caller(error.status, error.place, error.what());
    } catch (const std::bad_alloc&) {
        throw for_caller(CLW_FAILED, {}, "the host is out of memory");
    } catch (const std::exception& error) {
        throw for_caller(CLW_FAILED, {}, error.what());
    }
}

void refuse_after_fork() {
    static const pid_t first = getpid();
    if (getpid() != first) {
        throw failure("this process was forked from one that had used OpenCL, which then does not "
                      "work; start it afresh (in Python, with the start method 'spawn')");
    }
}

void require_memory(const void* data, const ArrayType& type, const char* what,
                    const std::string& id) {
    if (data == nullptr && type.count() > 0) {
        throw invalid("the ", what, " '", id, "' is a null pointer; give memory for ", type);
    }
}

int64_t memory_cap_of(const PipelineSettings& settings) {
    try {
        return settings.memory.empty() ? 0 : parse_bytes(settings.memory);
    } catch (const Error& error) {
        throw invalid("memory: ", error.what());
    }
}

RunOptions run_options_of(const PipelineSettings& settings) {
    RunOptions options{{{settings.fuse}}};
    options.checkpoint = settings.checkpoint;
    options.is_interrupted = caller_has_interrupted;
    return options;
}

// A small job gets here without having asked once.
void commit_unless_interrupted(JobResult& done) {
    if (caller_has_interrupted()) {
        throw Error(interrupted_status, "interrupted; no output was written");
    }
    const bool may_print = !done.sinks.empty();
    done.commit();
    if (may_print) {
        std::fflush(stdout);
    }
}

Pipeline::Result result_of(HostArray array) {
    if (!array.data || array.data.use_count() > 1) {
        HostArray copy = HostArray::allocate(array.type);
        std::copy_n(array.data.get(), array.type.bytes(), copy.data.get());
        array = std::move(copy);
    }
    return {array.data, layout_of(array.type)};
}

} // namespace clweave
