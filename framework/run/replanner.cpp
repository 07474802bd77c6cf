#include "run/replanner.hpp"

#include "schedule/chunk_plans.hpp"

namespace clweave {

Outcome Replanner::run_part(Task task, size_t worker, size_t lane, const Inputs& inputs,
                            const TaskProgress& progress) {
    constexpr int most_attempts = 8;
    for (int attempt = 1;; ++attempt) {
        try {
            return workers_[worker]->run(task, lane, inputs, progress);
        } catch (const KernelRefusal& refusal) {
            if (attempt == most_attempts) {
                throw;
            }
            task.concessions = refusal.needed;
        }
    }
}

// That rank's own replanner has tried all else.
Outcome Replanner::run_afar(const Task& task, size_t worker, size_t lane, const Inputs& inputs,
                            const TaskProgress& progress) {
    try {
        return workers_[worker]->run(task, lane, inputs, progress);
    } catch (const Error& error) {
        const Phase& phase = task.schedule->phases[task.phase];
        if (error.cause == Error::Cause::memory && phase.is_whole_graph) {
            const std::lock_guard lock(mutex_);
            uncut_bytes_ = phase.effort;
        }
        throw;
    }
}

Outcome Replanner::run(Task task, size_t worker, size_t lane, const Inputs& inputs,
                       const TaskProgress& progress) {
    const Phase& phase = task.schedule->phases[task.phase];
    if (workers_[worker]->other_rank() != nullptr) {
        return run_afar(task, worker, lane, inputs, progress);
    }
    const Region all = task.region.value_or(Region::whole(phase.grid.shape));
    for (bool is_first = true;; is_first = false) {
        std::unique_lock lock(mutex_);
        const auto shrunk = part_tiles_.find({task.schedule, task.phase, worker});
        const Shape tile = shrunk != part_tiles_.end() ? shrunk->second : phase.grid.tile;
        task.room = rooms_.contains(worker) ? std::min(task.room, rooms_[worker]) : task.room;
        lock.unlock();
        try {
            if (tile == phase.grid.tile) {
                return run_part(task, worker, lane, inputs, progress);
            }
            Outcome outcome;
            const Grid parts{all.shape, tile};
            for (int64_t k = 0; k < parts.size(); ++k) {
                Task part = task;
                part.region = shifted(parts[k], all.start, 1);
                part.room = 0;
                Outcome own = run_part(std::move(part), worker, lane, inputs, progress);
                for (const ResultPiece& piece : own.pieces) {
                    const auto copy = HostArray::allocate(
                        {task.schedule->graph.arrays[piece.array].dtype, piece.region.shape});
                    std::copy_n(piece.data.get(), copy.type.bytes(), copy.data.get());
                    outcome.pieces.push_back({piece.array, piece.region, copy.data});
                }
                outcome.measured.add(own.measured);
                outcome.ms += own.ms;
                outcome.tunings = std::move(own.tunings);
            }
            return outcome;
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory ||
                !(evict(worker) || is_first || halve(task, worker, tile))) {
                throw;
            }
        }
    }
}

// Pieces then get half the room that they had, so that the same shortage does not keep coming back.
bool Replanner::evict(size_t worker) {
    const Context* device = workers_[worker]->place();
    if (const int64_t held = directory_->bytes_on(device); held > 0) {
        const std::lock_guard lock(mutex_);
        rooms_[worker] = (rooms_.contains(worker) ? std::min(held, rooms_[worker]) : held) / 2;
    }
    const bool moved = directory_->evict(device);
    workers_[worker]->rest(nullptr);
    return moved;
}

bool Replanner::halve(const Task& task, size_t worker, const Shape& tile) {
    const Phase& phase = task.schedule->phases[task.phase];
    const Device device = workers_[worker]->limits();
    const auto half = ScheduleChunks(*task.schedule, device).halved(phase, tile);
    const std::lock_guard lock(mutex_);
    if (half) {
        part_tiles_[{task.schedule, task.phase, worker}] = *half;
    } else if (phase.is_whole_graph) {
        uncut_bytes_ = phase.effort;
    }
    return half.has_value();
}

void Replanner::forget_shortages() {
    const std::lock_guard lock(mutex_);
    rooms_.clear();
}

bool Replanner::plan_again(const Error& error, const Arrays& given, Planning& planning,
                           std::set<size_t>& dropped) {
    const std::lock_guard lock(mutex_);
    // A device may have less memory than it reports.
    if (const auto bytes = std::exchange(uncut_bytes_, std::nullopt);
        bytes && error.cause == Error::Cause::memory) {
        const int64_t less =
            std::min(planning.models[0].memory_bytes, static_cast<int64_t>(*bytes)) / 2;
        for (Device& model : planning.models) {
            model.memory_bytes = less;
            model.max_buffer_bytes = std::min(model.max_buffer_bytes, less);
        }
        return true;
    }
    // A given array may be among the lost pieces, so only a program that starts from the host's
    // arrays can start again.
    if (std::ranges::any_of(given, [](const auto& entry) {
            return entry.second->uses_a_device() || entry.second->uses_another_rank();
        })) {
        return false;
    }
    const Context* lost = directory_->take_lost_device();
    const auto is_lost = [&](const std::shared_ptr<Worker>& own) {
        return own->has_lost_pieces ? lost_afar_.insert(own.get()).second
                                    : lost != nullptr && own->place() == lost;
    };
    const size_t index = std::ranges::find_if(workers_, is_lost) - workers_.begin();
    if (index == workers_.size() ||
        dropped.size() + (dropped.contains(index) ? 0 : 1) == workers_.size()) {
        return false;
    }
    if (dropped.insert(index).second) {
        workers_[index]->info.warn_that_it_is_dropped(error);
    }
    return true;
}

} // namespace clweave
