#include "run/chunk_runner.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// Time to open a device and build, and then the effort at 1 GB/s.
double patience_ms(double effort) { return 30'000 + effort / 1e6; }

// What a phase asks of each device.
struct Demand {
    int64_t lanes = 1; ///< the most that would be busy
    int64_t peak = 1;  ///< bytes, for each lane
    int64_t chunks = 0;
    double stored = 0; ///< bytes of the results that may stay
};

// Stored pieces may take half of a device. Where all the results would fit in that half, fewer
// lanes run, to leave them the room. Returns the count of lanes, and Task::room.
std::pair<int64_t, int64_t> share_memory(const Demand& demand, int64_t most_lanes, int64_t cap,
                                         int64_t held) {
    const bool all_fit = static_cast<double>(held) + demand.stored <= static_cast<double>(cap) / 2;
    const int64_t reserved = held + (all_fit ? static_cast<int64_t>(demand.stored) : 0);
    const int64_t lanes =
        std::max<int64_t>(std::min({most_lanes, demand.lanes, (cap - reserved) / demand.peak}), 1);
    // The only chunk's results are part of its peak, and no later chunk needs their memory.
    return {lanes, demand.chunks == 1 ? cap : std::min(cap / 2, cap - lanes * demand.peak)};
}

// Whether results that leave the device wait in the host's memory, which is far quicker than a file
// even where TMPDIR is in memory. A cap on a device that shares that memory bounds the host too,
// and ranks may share a host.
bool waits_in_memory(RunState& run, const Planning& planning, double bytes) {
    constexpr double most_over_the_cap = 8;
    return !planning.shares_host_memory && planning.ranks == 1 && bytes > host_piece_bytes &&
           bytes <= most_over_the_cap * static_cast<double>(planning.models[0].memory_bytes) &&
           2 * bytes <=
               static_cast<double>(available_host_memory() + run.directory->host_pool.idle_bytes());
}

// A batch's results come back in one message. A checkpoint saves each chunk by itself.
int64_t most_chunks_in_batch(const Task& task, const Destinations& destinations) {
    const Phase& phase = task.schedule->phases[task.phase];
    int64_t bytes = 1;
    for (const ArrayId target : task.fetched) {
        bytes +=
            element_count(phase.grid.tile) * size_of(task.schedule->graph.arrays[target].dtype);
    }
    return destinations.keys ? 1 : std::clamp<int64_t>(host_piece_bytes / bytes, 1, 1024);
}

// Each part of a chunk has a piece of every target, in turn.
void write_to(PendingSink& sink, const Phase& phase, const std::vector<ResultPiece>& pieces,
              int rank) {
    const bool is_written = sink.draft() && sink.draft()->ranks.contains(rank);
    const auto& targets = phase.targets.arrays;
    for (size_t first = 0; first < pieces.size(); first += targets.size()) {
        std::vector<const ResultPiece*> own;
        std::vector<const void*> data;
        for (const ArrayId input : sink.inputs()) {
            own.push_back(&pieces[first + (std::ranges::find(targets, input) - targets.begin())]);
            data.push_back(is_written ? nullptr : own.back()->data.get());
        }
        sink.write(own[0]->region, data);
    }
}

} // namespace

Destinations stored_results(RunState& run, const Map& map, const std::map<ArrayId, Shape>& grains,
                            const Planning& planning) {
    const Graph& graph = map.schedule->graph;
    double bytes = 0;
    for (const auto& entry : grains) {
        bytes += static_cast<double>(graph.bounded(entry.first).bytes());
    }
    Destinations destinations;
    if (map.phase().chunks() > 1 && waits_in_memory(run, planning, bytes)) {
        destinations.on_the_host = OnTheHost::shared_in_full;
    }
    for (const auto& [target, grain] : grains) {
        const ArrayType& type = graph.arrays[target];
        destinations.arrays[target] =
            run.directory->add(type, {type.known() ? map.phase().grid.finest_axis() : 0, grain});
    }
    return destinations;
}

