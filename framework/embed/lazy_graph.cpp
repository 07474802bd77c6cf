#include "embed/lazy_graph.hpp"

#include "checkpoint/identity.hpp"
#include "embed/batch.hpp"
#include "fuse/forms.hpp"
#include "graph/loop.hpp"

namespace clweave {
namespace {

// The stages that may wait behind one array. This bounds the memory of a caller's loop, which then
// runs as a series of jobs that soon repeat.
constexpr int64_t most_backlog = 64;
// With their weights, this keeps a batch within the limits of a pipeline file.
constexpr int64_t most_batch_weight = 128;
constexpr size_t stages_a_weight = 24;
constexpr size_t bytes_a_weight = 4096;

std::string stamp_of(const std::vector<Node>& readers) {
    std::string stamp;
    for (const Node& node : readers) {
        stamp += named_files(node);
    }
    return stamp;
}

// A loop has ports that its description does not list, so the names come from the graph's ids.
std::vector<std::string> ports_of(const Graph& graph, const std::string& id) {
    const WrittenStage& stage = graph.written->front();
    const auto& operation = graph.registry->find(stage.origin->operation);
    std::vector<std::string> ports;
    for (const ArrayId array : stage.outputs) {
        const auto is_its_port = [&](const auto& entry) {
            return entry.second == array && entry.first.starts_with(id + '.');
        };
        ports.push_back(
            operation.is_loop
                ? std::ranges::find_if(graph.ids, is_its_port)->first.substr(id.size() + 1)
                : operation.outputs[ports.size()].name);
    }
    return ports;
}

CheckedStage checked_in(const Graph& graph, const std::string& id, size_t text_bytes) {
    CheckedStage checked{ports_of(graph, id)};
    for (const ArrayId array : graph.written->front().outputs) {
        checked.types.push_back(graph.arrays[array]);
    }
    checked.weight = static_cast<int64_t>(
        1 + std::max(graph.written->size() / stages_a_weight, text_bytes / bytes_a_weight));
    checked.runs_at_once = std::ranges::any_of(graph.nodes, &Node::is_sink) ||
                           !std::ranges::all_of(checked.types, &ArrayType::known);
    for (const Node* node : all_nodes(graph.nodes)) {
        if (is_source(*node) || !node->files.empty()) {
            checked.readers.push_back(*node);
            // A pipe can be read only once.
            checked.runs_at_once = checked.runs_at_once || !graph.arrays[node->outputs[0]].known();
        }
    }
    checked.stamp = stamp_of(checked.readers);
    return checked;
}

Error changed_file(const std::string& operation) {
    return failure(operation, ": its file has changed since the stage was made, and before it ran; "
                              "make the stage again, or evaluate it before the file changes");
}

void require_same_files(const PendingStages& stages) {
    for (const auto& stage : stages) {
        const CheckedStage& checked = *stage->checked;
        if (!checked.runs_at_once && stamp_of(checked.readers) != checked.stamp) {
            throw changed_file(checked.readers[0].name());
        }
    }
}

using NamedArrays = std::vector<std::pair<std::string, LazyGraph::Value>>;

Graph wanting(Graph graph, const NamedArrays& targets) {
    for (const auto& [id, array] : targets) {
        const ArrayType& type = graph.arrays[*graph.wanted.insert(graph.ids.at(id)).first];
        if (type.dtype != array->type.dtype || type.shape != array->type.shape) {
            throw changed_file("a source");
        }
    }
    return graph;
}

} // namespace

LazyGraph::LazyGraph(const PipelineSettings& settings)
    : registry(std::make_shared<Registry>(standard_registry(settings.plugin_paths))),
      store(std::make_shared<DeviceStore>(settings)), options_(run_options_of(settings)) {
    options_.checkpoint.clear();
}

LazyGraph::Value LazyGraph::computed(ArrayType type, Stored stored, bool is_shared_with_cuda) {
    return std::make_shared<Array::State>(Array::State{
        shared_from_this(), std::move(type), std::move(stored), nullptr, 0, is_shared_with_cuda});
}

std::shared_ptr<const CheckedStage> LazyGraph::check(const PendingStage& stage) {
    Batch batch;
    const std::string id = batch.add_alone(stage);
    std::string key = batch.key();
    auto checked = checked_.find(key);
    if (!checked) {
        checked = std::make_shared<CheckedStage>(
            checked_in(batch.graph(registry), id, stage.text.size()));
        if (checked->readers.empty() && !checked->runs_at_once && checked->weight == 1) {
            checked_.keep(std::move(key), checked);
        }
    }
    return checked;
}

// Computes the inputs if more than `room` is waiting behind them.
int64_t LazyGraph::backlog_behind(const std::vector<Value>& inputs, int64_t room) {
    std::unique_lock lock(mutex_);
    PendingStages pending;
    int64_t backlog = 0;
    for (const Value& input : inputs) {
        if (input->stage) {
            backlog += pending.emplace_back(input->stage)->backlog;
        }
    }
    if (backlog <= room) {
        return backlog;
    }
    // That sum counts a stage again for each of its readers.
    Batch batch;
    for (const auto& stage : pending) {
        batch.add(stage);
    }
    lock.unlock();
    if (batch.weight <= room) {
        return batch.weight;
    }
    compute(inputs);
    return 0;
}

std::vector<std::pair<std::string, LazyGraph::Value>> LazyGraph::apply(const StageSpec& spec) {
    const auto stage =
        std::make_shared<PendingStage>(PendingStage{stage_yaml(spec), spec.input_names});
    for (const Array& input : spec.inputs) {
        const Value& own = Internals::of(input);
        stage->inputs.push_back(
            own->graph.get() == this ? own : computed(own->type, own->graph->values_of(own)));
    }
    try {
        stage->checked = check(*stage);
    } catch (const Error& error) {
        throw without_batch_place(error);
    }
    const CheckedStage& checked = *stage->checked;
    stage->backlog = checked.weight + backlog_behind(stage->inputs, most_backlog - checked.weight);
    std::vector<std::pair<std::string, Value>> results;
    for (size_t port = 0; port < checked.ports.size(); ++port) {
        const auto array = std::make_shared<Array::State>(
            Array::State{shared_from_this(), checked.types[port], nullptr, stage, port});
        stage->results.push_back(array);
        results.emplace_back(checked.ports[port], array);
    }
    if (checked.runs_at_once) {
        run({stage});
    }
    return results;
}

void LazyGraph::run(const PendingStages& stages, const Value& shared, const Memory& memory) try {
    Batch batch;
    NamedArrays targets;
    bool reads_from_cuda = false;
    std::unique_lock lock(mutex_);
    for (const auto& stage : stages) {
        const std::string id = batch.add(stage);
        for (const auto& result : stage->results) {
            if (Value array = result.lock(); array && array->stage) {
                targets.emplace_back(cat(id, '.', stage->checked->ports[array->port]), array);
            }
        }
    }
    for (const Batch::Given& input : batch.given) {
        reads_from_cuda = reads_from_cuda || input.array->is_shared_with_cuda;
    }
    lock.unlock();
    if (targets.empty() && !stages[0]->checked->runs_at_once) {
        return; // Another thread has computed them.
    }

    require_same_files(batch.stages);
    std::string key = batch.key();
    for (const auto& target : targets) {
        key += target.first;
    }
    auto job = jobs_.find(key);
    if (!job) {
        job = std::make_shared<Job>(wanting(batch.graph(registry), targets), store->workers(),
                                    options_);
        jobs_.keep(std::move(key), job);
        ++store->plans;
    }
    const auto& ids = job->graph().ids;
    Arrays inputs;
    for (const Batch::Given& input : batch.given) {
        inputs[ids.at(input.id)] = input.stored;
    }
    Reservations reservations;
    for (const auto& [id, array] : targets) {
        if (array == shared) {
            reservations[ids.at(id)] = memory;
        }
    }
    if (reads_from_cuda) {
        store->cuda()->wait();
    }
    const Arrays results = store->run(*job, std::move(inputs), reservations);

    lock.lock();
    for (const auto& [id, array] : targets) {
        if (std::exchange(array->stage, nullptr)) {
            array->stored = results.at(ids.at(id));
            if (!array->type.known()) {
                array->type = array->stored->type();
            }
        }
    }
} catch (const Error& error) {
    throw without_batch_place(error);
}

void LazyGraph::compute(const std::vector<Value>& arrays) {
    PendingStages stages;
    int64_t backlog = 0;
    for (const Value& array : arrays) {
        auto stage = stage_of(array);
        if (!stage || std::ranges::count(stages, stage) != 0) {
            continue;
        }
        backlog += stage->backlog;
        stages.push_back(std::move(stage));
        if (backlog > most_batch_weight) {
            Batch batch;
            const std::lock_guard lock(mutex_);
            std::ranges::for_each(stages, [&](const auto& own) { batch.add(own); });
            backlog = batch.weight;
        }
        if (backlog > most_batch_weight) {
            run(std::exchange(stages, {}));
            backlog = 0;
        }
    }
    if (!stages.empty()) {
        run(stages);
    }
}

std::shared_ptr<const PendingStage> LazyGraph::stage_of(const Value& array) {
    const std::lock_guard lock(mutex_);
    return array->stage;
}

bool LazyGraph::is_shared_with_cuda(const Value& array) {
    const std::lock_guard lock(mutex_);
    return array->is_shared_with_cuda;
}

Stored LazyGraph::values_of(const Value& array) {
    refuse_after_fork();
    if (const auto stage = stage_of(array)) {
        run({stage});
    }
    if (is_shared_with_cuda(array)) {
        store->cuda()->wait();
    }
    const std::lock_guard lock(mutex_);
    return array->stored;
}

Memory LazyGraph::share_with_cuda(const Value& array) {
    if (array->type.count() == 0) {
        return store->allocate_shared(0);
    }
    if (const auto stage = stage_of(array)) {
        run({stage}, array, store->allocate_shared(array->type.bytes()));
    }
    Stored stored = values_of(array);
    if (!is_shared_with_cuda(array)) {
        stored = store->shared_with_cuda(*stored);
    }
    const std::lock_guard lock(mutex_);
    if (!std::exchange(array->is_shared_with_cuda, true)) {
        array->stored = std::move(stored);
    }
    return store->buffer_of(*array->stored);
}

} // namespace clweave
