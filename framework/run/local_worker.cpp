#include "run/worker.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// A lane reads its chunk itself, and it takes many cores to read as fast as a GPU's bus. The driver
// needs some too: on 16 cores, more than 12 lanes help some hosts and slow others.
int64_t useful_lanes(const DeviceInfo& device, int64_t sharers) {
    if (device.platform == "Oclgrind") {
        return 1; // It runs one kernel at a time.
    }
    if (device.lanes > 0) {
        return device.lanes;
    }
    return device.shares_host_memory ? std::clamp<int64_t>(device.limits.compute_units / 2, 2, 8)
                                     : std::clamp<int64_t>(usable_cores() * 3 / 4 / sharers, 3, 12);
}

DeviceModel model_of(const DeviceInfo& device, int64_t memory_cap, int64_t sharers, int rank) {
    return {device.name,
            device.identity(),
            device.index,
            rank,
            useful_lanes(device, sharers),
            device.forced_chunks,
            capped(device, memory_cap).limits};
}

// The whole graph as a chunk, whose sinks' inputs are fetched like any wanted array.
std::pair<Chunk, Graph> as_one_chunk(const Schedule& schedule) {
    Chunk chunk;
    Graph graph = schedule.graph;
    for (ArrayId array = 0; array < graph.arrays.size(); ++array) {
        chunk.arrays.push_back({array, Region::whole(graph.bounded(array).shape)});
    }
    chunk.results = schedule.phases[0].targets.arrays;
    std::erase_if(graph.nodes, [](const Node& node) { return node.is_sink(); });
    graph.wanted = {chunk.results.begin(), chunk.results.end()};
    return {std::move(chunk), std::move(graph)};
}

class LocalSession final : public Session {
  public:
    LocalSession(std::shared_ptr<LocalWorker> worker, std::shared_ptr<const Work> work)
        : worker_(std::move(worker)), work_(std::move(work)) {}

    Outcome run(const Task& task, size_t number, const Inputs& inputs,
                const std::function<void(double)>& progress) override {
        Context& context = worker_->context();
        Lane& lane = context.lane(number);
        const std::lock_guard lock(lane.mutex);
        Turn turn{context, lane,    state_of(number), work_->schedule.phases[task.phase],
                  inputs,  progress};
        const std::lock_guard in_use(turn.state.mutex);
        const auto region = turn.phase.region(task.chunk);
        for (;;) {
            try {
                Outcome outcome = run_in_parts(turn, region, turn.state.tiles[task.phase]);
                outcome.tunings = context.tunings.consulted();
                outcome.measured.peak_device_bytes = context.pool.peak_bytes();
                worker_->programs_built = context.programs.built();
                return outcome;
            } catch (const Error& error) {
                // Commands may still be running on buffers that the failure released.
                turn.state.executor.reset();
                lane.drain();
                context.pool.trim();
                if (error.cause != Error::Cause::memory || !shrink(turn, task.phase)) {
                    throw;
                }
            }
        }
    }

    void build(const Task& task) override {
        Context& context = worker_->context();
        Lane& lane = context.lane(0);
        const Phase& phase = work_->schedule.phases[task.phase];
        const std::scoped_lock lock(lane.mutex, state_of(0).mutex);
        executor_for({context, lane, state_of(0), phase, {}, {}},
                     work_->schedule.is_cut ? chunker().cut(phase.targets, phase.region(task.chunk))
                                            : whole().first);
    }

    void rest(size_t number) override {
        LaneState& state = state_of(number);
        if (const std::unique_lock idle(state.mutex, std::try_to_lock);
            idle && work_->schedule.is_cut) {
            state.executor.reset();
        }
    }

  private:
    struct LaneState {
        std::mutex mutex;
        std::string name;
        std::map<std::vector<int64_t>, std::shared_ptr<const LoadedPlan>> plans; ///< by signature
        std::shared_ptr<const LoadedPlan> current;
        std::unique_ptr<Executor> executor;
        std::map<size_t, Shape> tiles; ///< by phase, after an allocation failed
    };

    struct Turn {
        Context& context;
        Lane& lane;
        LaneState& state;
        const Phase& phase;
        const Inputs& inputs;
        const std::function<void(double)>& progress;
    };

    LaneState& state_of(size_t number) {
        const std::lock_guard lock(mutex_);
        const auto [entry, is_new] = lanes_.try_emplace(number);
        if (is_new) {
            entry->second.name = cat(worker_->model.title(), ", queue ", number);
        }
        return entry->second;
    }

    // What one device cannot plan or build, one of another kind may.
    template <class Prepare> static auto on_this_device(Prepare prepare) {
        try {
            return prepare();
        } catch (const Error& error) {
            throw error.cause == Error::Cause::job ? error.caused_by(Error::Cause::device) : error;
        }
    }

    const Chunker& chunker() {
        const std::lock_guard lock(mutex_);
        if (!chunker_) {
            chunker_ = on_this_device([&] {
                return std::make_unique<Chunker>(work_->schedule.graph, worker_->context().limits(),
                                                 work_->plan.fusion);
            });
        }
        return *chunker_;
    }

    const std::pair<Chunk, Graph>& whole() {
        const std::lock_guard lock(mutex_);
        if (!whole_) {
            whole_ = as_one_chunk(work_->schedule);
        }
        return *whole_;
    }

