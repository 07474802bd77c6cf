#include "run/job.hpp"

#include "checkpoint/identity.hpp"
#include "core/system.hpp"
#include "run/stream.hpp"

namespace clweave {
namespace {

// A stream that ends within this is an array like any other.
constexpr int64_t short_stream_bytes = 16 << 20;

bool is_stream(const Graph& graph, const Node& node) {
    return is_source(node) && !graph.arrays[node.outputs[0]].known();
}

bool has_streams(const Graph& graph) {
    return std::ranges::any_of(graph.nodes,
                               [&](const Node& node) { return is_stream(graph, node); });
}

// Leaves in `graph` what `part` did not run, with the results that it needs as given arrays.
void continue_after(const Graph& part, const Stores& results, Graph& graph, Stores& stores) {
    for (const auto& [id, store] : results) {
        ArrayType type = part.arrays[id];
        if (!type.known()) {
            type.shape[0] = store->close_gaps();
        }
        graph.give(id, {type, nullptr});
        stores[id] = store;
    }
    std::erase_if(graph.nodes, [&](const Node& node) {
        return node.is_sink() && std::ranges::count(part.nodes, node.origin, &Node::origin) != 0;
    });
    graph.prune();
    graph.infer_all();
}

// Makes `planning` cut the job as the checkpoint's first run did.
std::shared_ptr<Checkpoint> open_checkpoint(const std::string& folder, const Graph& graph,
                                            const Stores& stores, const Crew& crew,
                                            Planning& planning) {
    std::set<std::string> models;
    for (const auto& worker : crew) {
        models.insert(worker->model.identity);
    }
    const Device& first = planning.models[0];
    auto checkpoint = std::make_shared<Checkpoint>(
        folder, JournalHeader{{{"pipeline", cat(pipeline_identity(graph),
                                                planning.plan.fusion.enabled ? "" : " unfused")},
                               {"input", input_identity(graph, stores)},
                               {"device model or driver", join(models, "\n")}},
                              {{"memory", first.memory_bytes},
                               {"buffer", first.max_buffer_bytes},
                               {"workers", first.workers},
                               {"lanes", planning.cut.lanes},
                               {"chunks", planning.cut.forced}}});
    planning.cut.lanes = checkpoint->setting("lanes");
    planning.cut.forced = checkpoint->setting("chunks");
    for (Device& model : planning.models) {
        model.memory_bytes = checkpoint->setting("memory");
        model.max_buffer_bytes = checkpoint->setting("buffer");
        model.workers = checkpoint->setting("workers");
        const auto worker =
            std::ranges::find(crew, std::string_view(model.name),
                              [](const auto& w) { return std::string_view(w->model.name); });
        if (model.tuning != nullptr && worker != crew.end()) {
            checkpoint->check_tunings((*worker)->model.identity, [&](const std::string& key) {
                return std::string(model.tuning(&model, key.c_str()));
            });
        }
    }
    return checkpoint;
}

} // namespace

void JobResult::commit() {
    std::ranges::stable_sort(sinks, {},
                             [](const PendingSink& sink) { return sink.origin().number; });
    for (PendingSink& sink : sinks) {
        sink.commit();
    }
    sinks.clear();
    if (checkpoint) {
        checkpoint->remove();
    }
}

void hold_streams(Graph& graph) {
    graph.prune();
    for (Node& node : graph.nodes) {
        if (is_stream(graph, node)) {
            Stream stream(graph, node);
            stream.read(INT64_MAX, [] {});
            node.given = {stream.type(), stream.store->view(Region::whole(stream.type().shape))};
            node.operation = nullptr;
            graph.arrays[stream.array] = stream.type();
        }
    }
    graph.infer_all();
}

Job::Job(Graph graph, Crew crew, RunOptions options)
    : graph_(std::move(graph)), crew_(std::move(crew)), options_(std::move(options)),
      planning_(planning_for(crew_, options_)) {
    graph_.prune();
}

std::shared_ptr<const Prepared> Job::prepare(const Graph& expanded,
                                             const Planning& planning) const {
    return std::make_shared<Prepared>(fitted_schedule(expanded, planning), planning, crew_,
                                      options_.execute);
}

std::shared_ptr<const Job::Part> Job::part_of(const Graph& graph, const Planning& planning,
                                              bool is_first) {
    const std::lock_guard lock(mutex_);
    if (is_first && first_) {
        return first_;
    }
    const auto part = std::make_shared<Part>(Part{ready_part(graph)});
    part->is_last = part->graph.nodes.size() == graph.nodes.size();
    part->prepared = prepare(expand_for(part->graph, planning), planning);
    first_ = is_first ? part : first_;
    return part;
}

// A device may have less memory than it reports. An uncut part has then written nothing, and is
// planned again for less; a chunk of a cut one shrinks by itself.
Stores Job::run_fitting(const Part& part, const Stores& stores, Planning planning, Run& run) const {
    for (auto prepared = part.prepared;;) {
        const Schedule& schedule = prepared->work->schedule;
        try {
            return run.run_part(*prepared, stores);
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory || schedule.is_cut) {
                throw;
            }
            const int64_t less = std::min(planning.models[0].memory_bytes,
                                          static_cast<int64_t>(schedule.phases[0].effort)) /
                                 2;
            for (Device& model : planning.models) {
                model.memory_bytes = less;
                model.max_buffer_bytes = std::min(model.max_buffer_bytes, less);
            }
            try {
                prepared = prepare(expand_for(part.graph, planning), planning);
            } catch (const Error&) {
                throw Error(error);
            }
        }
    }
}

