#include "run/run.hpp"

#include "checkpoint/identity.hpp"
#include "core/system.hpp"

namespace clweave {
namespace {

// A job this small runs on the caller's thread: another thread would cost more than Ctrl-C gains.
constexpr double most_inline_bytes = 16 << 20;

// Time to open a device and build, and then the effort at 1 GB/s.
double patience_ms(double effort) { return 30'000 + effort / 1e6; }

int64_t programs_built(const Crew& crew) {
    int64_t built = 0;
    for (const auto& worker : crew) {
        built += worker->programs_built;
    }
    return built;
}

bool has_target(const Phase& phase, ArrayId array) {
    return std::ranges::count(phase.targets.arrays, array) != 0;
}

std::vector<PendingSink> open_sinks(const Graph& graph) {
    std::vector<PendingSink> sinks;
    for (const Node& node : graph.nodes) {
        if (node.is_sink()) {
            sinks.emplace_back(graph, node);
        }
    }
    return sinks;
}

// Each part of a chunk has a piece of every target, in turn.
void write_to(PendingSink& sink, const Phase& phase, const std::vector<ResultPiece>& pieces) {
    const auto& targets = phase.targets.arrays;
    for (size_t first = 0; first < pieces.size(); first += targets.size()) {
        std::vector<const void*> data;
        for (const ArrayId input : sink.inputs()) {
            data.push_back(
                pieces[first + (std::ranges::find(targets, input) - targets.begin())].data.get());
        }
        sink.write(pieces[first].region, data);
    }
}

bool fits_target(const SavedPiece& piece, const Graph& graph, const Phase& phase) {
    if (piece.target >= phase.targets.arrays.size()) {
        return false;
    }
    const ArrayType type = graph.bounded(phase.targets.arrays[piece.target]);
    const auto within = [&](const Shape& numbers) {
        return std::ranges::equal(numbers, type.shape,
                                  [](int64_t n, int64_t most) { return n >= 0 && n <= most; });
    };
    return within(piece.region.start) && within(piece.region.shape) &&
           piece.bytes == piece.region.count() * size_of(type.dtype);
}

} // namespace

std::shared_ptr<PieceStore> store_for(const Graph& graph, const Phase& phase, ArrayId target) {
    size_t finest = 0;
    for (size_t axis = 0; axis < phase.shape.size() && phase.shape != phase.tile; ++axis) {
        finest = phase.shape[axis] / phase.tile[axis] > phase.shape[finest] / phase.tile[finest]
                     ? axis
                     : finest;
    }
    return std::make_shared<PieceStore>(graph.arrays[target].dtype,
                                        graph.arrays[target].known() ? finest : 0);
}

Run::Run(const Crew& crew, const RunOptions& options)
    : crew_(crew), options_(options), built_before_(programs_built(crew)) {
    for (const auto& worker : crew) {
        measured_.devices.push_back({worker->model.name, worker->model.rank});
        worker->reset_peak();
    }
    expect(0);
}

const Measurements& Run::measurements() {
    measured_.programs_built = programs_built(crew_) - built_before_;
    return measured_;
}

void Run::expect(double effort) {
    bar_.emplace(options_.shows_progress);
    expected_ = effort;
    done_ = 0;
}

void Run::pause(double running_tasks) {
    if (options_.is_interrupted && options_.is_interrupted()) {
        throw Error(interrupted_status,
                    cat("interrupted; no output was written",
                        checkpoint ? ", and the same command resumes from the checkpoint" : ""));
    }
    const std::lock_guard lock(mutex_);
    bar_->update(expected_ > 0 ? (done_ + running_tasks * task_effort_) / expected_ : -1,
                 static_cast<double>(measured_.bytes_to_device + measured_.bytes_from_device));
}

// The device that has done the most so far comes first, and so gets a phase of one chunk, unless
// it may have hung.
std::vector<Hand> Run::hands(const Prepared& prepared, const std::vector<size_t>& phases) const {
    int64_t most = 0;
    int64_t peak = 1;
    for (const size_t number : phases) {
        const Phase& phase = prepared.work->schedule.phases[number];
        most = std::max(most, phase.overlaps ? ceil_div(phase.chunks(), 2) : 1);
        peak = std::max(peak, phase.peak_bytes);
    }
    std::vector<Hand> all;
    for (size_t place = 0; place < crew_.size(); ++place) {
        const DeviceModel& model = crew_[place]->model;
        const int64_t room = std::min(model.limits.memory_bytes, prepared.memory_bytes) / peak;
        if (!dropped_.contains(place)) {
            all.push_back({place, crew_[place], prepared.sessions[place],
                           std::max<int64_t>(std::min({model.lanes, most, room}), 1)});
        }
    }
    std::ranges::stable_sort(all, std::greater(), [&](const Hand& hand) {
        return std::pair(measured_.devices[hand.place].chunks, hand.worker->model.strength());
    });
    std::stable_partition(all.begin(), all.end(),
                          [](const Hand& hand) { return hand.worker->stale_lanes == 0; });
    return all;
}

std::string Run::key_of(const Schedule& schedule, const Task& task) const {
    const Phase& phase = schedule.phases[task.phase];
    std::vector<std::string> targets;
    for (const ArrayId target : phase.targets.arrays) {
        targets.push_back(identities_.at(target));
    }
    const auto region = phase.region(task.chunk);
    return cat(join(targets, " "),
               region ? cat(' ', shape_text(region->shape), " at ", shape_text(region->start))
                      : "");
}

bool Run::resume(const Schedule& schedule, const Task& task, const Stores& results) {
    const Phase& phase = schedule.phases[task.phase];
    const auto* pieces = checkpoint ? checkpoint->find(key_of(schedule, task)) : nullptr;
    if (pieces == nullptr || !std::ranges::all_of(*pieces, [&](const SavedPiece& piece) {
            return fits_target(piece, schedule.graph, phase);
        })) {
        return false;
    }
    for (const SavedPiece& piece : *pieces) {
        results.at(phase.targets.arrays[piece.target])
            ->refer(piece.region, piece.file, piece.offset);
    }
    ++measured_.chunks;
    ++measured_.chunks_resumed;
    done_ += phase.effort;
    bar_->skip(phase.effort / expected_);
    return true;
}

void Run::save(const Schedule& schedule, const Task& task, const Hand& hand, const Outcome& outcome,
               const Stores& results) {
    const auto& targets = schedule.phases[task.phase].targets.arrays;
    JournalRecord record{key_of(schedule, task), hand.worker->model.identity, outcome.tunings};
    std::vector<const std::byte*> data;
    for (const ResultPiece& piece : outcome.pieces) {
        record.pieces.push_back(
            {data.size() % targets.size(), piece.region,
             piece.region.count() * size_of(schedule.graph.arrays[piece.array].dtype)});
        data.push_back(piece.data.get());
    }
    for (const SavedPiece& piece : checkpoint->save(std::move(record), data)) {
        results.at(targets[piece.target])->refer(piece.region, piece.file, piece.offset);
    }
}

void Run::deliver(const Schedule& schedule, const Task& task, const Hand& hand, Outcome& outcome,
                  const Stores& results, const Sinks& direct) {
    const Phase& phase = schedule.phases[task.phase];
    const double start = now_ms();
    if (checkpoint) {
        save(schedule, task, hand, outcome, results);
        outcome.pieces.clear();
    }
    for (PendingSink* sink : direct) {
        write_to(*sink, phase, outcome.pieces);
    }
    for (ResultPiece& piece : outcome.pieces) {
        const auto store = results.find(piece.array);
        if (store != results.end() && schedule.is_cut) {
            store->second->add(piece.region, piece.data.get());
        } else if (store != results.end()) {
            if (schedule.graph.wanted.contains(piece.array)) {
                piece.take_off_the_device(schedule.graph.arrays[piece.array].dtype);
            }
            store->second->share(piece.region, piece.data);
        }
    }
    if (auto& spans = outcome.measured.spans; !spans.empty() && schedule.is_cut) {
        spans.push_back({"write", spans.back().lane, start, now_ms()});
    }
    const std::lock_guard lock(mutex_);
    measured_.add(outcome.measured);
    ++measured_.chunks;
    ++measured_.devices[hand.place].chunks;
    done_ += phase.effort;
}

std::unique_ptr<Dispatcher> Run::dispatch(const Prepared& prepared,
                                          const std::vector<size_t>& phases, const Inputs& inputs,
                                          const Stores& results, const Sinks& direct) {
    double effort = 0;
    for (const size_t number : phases) {
        effort = std::max(effort, prepared.work->schedule.phases[number].effort);
    }
    const auto take = [this, work = prepared.work, &results,
                       direct](const Task& task, const Hand& hand, Outcome& outcome) {
        deliver(work->schedule, task, hand, outcome, results, direct);
    };
    return std::make_unique<Dispatcher>(hands(prepared, phases), inputs, take, patience_ms(effort));
}

void Run::wait(Dispatcher& dispatcher, size_t most) {
    dispatcher.wait(most, [&](double running) { pause(running); });
    dropped_.merge(dispatcher.dropped());
}

void Run::run_phase(const Prepared& prepared, size_t number, const Inputs& inputs,
                    const Stores& results, const Sinks& direct) {
    const Schedule& schedule = prepared.work->schedule;
    const Phase& phase = schedule.phases[number];
    task_effort_ = phase.effort;
    std::vector<Task> tasks;
    for (Task task{number}; task.chunk < phase.chunks(); ++task.chunk) {
        if (!resume(schedule, task, results)) {
            tasks.push_back(task);
        }
    }
    if (tasks.empty()) {
        return;
    }
    if (!schedule.is_cut && phase.effort <= most_inline_bytes) {
        const auto all = hands(prepared, {number});
        try {
            Outcome outcome =
                all[0].session->run(tasks[0], 0, inputs, [&](double done) { pause(done); });
            deliver(schedule, tasks[0], all[0], outcome, results, direct);
            return;
        } catch (const Error& error) {
            if (error.cause != Error::Cause::device || all.size() == 1) {
                throw;
            }
        }
    }
    const auto dispatcher = dispatch(prepared, {number}, inputs, results, direct);
    dispatcher->add(tasks);
    wait(*dispatcher, 0);
}

Stores Run::run_part(const Prepared& prepared, Stores given) {
    const Schedule& schedule = prepared.work->schedule;
    const Graph& graph = schedule.graph;
    Inputs inputs{std::make_shared<Sources>(graph), std::move(given)};
    if (schedule.is_cut) {
        inputs.spool(graph);
    }
    if (checkpoint) {
        identities_ = array_identities(graph);
    }
    double effort = 0;
    for (const Phase& phase : schedule.phases) {
        effort += phase.effort * static_cast<double>(phase.chunks());
    }
    expect(effort);

    // With a checkpoint, the sinks get everything at the end, since they cannot be resumed.
    const bool streams_out = schedule.is_cut && !checkpoint;
    auto open = streams_out ? open_sinks(graph) : std::vector<PendingSink>();
    std::set<const PendingSink*> served;
    Stores results = inputs.stores;
    for (size_t number = 0; number < schedule.phases.size(); ++number) {
        const Phase& phase = schedule.phases[number];
        const auto is_here = [&](ArrayId array) { return has_target(phase, array); };
        Sinks direct;
        std::set<ArrayId> kept = graph.wanted;
        for (PendingSink& sink : open) {
            if (sink.takes_any_region() && !sink.inputs().empty() &&
                std::ranges::all_of(sink.inputs(), is_here)) {
                served.insert(direct.emplace_back(&sink));
            } else {
                kept.insert(sink.inputs().begin(), sink.inputs().end());
            }
        }
        for (const ArrayId target : phase.targets.arrays) {
            results.erase(target);
            if (!streams_out || kept.contains(target) || schedule.stages(target)) {
                results[target] = store_for(graph, phase, target);
            }
        }
        run_phase(prepared, number, inputs, results, direct);
        for (const ArrayId target : phase.targets.arrays) {
            if (schedule.stages(target)) {
                inputs.stores.emplace(target, results.at(target));
            }
        }
    }
    bar_.emplace(false);
    if (!streams_out) {
        open = open_sinks(graph);
    }
    for (PendingSink& sink : open) {
        const double start = now_ms();
        if (!served.contains(&sink)) {
            sink.replay(results, [&] { pause(); });
        }
        sink.finish();
        if (options_.execute.trace) {
            measured_.spans.push_back({sink.origin().title(), "host", start, now_ms()});
        }
    }
    std::ranges::move(open, std::back_inserter(sinks));
    std::erase_if(results, [&](const auto& entry) { return !graph.wanted.contains(entry.first); });
    return results;
}

} // namespace clweave