    bool shrink(const Turn& turn, size_t phase) {
        Shape& tile = turn.state.tiles[phase];
        const auto smaller =
            work_->schedule.is_cut
                ? smaller_tile(chunker(), turn.phase.targets, tile.empty() ? turn.phase.tile : tile)
                : std::nullopt;
        tile = smaller.value_or(tile);
        return smaller.has_value();
    }

    Outcome run_in_parts(const Turn& turn, const std::optional<Region>& region, const Shape& tile) {
        Outcome outcome;
        if (tile.empty()) {
            run_part(turn, region, outcome);
            return outcome;
        }
        const Region all = region.value_or(Region::whole(turn.phase.shape));
        const Phase parts{{}, all.shape, tile};
        for (int64_t k = 0; k < parts.chunks(); ++k) {
            Region part = parts.region(k).value_or(Region::whole(all.shape));
            std::ranges::transform(part.start, all.start, part.start.begin(), std::plus());
            run_part(turn, part, outcome);
            for (ResultPiece& piece : outcome.pieces) {
                piece.take_off_the_device(work_->schedule.graph.arrays[piece.array].dtype);
            }
        }
        return outcome;
    }

    Executor& executor_for(const Turn& turn, const Chunk& chunk) {
        constexpr size_t most_plans = 32;
        LaneState& state = turn.state;
        const bool is_cut = work_->schedule.is_cut;
        if (state.plans.size() > most_plans) {
            state.plans.clear();
        }
        auto& plan = state.plans[is_cut ? chunk.signature() : std::vector<int64_t>()];
        if (!plan) {
            PlanOptions options = work_->plan;
            options.expanded = true;
            plan = std::make_shared<LoadedPlan>(on_this_device([&] {
                return load_plan(is_cut ? chunker().graph_of(chunk) : whole().second, turn.context,
                                 options);
            }));
        }
        if (!state.executor || state.current != plan) {
            state.executor.reset();
            state.current = plan;
            state.executor =
                std::make_unique<Executor>(turn.context, turn.lane, plan, work_->execute);
            state.executor->lane_name = state.name;
        }
        return *state.executor;
    }

    // The loads that every chunk has whole, if there is room to hold them throughout.
    std::set<ArrayId> constants(const Turn& turn, const Chunk& chunk) {
        std::set<ArrayId> arrays;
        int64_t bytes = turn.state.current->plan.peak_bytes;
        for (const ChunkNode& node : chunk.nodes) {
            const ChunkArray& array = chunk.arrays[node.outputs[0]];
            if (node.kind == ChunkNode::load && array.is_needed &&
                array.region.shape == chunker().shape(array.whole)) {
                arrays.insert(node.outputs[0]);
                bytes += work_->schedule.graph.arrays[array.whole].bytes();
            }
        }
        const int64_t lanes = turn.phase.overlaps ? worker_->model.lanes : 1;
        return bytes <= turn.context.limits().memory_bytes / lanes ? arrays : std::set<ArrayId>();
    }

    void run_part(const Turn& turn, const std::optional<Region>& region, Outcome& outcome) {
        const double planning = now_ms();
        const bool is_cut = work_->schedule.is_cut;
        const Chunk own = is_cut ? chunker().cut(turn.phase.targets, region) : Chunk();
        const Chunk& chunk = is_cut ? own : whole().first;
        Executor& executor = executor_for(turn, chunk);
        const double start = now_ms();
        executor.measured = {};
        if (work_->execute.trace) {
            executor.measured.spans.push_back(
                {"plan and build", turn.state.name + ": upload", planning, start});
        }
        executor.upload(chunk, turn.inputs, constants(turn, chunk));
        executor.compute(chunk, region, turn.progress);
        std::ranges::move(executor.download(chunk), std::back_inserter(outcome.pieces));
        outcome.measured.add(executor.measured);
        outcome.ms += now_ms() - start;
    }

    std::shared_ptr<LocalWorker> worker_;
    std::shared_ptr<const Work> work_;
    std::mutex mutex_;
    std::unique_ptr<Chunker> chunker_;
    std::optional<std::pair<Chunk, Graph>> whole_;
    std::map<size_t, LaneState> lanes_;
};

} // namespace

LocalWorker::LocalWorker(const DeviceInfo& device, int64_t memory_cap, int64_t sharers, int rank)
    : Worker(model_of(device, memory_cap, sharers, rank)), device_(device),
      memory_cap_(memory_cap) {}

Context& LocalWorker::context() {
    const std::lock_guard lock(mutex_);
    if (!context_) {
        context_ = std::make_unique<Context>(device_, memory_cap_);
    }
    return *context_;
}

std::shared_ptr<Session> LocalWorker::start(std::shared_ptr<const Work> work) {
    return std::make_shared<LocalSession>(shared_from_this(), std::move(work));
}

void LocalWorker::reset_peak() {
    const std::lock_guard lock(mutex_);
    if (context_) {
        context_->pool.reset_peak();
    }
}

Crew local_crew(const std::vector<DeviceInfo>& devices, int64_t memory_cap, int rank) {
    Crew crew;
    const auto gpus = std::ranges::count(devices, false, &DeviceInfo::shares_host_memory);
    for (const DeviceInfo& device : devices) {
        crew.push_back(
            std::make_shared<LocalWorker>(device, memory_cap, std::max<int64_t>(gpus, 1), rank));
    }
    return crew;
}

} // namespace clweave
