#include "run/chunk_runner.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// Time to open a device and build, and then the effort at 1 GB/s.
double patience_ms(double effort) { return 30'000 + effort / 1e6; }

// What the phases ask of each device.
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

// Each part of a chunk has a piece of every target, in turn.
void write_to(PendingSink& sink, const Phase& phase, const std::vector<ResultPiece>& pieces) {
    const auto& targets = phase.targets.arrays;
    for (size_t first = 0; first < pieces.size(); first += targets.size()) {
        std::vector<const ResultPiece*> own;
        std::vector<const void*> data;
        for (const ArrayId input : sink.inputs()) {
            own.push_back(&pieces[first + (std::ranges::find(targets, input) - targets.begin())]);
            data.push_back(own.back()->data.get());
        }
        sink.write(own[0]->region, data);
    }
}

} // namespace

std::shared_ptr<StoredArray> array_for(RunState& run, const Graph& graph, const Phase& phase,
                                       ArrayId target, Shape grain) {
    const ArrayType& type = graph.arrays[target];
    return run.directory->add(type,
                              {type.known() ? phase.grid.finest_axis() : 0, std::move(grain)});
}

ChunkRunner::ChunkRunner(RunState& run, const Scope& scope,
                         std::shared_ptr<const Schedule> schedule,
                         const std::vector<size_t>& phases, const Destinations& destinations)
    : run_(run), schedule_(std::move(schedule)), destinations_(destinations),
      steps_(scope.steps ? scope.steps->count : 1) {
    Task task{.schedule = schedule_,
              .steps = scope.steps.value_or(LoopSteps()),
              .execute = run.options.execute,
              .is_timed = scope.steps || !run.was_brief};
    Demand demand;
    for (const size_t number : phases) {
        const Phase& phase = schedule_->phases[number];
        demand.lanes = std::max(demand.lanes, phase.overlaps ? ceil_div(phase.chunks(), 2) : 1);
        demand.peak = std::max(demand.peak, phase.peak_bytes);
        demand.chunks += phase.chunks();
        effort_ = std::max(effort_, phase.effort * static_cast<double>(steps_));
    }
    for (const auto& [target, array] : destinations.arrays) {
        if (destinations.may_stay && !destinations.keys) {
            task.may_stay.insert(target);
            // An unknown length is often far below its bound, so it counts as a share of the
            // memory.
            const auto bytes = static_cast<double>(schedule_->graph.bounded(target).bytes());
            const double third = static_cast<double>(scope.planning.models[0].memory_bytes) / 3;
            demand.stored += array->type().known() ? bytes : std::min(bytes, third);
        }
    }
    for (const PendingSink* sink : destinations.sinks) {
        task.fetched.insert(sink->inputs().begin(), sink->inputs().end());
    }
    task.caches_loads = demand.chunks > 1 || scope.steps;

    std::vector<int64_t> rooms(run.workers.size());
    for (size_t index = 0; index < run.workers.size(); ++index) {
        Worker& worker = *run.workers[index];
        const auto [lanes, room] = share_memory(
            demand, worker.info.lanes,
            std::min(worker.info.limits.memory_bytes, scope.planning.models[0].memory_bytes),
            run.directory->bytes_on(worker.place()));
        // A stored piece has no guard of the size that its next reader expects.
        rooms[index] = task.execute.guard_buffers ? 0 : room;
        if (!run.dropped.contains(index)) {
            workers_.push_back({index, run.workers[index], lanes});
        }
    }
    // The device that has done the most so far probably holds the inputs. It comes first, and so
    // gets a phase of one chunk, unless it may have hung.
    const auto& shares = run.measurements().devices;
    std::ranges::stable_sort(workers_, std::greater(), [&](const WorkerLanes& own) {
        return std::tuple(own.worker->stale_lanes == 0, shares[own.index].chunks,
                          own.worker->info.strength());
    });
    compute_ = [task, rooms, replanner = run.replanner,
                inputs = Inputs{run.directory, scope.arrays}](
                   const ChunkId& chunk, size_t worker, size_t lane, const TaskProgress& progress) {
        Task own = task;
        own.phase = chunk.phase;
        own.region = task.schedule->phases[chunk.phase].region(chunk.number);
        own.room = rooms[worker];
        return replanner->run(std::move(own), worker, lane, inputs, progress);
    };
}

ChunkRunner::~ChunkRunner() {
    if (dispatcher_) {
        run_.dropped.merge(dispatcher_->dropped());
    }
}

void ChunkRunner::save(const ChunkId& chunk, size_t worker, const Outcome& outcome) {
    const auto& targets = schedule_->phases[chunk.phase].targets.arrays;
    JournalRecord record{destinations_.keys.value().of(chunk.number),
                         run_.workers[worker]->info.identity, outcome.tunings};
    std::vector<const std::byte*> data;
    for (const ResultPiece& piece : outcome.pieces) {
        record.pieces.push_back(
            {data.size() % targets.size(), piece.region,
             piece.region.count() * size_of(schedule_->graph.arrays[piece.array].dtype)});
        data.push_back(piece.data.get());
    }
    refer_to(run_.checkpoint->save(std::move(record), data), targets, destinations_.arrays);
}

void ChunkRunner::deliver(const ChunkId& chunk, size_t worker, Outcome& outcome) {
    const Phase& phase = schedule_->phases[chunk.phase];
    const double start = now_ms();
    if (destinations_.keys) {
        save(chunk, worker, outcome);
        outcome.pieces.clear();
    }
    for (PendingSink* sink : destinations_.sinks) {
        write_to(*sink, phase, outcome.pieces);
    }
    for (const ResultPiece& piece : outcome.pieces) {
        const auto array = destinations_.arrays.find(piece.array);
        if (array != destinations_.arrays.end() && piece.buffer) {
            array->second->insert({piece.region, nullptr, piece.buffer});
        } else if (array != destinations_.arrays.end() && destinations_.copies) {
            array->second->add(piece.region, piece.data.get());
        } else if (array != destinations_.arrays.end()) {
            array->second->add(piece.region, piece.data);
        }
    }
    for (GroupTime& group : outcome.measured.groups) {
        group.in_loop = schedule_->plan.fusion.in_loop;
    }
    if (auto& spans = outcome.measured.spans; !spans.empty()) {
        spans.push_back({"write", spans.back().lane, start, now_ms()});
    }
    run_.count(worker, outcome, phase.effort * static_cast<double>(steps_));
}

bool ChunkRunner::run_here(const ChunkId& chunk) {
    try {
        Outcome outcome =
            compute_(chunk, workers_[0].index, 0, [&](double done) { run_.pause(done * effort_); });
        deliver(chunk, workers_[0].index, outcome);
        return true;
    } catch (const Error& error) {
        if (error.cause != Error::Cause::device || workers_.size() == 1) {
            throw;
        }
        return false;
    }
}

void ChunkRunner::add(size_t phase, int64_t first, int64_t end) {
    if (first == end) {
        return;
    }
    if (!dispatcher_) {
        dispatcher_ = std::make_unique<Dispatcher>(
            workers_, compute_, std::bind_front(&ChunkRunner::deliver, this), patience_ms(effort_));
    }
    dispatcher_->add(phase, first, end);
}

void ChunkRunner::wait(int64_t most) {
    if (dispatcher_) {
        dispatcher_->wait(most, [&](double running) { run_.pause(running * effort_); });
    }
}

} // namespace clweave
