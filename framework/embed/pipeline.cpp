#include "embed/request.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "run/job.hpp"
#include "yaml/loader.hpp"

#include <clweave/sdk/byte_size.hpp>

#include <list>
#include <thread>

#include <unistd.h>

namespace clweave {
namespace {

constexpr size_t most_prepared = 8;

// A job is shared by threads, and asks on the thread that runs it.
thread_local const Pipeline::Interrupted* current_interrupted = nullptr;

bool is_interrupted() {
    return current_interrupted != nullptr && *current_interrupted && (*current_interrupted)();
}

class InterruptScope {
  public:
    explicit InterruptScope(const Pipeline::Interrupted& interrupted)
        : outer_(std::exchange(current_interrupted, &interrupted)) {}
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;
    ~InterruptScope() { current_interrupted = outer_; }

  private:
    const Pipeline::Interrupted* outer_;
};

// The caller's memory, lent to a run. A lane that the run abandons may still be copying from it.
class Loan {
  public:
    Loan() = default;
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    ~Loan() {
        while (borrowers_.use_count() > 1) {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }

    [[nodiscard]] std::shared_ptr<std::byte> of(const void* data) const {
        return {borrowers_, static_cast<std::byte*>(const_cast<void*>(data))};
    }

  private:
    std::shared_ptr<int> borrowers_ = std::make_shared<int>();
};

// A driver's threads do not survive a fork, so a child would wait for them for ever.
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

void require_fit(const std::string& id, const Pipeline::Output& output, const ArrayType& result) {
    const ArrayType given = type_of(output.layout, "output", id);
    const auto agree = [](int64_t own, int64_t other) { return own == other || own == unknown; };
    if (given.dtype != result.dtype || !std::ranges::equal(result.shape, given.shape, agree)) {
        throw invalid("the output '", id, "' is ", result, " and its memory is for ", given,
                      "; `prepare` gives the layout, and `run` needs none");
    }
    require_memory(output.data, given, "output", id);
}

HostArray unshared(HostArray array) {
    if (array.data && array.data.use_count() == 1) {
        return array;
    }
    HostArray copy = HostArray::allocate(array.type);
    std::copy_n(array.data.get(), array.type.bytes(), copy.data.get());
    return copy;
}

PipelineError for_caller(clw_status status, const Place& place, const char* message) {
    std::string text = format_message(place, "error", message);
    text.pop_back();
    return {status, text};
}

template <class Action> auto translated(Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw for_caller(error.status, error.place, error.what());
    } catch (const std::bad_alloc&) {
        throw for_caller(CLW_FAILED, {}, "the host is out of memory");
    } catch (const std::exception& error) {
        throw for_caller(CLW_FAILED, {}, error.what());
    }
}

int64_t memory_cap(const std::string& text) {
    try {
        return text.empty() ? 0 : parse_bytes(text);
    } catch (const Error& error) {
        throw invalid("memory: ", error.what());
    }
}

UntypedPipeline untyped_pipeline(const std::string& name, const std::string& text,
                                 const PipelineSettings& settings) {
    std::vector<Setting> params;
    for (const auto& [key, value] : settings.params) {
        params.push_back({key, value});
    }
    return {name, text, standard_registry(settings.plugin_paths), params};
}

} // namespace

class Pipeline::State {
  public:
    struct Ready {
        Request request;
        Graph graph;
        Graph sources;
        std::string stamp;
        std::shared_ptr<Job> job;

        [[nodiscard]] const ArrayType& type(const std::string& id) const {
            return graph.arrays[graph.ids.at(id)];
        }
    };

    State(UntypedPipeline untyped, PipelineSettings settings)
        : untyped_(std::move(untyped)), settings_(std::move(settings)),
          memory_cap_(memory_cap(settings_.memory)) {}

    std::shared_ptr<const Ready> ready_for(const Request& request) {
        auto ready = recall(request);
        if (ready && ready->stamp == source_stamp(ready->sources)) {
            refuse_after_fork();
            return ready;
        }
        auto [graph, sources] = graph_for(untyped_, request);
        std::string stamp = source_stamp(sources);
        refuse_after_fork();
        const std::lock_guard lock(mutex_);
        // Threads that start together share the first one's work.
        for (const auto& other : recent_) {
            if (other->request == request && other->stamp == stamp) {
                return other;
            }
        }
        auto job = make_job(graph);
        recent_.remove(ready);
        recent_.push_front(std::make_shared<Ready>(
            Ready{request, std::move(graph), std::move(sources), std::move(stamp), job}));
        recent_.resize(std::min(recent_.size(), most_prepared));
        return recent_.front();
    }

