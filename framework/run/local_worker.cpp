#include "run/local_worker.hpp"

#include "core/system.hpp"
#include "run/executor.hpp"
#include "run/self_check.hpp"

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

WorkerInfo info_of(const DeviceInfo& device, int64_t memory_cap, int64_t sharers, int rank) {
    return {device.name,
            device.identity(),
            device.index,
            rank,
            useful_lanes(device, sharers),
            device.forced_chunks,
            capped(device, memory_cap).limits,
            device.unit_speed,
            device.shares_host_memory,
            device.is_reserve};
}

// Intel's GPUs give one code for a lack of memory and for a hang, so smaller chunks are worth a
// try, but only a few times in a row.
constexpr int most_shortages = 6;

bool may_be_short_of_memory(const DeviceInfo& device, const Error& error) {
    const std::string_view message = error.what();
    return device.is_intel_gpu &&
           message.find(opencl_error_name(CL_OUT_OF_RESOURCES)) != std::string::npos;
}

Outcome copied_region(const Task& task, const Inputs& inputs) {
    const double start = now_ms();
    const Phase& phase = task.schedule->phases[task.phase];
    const ArrayId array = phase.targets.arrays[0];
    const Region region = task.region.value_or(Region::whole(phase.grid.shape));
    const StoredArray& from = *inputs.arrays.at(phase.loads.begin()->first);
    Outcome outcome{{{array, region,
                      from.view_reshaped(phase.grid.shape, region, inputs.directory->host_pool)}}};
    outcome.ms = now_ms() - start;
    return outcome;
}

// What one device cannot plan or build, one of another kind may.
template <class Prepare> auto on_this_device(Prepare prepare) {
    try {
        return prepare();
    } catch (Error& error) {
        error.cause = error.cause == Error::Cause::job ? Error::Cause::device : error.cause;
        throw;
    }
}

} // namespace

// A kernel's arguments cannot be set from two threads, so each lane has kernels of its own.
struct LanePlans {
    std::mutex mutex;
    std::map<std::vector<int64_t>, std::shared_ptr<const LoadedPlan>> by_signature;
    std::unique_ptr<Executor> executor; ///< of the plan that ran last

    Executor& executor_for(const Task& task, const ScheduleChunks& chunks, const Chunk& chunk,
                           Context& context, Lane& lane) {
        constexpr size_t most_plans = 32;
        if (by_signature.size() > most_plans) {
            by_signature.clear();
        }
        auto& plan = by_signature[chunk.signature];
        if (!plan) {
            plan = on_this_device([&] {
                return load_checked_plan(chunks.graph(chunk), chunk, context, lane,
                                         task.concessions);
            });
        }
        if (!executor || !executor->runs(*plan)) {
            executor.reset();
            executor = std::make_unique<Executor>(context, lane, plan, task.execute);
        }
        return *executor;
    }
};

struct LocalWorker::Plans {
    std::weak_ptr<const Schedule> schedule;
    std::mutex mutex;
    std::optional<ScheduleChunks> chunks;
    std::map<size_t, LanePlans> lanes;
};

LocalWorker::LocalWorker(const DeviceInfo& device, int64_t memory_cap, int64_t sharers, int rank)
    : Worker(info_of(device, memory_cap, sharers, rank)), device_(device), memory_cap_(memory_cap) {
}

Context& LocalWorker::context() {
    const std::lock_guard lock(opening_);
    if (!context_) {
        context_ = std::make_shared<Context>(device_, memory_cap_);
        open_ = context_.get();
    }
    return *context_;
}

void LocalWorker::forget_dead_schedules() {
    std::erase_if(plans_, [](const auto& entry) { return entry.second->schedule.expired(); });
}

std::shared_ptr<LocalWorker::Plans>
LocalWorker::plans_for(const std::shared_ptr<const Schedule>& schedule) {
    const std::lock_guard lock(mutex_);
    forget_dead_schedules();
    auto& plans = plans_[schedule.get()];
    if (!plans) {
        plans = std::make_shared<Plans>();
        plans->schedule = schedule;
    }
    return plans;
}

Outcome LocalWorker::run(const Task& task, size_t number, const Inputs& inputs,
                         const TaskProgress& progress) {
    if (task.schedule->phases[task.phase].is_copy) {
        return task.builds_only ? Outcome() : copied_region(task, inputs);
    }
    Context& device = context();
    const double began = now_ms();
    const auto plans = plans_for(task.schedule);
    std::unique_lock planning(plans->mutex);
    if (!plans->chunks) {
        on_this_device([&] { plans->chunks.emplace(*task.schedule, device.limits()); });
    }
    const ScheduleChunks& chunks = plans->chunks.value();
    LanePlans& own = plans->lanes[number];
    planning.unlock();

    Lane& lane = device.lane(number);
    const std::scoped_lock lock(lane.mutex, own.mutex);
    try {
        const auto chunk = chunks.chunk(task.schedule->phases[task.phase], task.region);
        Executor& executor = own.executor_for(task, chunks, *chunk, device, lane);
        const auto name = task.execute.trace ? cat(info.title(), ", queue ", number) : "";
        const double start = now_ms();
        Outcome outcome =
            task.builds_only ? Outcome() : executor.run(task, *chunk, inputs, progress, name);
        outcome.ms = now_ms() - start;
        if (auto& spans = outcome.measured.spans; task.execute.trace) {
            spans.insert(spans.begin(), {"plan and build", name + ": upload", began, start});
        }
        outcome.tunings = device.tunings.consulted();
        outcome.measured.peak_device_bytes = device.pool.peak_bytes();
        programs_built = device.programs.built();
        lane.shortages = 0;
        return outcome;
    } catch (Error& error) {
        // Commands may still be running on the executor's buffers.
        lane.drain();
        own.executor.reset();
        device.pool.trim();
        if (may_be_short_of_memory(device_, error) && ++lane.shortages <= most_shortages) {
            error.cause = Error::Cause::memory;
        }
        throw;
    }
}

void LocalWorker::rest(const Schedule* schedule) {
    const std::lock_guard lock(mutex_);
    for (const auto& [known, plans] : plans_) {
        const std::unique_lock planning(plans->mutex, std::try_to_lock);
        if (!planning || (schedule != nullptr && known != schedule)) {
            continue;
        }
        for (auto& [number, lane] : plans->lanes) {
            if (const std::unique_lock idle(lane.mutex, std::try_to_lock); idle) {
                lane.executor.reset();
            }
        }
    }
    if (schedule == nullptr && open_ != nullptr) {
        context_->pool.trim();
    }
}

void LocalWorker::reset_peak() {
    if (open_ != nullptr) {
        const std::lock_guard lock(mutex_);
        forget_dead_schedules();
        context_->pool.reset_peak();
    }
}

Workers local_workers(const std::vector<DeviceInfo>& devices, int64_t memory_cap, int rank) {
    Workers workers;
    const auto gpus = std::ranges::count(devices, false, &DeviceInfo::shares_host_memory);
    for (const DeviceInfo& device : devices) {
        workers.push_back(
            std::make_shared<LocalWorker>(device, memory_cap, std::max<int64_t>(gpus, 1), rank));
    }
    return workers;
}

} // namespace clweave
