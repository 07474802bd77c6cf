#include "embed/fed_run.hpp"
#include "embed/lazy_graph.hpp"
#include "embed/request.hpp"

#include <list>
#include <thread>

namespace clweave {
namespace {

constexpr size_t most_prepared = 8;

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

void require_fit(const std::string& id, const Pipeline::Output& output, const ArrayType& result) {
    const ArrayType given = type_of(output.layout, "output", id);
    if (!agrees_with(given, result)) {
        throw invalid("the output '", id, "' is ", result, " and its memory is for ", given,
                      "; `prepare` gives the layout, and `run` needs none");
    }
    require_memory(output.data, given, "output", id);
}

Request request_for(const Pipeline::ById<Pipeline::Input>& inputs,
                    const std::vector<std::string>& outputs) {
    Request request{{}, {outputs.begin(), outputs.end()}};
    for (const auto& [id, input] : inputs) {
        request.inputs.emplace(id, type_of(input.layout, "input", id));
    }
    return request;
}

ArrayType fed_type_of(Layout layout, const std::string& id) {
    if (std::ranges::count(layout.shape, unknown) != 1) {
        throw invalid("the input '", id, "' has the shape ", shape_text(layout.shape),
                      "; a stream has one unknown length, on the axis along which its blocks join");
    }
    const Shape shape = layout.shape;
    std::ranges::replace(layout.shape, unknown, 1);
    return {type_of(layout, "input", id).dtype, shape};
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
        std::string request;                ///< its key
        std::shared_ptr<DeviceStore> store; ///< null for a job on the pipeline's own devices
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
          memory_cap_(memory_cap_of(settings_)) {}

    std::shared_ptr<const Ready> ready_for(const Request& request,
                                           const std::shared_ptr<DeviceStore>& store = {}) {
        std::string key = request.key();
        auto ready = recall(key, store.get());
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
            if (other->request == key && other->store == store && other->stamp == stamp) {
                return other;
            }
        }
        auto job = std::make_shared<Job>(graph, store ? store->workers() : own_workers(),
                                         run_options_of(settings_));
        if (store) {
            ++store->plans;
        }
        recent_.remove(ready);
        recent_.push_front(std::make_shared<Ready>(Ready{
            std::move(key), store, std::move(graph), std::move(sources), std::move(stamp), job}));
        recent_.resize(std::min(recent_.size(), most_prepared));
        return recent_.front();
    }

    /// Checks the results against those of `into` that there are, before anything is committed.
    ById<Result> run(const ById<Input>& inputs, const std::vector<std::string>& outputs,
                     const ById<Output>& into, const Interrupted& interrupted) {
        const auto ready = ready_for(request_for(inputs, outputs));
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
            results[id] = result_of(std::move(array));
        }
        commit_unless_interrupted(done);
        return results;
    }

    ById<Array> run_in(LazyGraph& session, const ById<Array>& inputs,
                       const std::vector<std::string>& outputs) {
        Request request{{}, {outputs.begin(), outputs.end()}};
        for (const auto& [id, array] : inputs) {
            request.inputs.emplace(id, Internals::of(array)->type);
        }
        const auto ready = ready_for(request, session.store);
        Arrays given;
        for (const auto& [id, array] : inputs) {
            const auto& state = Internals::of(array);
            given[ready->graph.ids.at(id)] = state->graph->values_of(state);
        }
        const Arrays stored = session.store->run(*ready->job, std::move(given));
        ById<Array> results;
        for (const std::string& id : outputs) {
            const Stored& array = stored.at(ready->graph.ids.at(id));
            const ArrayType& type = ready->type(id).known() ? ready->type(id) : array->type();
            results.emplace(id, Internals::array(session.computed(type, array)));
        }
        return results;
    }

    std::unique_ptr<FedRun> stream(const ById<Layout>& fed, const std::vector<std::string>& outputs,
                                   const ById<Input>& fixed) {
        Request request = request_for(fixed, outputs);
        for (const auto& [id, layout] : fed) {
            if (!request.inputs.emplace(id, fed_type_of(layout, id)).second) {
                throw invalid("the input '", id, "' is both fed and fixed; remove one of them");
            }
        }
        Graph graph = graph_for(untyped_, request).graph;
        refuse_after_fork();
        const std::lock_guard lock(mutex_);
        return std::make_unique<FedRun>(std::move(graph), request, fixed, own_workers(),
                                        run_options_of(settings_));
    }

  private:
    std::shared_ptr<const Ready> recall(const std::string& request, const DeviceStore* store) {
        const std::lock_guard lock(mutex_);
        const auto found = std::ranges::find_if(recent_, [&](const auto& ready) {
            return ready->request == request && ready->store.get() == store;
        });
        if (found == recent_.end()) {
            return nullptr;
        }
        recent_.splice(recent_.begin(), recent_, found);
        return *found;
    }

    // The caller holds the mutex.
    const Workers& own_workers() {
        if (workers_.empty()) {
            workers_ = local_workers(devices_for_jobs(settings_.devices), memory_cap_);
        }
        return workers_;
    }

    const UntypedPipeline untyped_;
    const PipelineSettings settings_;
    const int64_t memory_cap_;
    std::mutex mutex_;
    Workers workers_;
    std::list<std::shared_ptr<const Ready>> recent_; ///< the last used comes first
};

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
        Request request = request_for({}, outputs);
        for (const auto& [id, layout] : inputs) {
            request.inputs.emplace(id, type_of(layout, "input", id));
        }
        const auto ready = state_->ready_for(request);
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

Pipeline::ById<Array> Pipeline::run_in(const Session& session, const ById<Array>& inputs,
                                       const std::vector<std::string>& outputs,
                                       const Interrupted& interrupted) const {
    const InterruptScope scope(interrupted);
    return translated([&] { return state_->run_in(Internals::of(session), inputs, outputs); });
}

PipelineStream Pipeline::stream(const ById<Layout>& fed, const std::vector<std::string>& outputs,
                                const ById<Input>& fixed) const {
    return translated([&] {
        const auto state = std::make_shared<PipelineStream::State>();
        state->run = state_->stream(fed, outputs, fixed);
        return PipelineStream(state);
    });
}

} // namespace clweave