// Each stream becomes a given array. If it can, the first part runs while the last stream arrives.
void Job::read_streams(Graph& graph, Stores& stores, const Planning& planning, Run& run) {
    const auto pause = [&] { run.pause(); };
    const auto adopt = [&](const Stream& stream) {
        graph.arrays[stream.array] = stream.type();
        stores[stream.array] = stream.store;
    };
    std::optional<Stream> stream;
    for (Node& node : graph.nodes) {
        if (is_stream(graph, node)) {
            if (stream) {
                stream->read(INT64_MAX, pause);
                adopt(*stream);
            }
            stream.emplace(graph, node);
            node.operation = nullptr;
        }
    }
    // A checkpoint is of known inputs.
    stream.value().read(options_.checkpoint.empty() ? short_stream_bytes : INT64_MAX, pause);
    auto rest = stream->has_ended()
                    ? std::nullopt
                    : run_stream(*stream, graph, stores, planning, crew_, options_, run);
    stream->read(INT64_MAX, pause);
    adopt(*stream);
    graph.infer_all();
    if (rest) {
        rest->stores.insert(stores.begin(), stores.end());
        const Stores results = run.run_part(*prepare(rest->graph, planning), rest->stores);
        continue_after(ready_part(graph), results, graph, stores);
    }
}

void Job::build() {
    if (!options_.checkpoint.empty() || has_streams(graph_)) {
        return;
    }
    const auto prepared = part_of(graph_, planning_, true)->prepared;
    const auto& phases = prepared->work->schedule.phases;
    for (size_t phase = 0; phase < phases.size(); ++phase) {
        if (phases[phase].chunks() > 0) {
            prepared->sessions[0]->build({phase});
        }
        prepared->sessions[0]->rest(0);
    }
}

JobResult Job::run(const std::map<ArrayId, HostArray>& inputs) {
    const double start = now_ms();
    Run run(crew_, options_);
    Planning planning = planning_;
    Stores stores;
    // A lane that the run abandons keeps the stores, so they are emptied on the way out.
    std::vector<std::shared_ptr<void>> emptiers;
    for (const Node& node : graph_.nodes) {
        if (node.operation == nullptr) {
            const auto own = inputs.find(node.outputs[0]);
            const auto store = stores[node.outputs[0]] =
                PieceStore::holding(own != inputs.end() ? own->second : node.given);
            emptiers.emplace_back(nullptr, [store](void*) { store->clear(); });
        }
    }
    std::optional<Graph> changed; // Most jobs run `graph_` as it is, and need no copy.
    const auto graph = [&]() -> const Graph& { return changed ? *changed : graph_; };
    if (has_streams(graph_)) {
        read_streams(changed.emplace(graph_), stores, planning, run);
    }
    if (!options_.checkpoint.empty()) {
        run.checkpoint = open_checkpoint(options_.checkpoint, graph(), stores, crew_, planning);
    }
    JobResult result;
    for (bool is_last = false; !is_last;) {
        const auto part = part_of(graph(), planning, !changed && !run.checkpoint);
        const Stores results = run_fitting(*part, stores, planning, run);
        is_last = part->is_last && std::ranges::all_of(results, [&](const auto& entry) {
                      return part->graph.arrays[entry.first].known();
                  });
        if (!is_last) {
            continue_after(part->graph, results, changed ? *changed : changed.emplace(graph_),
                           stores);
            continue;
        }
        for (const auto& [id, store] : results) {
            const ArrayType& type = part->graph.arrays[id];
            result.arrays[id] = {type, store->view(Region::whole(type.shape))};
        }
    }
    result.sinks = std::move(run.sinks);
    result.checkpoint = run.checkpoint;
    result.measurements = run.measurements();
    result.measurements.wall_ms = now_ms() - start;
    return result;
}

} // namespace clweave