ChunkRunner::ChunkRunner(RunState& run, const Scope& scope, const Map& map,
                         const Destinations& destinations)
    : run_(run), schedule_(map.schedule), phase_(map.phase()), destinations_(destinations),
      is_counted_(!phase_.is_copy || !phase_.loads.contains(phase_.targets.arrays[0])),
      effort_(phase_.effort * static_cast<double>(scope.steps ? scope.steps->count : 1)) {
    const Task task = common_task(scope, map.number);
    const int64_t memory = scope.planning.models[0].memory_bytes;
    Demand demand{phase_.overlaps ? ceil_div(phase_.chunks(), 2) : 1,
                  std::max<int64_t>(phase_.peak_bytes, 1), phase_.chunks()};
    for (const ArrayId target : task.may_stay) {
        // An unknown length is often far below its bound, so it counts as a share of the memory.
        const auto bytes = static_cast<double>(schedule_->graph.bounded(target).bytes());
        demand.stored += destinations.arrays.at(target)->type().known()
                             ? bytes / static_cast<double>(scope.planning.models[0].workers)
                             : std::min(bytes, static_cast<double>(memory) / 3);
    }
    std::vector<int64_t> rooms(run.workers.size());
    for (size_t index = 0; index < run.workers.size(); ++index) {
        Worker& worker = *run.workers[index];
        const auto [lanes, room] = share_memory(demand, worker.info.lanes,
                                                std::min(worker.info.limits.memory_bytes, memory),
                                                worker.held_bytes(*run.directory));
        // A stored piece has no guard of the size that its next reader expects.
        rooms[index] = task.execute.guard_buffers ? 0 : room;
        if (!run.dropped.contains(index)) {
            workers_.push_back(
                {index, run.workers[index], lanes,
                 worker.other_rank() != nullptr ? most_chunks_in_batch(task, destinations) : 1});
        }
    }
    find_homes(scope, map);
    // The first worker gets a phase of one chunk: the one that holds its inputs, or has done the
    // most so far and so has its tables, unless it may have hung.
    const auto& shares = run.measurements().devices;
    std::ranges::stable_sort(workers_, std::greater(), [&](const WorkerLanes& own) {
        return std::tuple(own.worker->stale_lanes == 0, homes_ == std::vector{own.index},
                          shares[own.index].chunks, own.worker->info.strength());
    });
    compute_ = [task, rooms, replanner = run.replanner,
                inputs = Inputs{run.directory, scope.arrays}](
                   const Batch& batch, size_t worker, size_t lane, const TaskProgress& progress) {
        Task own = task;
        const Phase& phase = task.schedule->phases[task.phase];
        own.region = phase.region(batch.first);
        for (int64_t k = 1; k < batch.count; ++k) {
            own.afar.further.push_back(phase.grid[batch.first + k]);
        }
        own.room = rooms[worker];
        return replanner->run(std::move(own), worker, lane, inputs, progress);
    };
}

ChunkRunner::~ChunkRunner() {
    if (dispatcher_) {
        run_.dropped.merge(dispatcher_->dropped());
    }
}

Task ChunkRunner::common_task(const Scope& scope, size_t number) const {
    Task task{.schedule = schedule_,
              .phase = number,
              .steps = scope.steps.value_or(LoopSteps()),
              .execute = run_.options.execute,
              .is_timed = scope.steps || !run_.was_brief,
              .caches_loads = phase_.chunks() > 1 || scope.steps,
              .is_shared = phase_.chunks() > 1 && run_.workers.size() > 1};
    if (destinations_.keys) {
        task.afar.returned.insert(phase_.targets.arrays.begin(), phase_.targets.arrays.end());
    }
    for (const auto& [target, array] : destinations_.keys ? Arrays() : destinations_.arrays) {
        // A small share of an array saves less on the device than the next phase's lanes lose.
        const Device& model = scope.planning.models[0];
        const bool is_far_too_large =
            array->type().known() &&
            array->type().bytes() / (2 * model.workers) > model.memory_bytes;
        if (destinations_.may_stay && !is_far_too_large) {
            task.may_stay.insert(target);
        }
        if (destinations_.may_stay_afar &&
            schedule_->graph.bounded(target).bytes() > most_returned_bytes) {
            task.afar.kept[target] = array;
        } else {
            task.afar.returned.insert(target);
        }
    }
    for (const PendingSink* sink : destinations_.sinks) {
        task.fetched.insert(sink->inputs().begin(), sink->inputs().end());
        if (sink->draft()) {
            task.afar.drafts.emplace(sink->inputs()[0], sink->draft());
        } else {
            task.afar.returned.insert(sink->inputs().begin(), sink->inputs().end());
        }
    }
    for (const auto& [array, box] : phase_.loads) {
        const auto elements =
            static_cast<double>(phase_.chunks()) * static_cast<double>(element_count(box));
        if (scope.planning.ranks > 1 && scope.arrays.at(array)->count_loads(elements)) {
            task.rereads.insert(array);
        }
    }
    return task;
}