    /// Checks the results against those of `into` that there are, before anything is committed.
    ById<Result> run(const ById<Input>& inputs, const std::vector<std::string>& outputs,
                     const ById<Output>& into, const Interrupted& interrupted) {
        Request request{{}, {outputs.begin(), outputs.end()}};
        for (const auto& [id, input] : inputs) {
            request.inputs.emplace(id, input.layout);
        }
        const auto ready = ready_for(request);
        for (const auto& [id, output] : into) {
            require_fit(id, output, ready->type(id));
        }
        const InterruptScope scope(interrupted);
        const Loan loan;
        std::map<ArrayId, HostArray> given;
        for (const auto& [id, input] : inputs) {
            require_memory(input.data, ready->type(id), "input", id);
            given[ready->graph.ids.at(id)] = {ready->type(id), loan.of(input.data)};
        }
        JobResult done = ready->job->run(given);
        ById<HostArray> arrays;
        for (const std::string& id : outputs) {
            arrays[id] = done.arrays.at(ready->graph.ids.at(id));
        }
        done.arrays.clear();
        for (const auto& [id, output] : into) {
            require_fit(id, output, arrays.at(id).type);
        }
        ById<Result> results;
        for (auto& [id, array] : arrays) {
            const HostArray own = unshared(std::move(array));
            results[id] = {own.data, layout_of(own.type)};
        }
        commit(done);
        return results;
    }

  private:
    std::shared_ptr<const Ready> recall(const Request& request) {
        const std::lock_guard lock(mutex_);
        const auto found = std::ranges::find_if(
            recent_, [&](const auto& ready) { return ready->request == request; });
        if (found == recent_.end()) {
            return nullptr;
        }
        recent_.splice(recent_.begin(), recent_, found);
        return *found;
    }

    std::shared_ptr<Job> make_job(const Graph& graph) {
        if (workers_.empty()) {
            workers_ = local_workers(devices_for_jobs(settings_.devices), memory_cap_);
        }
        RunOptions options{{{settings_.fuse}}};
        options.checkpoint = settings_.checkpoint;
        options.is_interrupted = is_interrupted;
        return std::make_shared<Job>(graph, workers_, options);
    }

    // A small job gets here without having asked once.
    static void commit(JobResult& done) {
        if (is_interrupted()) {
            throw Error(interrupted_status, "interrupted; no output was written");
        }
        const bool may_print = !done.sinks.empty();
        done.commit();
        if (may_print) {
            std::fflush(stdout);
        }
    }

    const UntypedPipeline untyped_;
    const PipelineSettings settings_;
    const int64_t memory_cap_;
    std::mutex mutex_;
    Workers workers_;
    std::list<std::shared_ptr<const Ready>> recent_; ///< the last used comes first
};

PipelineError::PipelineError(int status, const std::string& message)
    : runtime_error(message), status_(status) {}

PipelineError::~PipelineError() = default;

Pipeline Pipeline::from_file(const std::string& path, const PipelineSettings& settings) {
    return from_text(translated([&] { return read_pipeline(path); }), settings, path);
}

Pipeline Pipeline::from_text(const std::string& text, const PipelineSettings& settings,
                             const std::string& name) {
    return translated([&] {
        return Pipeline(std::make_shared<State>(untyped_pipeline(name, text, settings), settings));
    });
}

Pipeline::ById<Layout> Pipeline::prepare(const ById<Layout>& inputs,
                                         const std::vector<std::string>& outputs) const {
    return translated([&] {
        const auto ready = state_->ready_for({inputs, {outputs.begin(), outputs.end()}});
        ready->job->build();
        ById<Layout> layouts;
        for (const std::string& id : outputs) {
            layouts[id] = layout_of(ready->type(id));
        }
        return layouts;
    });
}

Pipeline::ById<Pipeline::Result> Pipeline::run(const ById<Input>& inputs,
                                               const std::vector<std::string>& outputs,
                                               const Interrupted& interrupted) const {
    return translated([&] { return state_->run(inputs, outputs, {}, interrupted); });
}

void Pipeline::run_into(const ById<Input>& inputs, const ById<Output>& outputs,
                        const Interrupted& interrupted) const {
    translated([&] {
        std::vector<std::string> ids;
        for (const auto& entry : outputs) {
            ids.push_back(entry.first);
        }
        for (const auto& [id, result] : state_->run(inputs, ids, outputs, interrupted)) {
            std::copy_n(static_cast<const std::byte*>(result.data.get()),
                        type_of(result.layout, "output", id).bytes(),
                        static_cast<std::byte*>(outputs.at(id).data));
        }
    });
}

} // namespace clweave
