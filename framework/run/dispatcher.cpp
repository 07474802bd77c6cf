#include "run/dispatcher.hpp"

#include "core/system.hpp"
#include "run/pacing.hpp"

#include <condition_variable>

namespace clweave {
namespace {

std::atomic<int> abandoned_lanes;

} // namespace

struct LaneThread {
    size_t worker; ///< among the paces
    size_t lane;
    bool in_chunk = false;
    bool abandoned = false;
};

// What the lanes share with the caller. The last lane to end frees it.
struct Dispatcher::Shared : Pacing {
    Compute compute;
    Deliver deliver;
    std::vector<LaneThread> threads;
    WaitingChunks waiting; ///< with no home
    std::map<Batch, std::vector<Attempt>> running;
    std::set<Batch> delivering;
    std::set<size_t> dropped;
    std::exception_ptr error;
    bool stopped = false;
    std::mutex mutex;
    std::condition_variable for_lanes;
    std::condition_variable for_caller;

    [[nodiscard]] int64_t all_waiting() const {
        int64_t count = waiting.size();
        for (const Pace& pace : paces) {
            count += pace.at_home.size();
        }
        return count;
    }

    // A batch hides the time of the messages, and leaves enough for the lanes to end together.
    static int64_t batch_for(const Pace& own, int64_t left, size_t lanes) {
        constexpr double batch_ms = 20;
        const auto in_time = own.ms > 0 ? static_cast<int64_t>(batch_ms / own.ms) : 1;
        return std::max<int64_t>(
            std::min({own.longest_batch, in_time, left / static_cast<int64_t>(2 * lanes)}), 1);
    }

    std::optional<Batch> pick(Pace& own) {
        set_stale_ones_aside();
        const int64_t count = all_waiting();
        if (own.stands_aside || (count > 0 && is_too_slow(own, count))) {
            return std::nullopt;
        }
        if (!own.at_home.empty()) {
            return own.at_home.pop_front(batch_for(own, own.at_home.size(), own.lanes));
        }
        if (!waiting.empty()) {
            return is_next(own, count) ? std::optional(waiting.pop_front(
                                             batch_for(own, waiting.size(), threads.size())))
                                       : std::nullopt;
        }
        if (Pace* other = one_to_relieve(own, count)) {
            return other->at_home.pop_back();
        }
        return overdue(own);
    }

    // Only another rank can run a batch, so one that is overdue is given up and divided.
    std::optional<Batch> overdue(const Pace& own) {
        const double now = now_ms();
        const auto found = std::ranges::find_if(
            running, [&](const auto& entry) { return would_overtake(own, entry.second, now); });
        if (found == running.end()) {
            return std::nullopt;
        }
        if (found->first.count == 1) {
            return found->first;
        }
        waiting.push_front(running.extract(found).key());
        return waiting.pop_front(1);
    }

    void stop(std::exception_ptr why) {
        error = error || stopped ? error : std::move(why);
        stopped = true;
    }

    // Returns whether the lane should go on.
    bool fail(const Batch& chunk, size_t index, const Error& failed) {
        Pace& own = paces[index];
        const auto entry = running.find(chunk);
        if (entry == running.end() || stopped) {
            return true; // Another device finished it, and its inputs may be gone.
        }
        std::erase_if(entry->second, [&](const Attempt& a) { return a.worker == index; });
        if (entry->second.empty()) {
            running.erase(entry);
            waiting.push_front(chunk);
        }
        if (failed.cause == Error::Cause::memory && own.lanes > 1) {
            --own.lanes; // The other lanes get its memory.
            return false;
        }
        const bool was_alive = !std::exchange(own.failed, true);
        if (failed.cause == Error::Cause::job || std::ranges::none_of(paces, &Pace::is_alive)) {
            stop(std::make_exception_ptr(failed));
        } else if (was_alive) {
            own.worker->info.warn_that_it_is_dropped(failed);
            dropped.insert(own.index);
        }
        return false;
    }

    void report(const Batch& chunk, size_t index, double fraction) {
        const std::lock_guard lock(mutex);
        const auto entry = running.find(chunk);
        if (stopped || entry == running.end()) {
            throw failure("the chunk is no longer needed");
        }
        Attempt& own = *std::ranges::find(entry->second, index, &Attempt::worker);
        own.fraction = fraction;
        own.heard = now_ms();
    }

    void finish(const Batch& chunk, Pace& own, Outcome outcome,
                std::unique_lock<std::mutex>& lock) {
        if (stopped || running.erase(chunk) == 0) {
            return;
        }
        delivering.insert(chunk);
        lock.unlock();
        std::exception_ptr failed;
        try {
            deliver(chunk, own.index, outcome);
        } catch (...) {
            failed = std::current_exception();
        }
        outcome = {};
        lock.lock();
        delivering.erase(chunk);
        if (failed) {
            stop(failed);
        }
    }