void ChunkRunner::find_homes(const Scope& scope, const Map& map) {
    if (map.loads.empty()) {
        return;
    }
    Holdings held;
    for (const auto& load : phase_.loads) {
        for (const StoredPiece& box : scope.arrays.at(load.first)->outline()) {
            held[load.first].push_back({box.region, box.maker});
        }
    }
    const auto strength = [](const WorkerLanes& own) { return own.worker->info.strength(); };
    const double strongest = strength(std::ranges::max(workers_, {}, strength));
    std::vector<Capacity> capacities;
    for (const auto& worker : run_.workers) {
        capacities.push_back({worker->info.rank, 0});
    }
    for (const WorkerLanes& own : workers_) {
        const bool is_peer = strength(own) * peer_ratio >= strongest;
        capacities[own.index].strength = is_peer ? strength(own) : 0;
    }
    homes_ =
        clweave::find_homes(schedule_->graph, map.loads, held, capacities, !map.stored.empty());
}

void ChunkRunner::save(int64_t chunk, size_t worker, const Outcome& outcome) {
    const auto& targets = phase_.targets.arrays;
    JournalRecord record{destinations_.keys.value().of(chunk), run_.workers[worker]->info.identity,
                         outcome.tunings};
    std::vector<const std::byte*> data;
    for (const ResultPiece& piece : outcome.pieces) {
        record.pieces.push_back(
            {data.size() % targets.size(), piece.region,
             piece.region.count() * size_of(schedule_->graph.arrays[piece.array].dtype)});
        data.push_back(piece.data.get());
    }
    refer_to(run_.checkpoint->save(std::move(record), data), targets, destinations_.arrays);
}

void ChunkRunner::store(const ResultPiece& piece, size_t worker) {
    StoredArray& array = *destinations_.arrays.at(piece.array);
    const size_t maker = run_.workers[worker]->other_rank() == nullptr ? worker : no_worker;
    if (piece.buffer || piece.remote) {
        array.insert({.region = piece.region,
                      .buffer = piece.buffer,
                      .remote = piece.remote,
                      .offset = Shape(piece.remote ? piece.region.start.size() : 0),
                      .maker = worker});
    } else if (destinations_.on_the_host == OnTheHost::copied) {
        array.add(piece.region, piece.data.get(), maker);
    } else if (destinations_.on_the_host == OnTheHost::shared) {
        array.add(piece.region, piece.data);
    } else {
        array.insert({.region = piece.region, .data = piece.data, .maker = maker});
    }
}

void ChunkRunner::deliver(const Batch& batch, size_t worker, Outcome& outcome) {
    const double start = now_ms();
    if (destinations_.keys) {
        save(batch.first, worker, outcome);
        outcome.pieces.clear();
    }
    for (PendingSink* sink : destinations_.sinks) {
        write_to(*sink, phase_, outcome.pieces, run_.workers[worker]->info.rank);
    }
    for (const ResultPiece& piece : outcome.pieces) {
        if (destinations_.arrays.contains(piece.array)) {
            store(piece, worker);
        }
    }
    for (GroupTime& group : outcome.measured.groups) {
        group.in_loop = schedule_->plan.fusion.in_loop;
    }
    if (auto& spans = outcome.measured.spans; !spans.empty() && spans.back().name != "write") {
        spans.push_back({"write", spans.back().lane, start, now_ms()});
    }
    if (is_counted_) {
        run_.count(worker, outcome, batch.count, effort_);
    }
}

bool ChunkRunner::run_here(int64_t chunk) {
    try {
        Outcome outcome = compute_({chunk}, workers_[0].index, 0,
                                   [&](double done) { run_.pause(done * effort_); });
        deliver({chunk}, workers_[0].index, outcome);
        return true;
    } catch (const Error& error) {
        if (error.cause != Error::Cause::device || workers_.size() == 1) {
            throw;
        }
        return false;
    }
}

void ChunkRunner::add(int64_t first, int64_t end) {
    if (homes_.empty() && first < end) {
        added_.push_back({{first, end - first}, no_worker});
    }
    for (int64_t chunk = first; chunk < end && !homes_.empty(); ++chunk) {
        added_.push_back({{chunk}, homes_[chunk]});
    }
}

void ChunkRunner::wait() {
    if (added_.empty()) {
        return;
    }
    dispatcher_ = std::make_unique<Dispatcher>(
        workers_, compute_, std::bind_front(&ChunkRunner::deliver, this), patience_ms(effort_));
    dispatcher_->add(std::exchange(added_, {}));
    dispatcher_->wait([&](double running) { run_.pause(is_counted_ ? running * effort_ : 0); });
}

} // namespace clweave