    bool attempt(const Batch& chunk, LaneThread& thread, std::unique_lock<std::mutex>& lock) {
        Pace& own = paces[thread.worker];
        const double start = now_ms();
        running[chunk].push_back({thread.worker, start, chunk.count});
        own.starts.insert(start);
        thread.in_chunk = true;
        for_lanes.notify_all();
        lock.unlock();
        std::optional<Outcome> outcome;
        std::optional<Error> failed;
        try {
            outcome = compute(chunk, own.index, thread.lane,
                              [&](double fraction) { report(chunk, thread.worker, fraction); });
        } catch (const Error& thrown) {
            failed = thrown;
        } catch (const std::bad_alloc&) {
            failed = failure("the host is out of memory; lower --memory");
        } catch (const std::exception& thrown) {
            failed = failure(thrown.what());
        }
        lock.lock();
        thread.in_chunk = false;
        own.worker->stale_lanes -= thread.abandoned ? 1 : 0;
        own.starts.erase(own.starts.find(start));
        if (!outcome) {
            return fail(chunk, thread.worker, failed.value());
        }
        own.first_ms = own.ms == 0 ? now_ms() - start : own.first_ms;
        // A first launch may compile, so a drop counts at once and a rise by halves.
        const double ms = outcome->ms / static_cast<double>(chunk.count);
        own.ms = 1e-3 + (own.ms == 0 ? ms : std::min(ms, (own.ms + ms) / 2));
        finish(chunk, own, std::move(*outcome), lock);
        return true;
    }

    void work(LaneThread& thread) {
        std::unique_lock lock(mutex);
        Pace& own = paces[thread.worker];
        for (bool goes_on = true; goes_on && !stopped && own.is_alive();) {
            if (const auto chunk = pick(own)) {
                ++own.busy;
                goes_on = attempt(*chunk, thread, lock);
                --own.busy;
                for_lanes.notify_all();
                for_caller.notify_one();
            } else if ((running.empty() && all_waiting() == 0) || paces.size() == 1) {
                for_lanes.wait(lock);
            } else {
                for_lanes.wait_for(lock, std::chrono::milliseconds(10));
            }
        }
    }
};

Dispatcher::Dispatcher(const std::vector<WorkerLanes>& workers, Compute compute, Deliver deliver,
                       double patience_ms)
    : shared_(std::make_shared<Shared>()) {
    shared_->patience_ms = patience_ms;
    shared_->compute = std::move(compute);
    shared_->deliver = std::move(deliver);
    for (const WorkerLanes& worker : workers) {
        for (size_t lane = 0; std::cmp_less(lane, worker.lanes); ++lane) {
            shared_->threads.push_back({shared_->paces.size(), lane});
        }
        shared_->paces.push_back({worker});
    }
    for (LaneThread& thread : shared_->threads) {
        threads_.emplace_back([shared = shared_, &thread]() mutable {
            shared->work(thread);
            std::unique_lock lock(shared->mutex);
            const bool abandoned = thread.abandoned;
            lock.unlock();
            shared.reset();
            abandoned_lanes -= abandoned ? 1 : 0;
        });
    }
}

Dispatcher::~Dispatcher() {
    std::unique_lock lock(shared_->mutex);
    shared_->stopped = true;
    shared_->for_lanes.notify_all();
    shared_->for_caller.wait(lock, [&] { return shared_->delivering.empty(); });
    for (size_t k = 0; k < threads_.size(); ++k) {
        if (LaneThread& thread = shared_->threads[k]; thread.in_chunk) {
            thread.abandoned = true;
            ++shared_->paces[thread.worker].worker->stale_lanes;
            ++abandoned_lanes;
            threads_[k].detach();
            // Registered after the drivers' own handlers, so it runs before them.
            [[maybe_unused]] static const int registered = std::atexit([] {
                while (abandoned_lanes > 0) {
                    std::this_thread::sleep_for(std::chrono::milliseconds(5));
                }
            });
        }
    }
    lock.unlock();
    for (std::thread& thread : threads_) {
        if (thread.joinable()) {
            thread.join();
        }
    }
}

void Dispatcher::add(const std::vector<std::pair<Batch, size_t>>& runs) {
    const std::lock_guard lock(shared_->mutex);
    for (const auto& [run, home] : runs) {
        const auto pace = std::ranges::find(shared_->paces, home, &Pace::index);
        (pace != shared_->paces.end() ? pace->at_home : shared_->waiting).push_back(run);
    }
    shared_->for_lanes.notify_all();
}

void Dispatcher::wait(const std::function<void(double)>& tick) {
    std::unique_lock lock(shared_->mutex);
    while (!shared_->for_caller.wait_for(lock, std::chrono::milliseconds(100), [&] {
        return shared_->stopped || (shared_->running.empty() && shared_->delivering.empty() &&
                                    shared_->all_waiting() == 0);
    })) {
        double done = 0;
        for (const auto& entry : shared_->running) {
            done += std::ranges::max(entry.second, {}, &Attempt::fraction).fraction;
        }
        lock.unlock();
        tick(done);
        lock.lock();
    }
    if (shared_->error) {
        std::rethrow_exception(shared_->error);
    }
}

std::set<size_t> Dispatcher::dropped() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->dropped;
}

int leave_with(int status) {
    if (abandoned_lanes > 0) {
        std::fflush(nullptr);
        std::_Exit(status);
    }
    return status;
}

} // namespace clweave
