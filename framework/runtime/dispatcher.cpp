#include "runtime/dispatcher.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"

#include <condition_variable>
#include <deque>

namespace clweave {
namespace {

std::atomic<int> abandoned_lanes;

} // namespace

struct Runner {
    Hand hand;
    int64_t busy = 0;
    double ms = 0;       ///< for a task; 0 until it has finished one
    double first_ms = 0; ///< for its first, with opening and building
    bool failed = false;
    std::multiset<double> starts; ///< of the tasks that it is in

    /// A device that has stalled is as slow as its oldest task is old.
    [[nodiscard]] double present_ms() const {
        return starts.empty() ? ms : std::max(ms, now_ms() - *starts.begin());
    }

    [[nodiscard]] bool is_alive() const { return hand.lanes > 0 && !failed; }
    [[nodiscard]] double strength() const { return hand.worker->model.strength(); }
};

struct Attempt {
    size_t runner;
    double start;
    double fraction = 0;
};

struct Seat {
    size_t runner;
    size_t lane;
    bool in_task = false;
    bool abandoned = false;
};

struct Dispatcher::Board {
    Inputs inputs;
    Deliver deliver;
    std::vector<Runner> runners;
    std::vector<Seat> seats;
    std::deque<Task> waiting;
    std::map<Task, std::vector<Attempt>> running;
    std::set<Task> delivering;
    std::exception_ptr error;
    bool stopped = false;
    std::mutex mutex;
    std::condition_variable for_lanes;
    std::condition_variable for_caller;

    [[nodiscard]] size_t unfinished() const {
        return waiting.size() + running.size() + delivering.size();
    }

    [[nodiscard]] bool is_too_slow(const Runner& own) const {
        double rate = 0; // of the others, in tasks a millisecond
        double quickest = INFINITY;
        double ms = own.ms;
        for (const Runner& other : runners) {
            if (&other == &own || !other.is_alive()) {
                continue;
            }
            const double ratio = other.strength() / own.strength();
            if (own.ms == 0 && ratio > peer_ratio) {
                if (other.ms == 0) {
                    return true;
                }
                ms = std::max(ms, other.ms * ratio * static_cast<double>(own.hand.lanes) /
                                      static_cast<double>(other.hand.lanes));
            }
            if (other.ms > 0) {
                const double present = other.present_ms();
                rate += static_cast<double>(other.hand.lanes) / present;
                quickest = std::min(quickest, present);
            }
        }
        return ms > static_cast<double>(waiting.size()) / rate + quickest;
    }

    // Tasks go round the devices before any gets a second.
    [[nodiscard]] bool is_next(const Runner& own) const {
        return !is_too_slow(own) && std::ranges::none_of(runners, [&](const Runner& other) {
            return other.is_alive() && other.busy < other.hand.lanes &&
                   std::pair(other.busy, &other) < std::pair(own.busy, &own) && !is_too_slow(other);
        });
    }

    [[nodiscard]] bool would_overtake(const Runner& own, const Attempt& attempt, double now) const {
        const Runner& other = runners[attempt.runner];
        const double elapsed = now - attempt.start;
        if (&other == &own) {
            return false;
        }
        if (other.ms > 0) {
            return other.ms - elapsed > 1.5 * own.ms ||
                   elapsed > 3 * std::max(other.ms, own.ms) + 50;
        }
        // A peer may still be opening or building, which its first task is worth waiting for.
        return elapsed > (own.strength() > peer_ratio * other.strength() ? 1.5 * own.ms
                                                                         : 3 * own.first_ms + 300);
    }

    std::optional<Task> pick(const Runner& own) {
        if (!waiting.empty()) {
            if (!is_next(own)) {
                return std::nullopt;
            }
            const Task task = waiting.front();
            waiting.pop_front();
            return task;
        }
        const double now = now_ms();
        for (const auto& [task, attempts] : running) {
            if (own.ms > 0 && std::ranges::all_of(attempts, [&](const Attempt& attempt) {
                    return would_overtake(own, attempt, now);
                })) {
                return task;
            }
        }
        return std::nullopt;
    }

    void stop(std::exception_ptr why) {
        error = error || stopped ? error : std::move(why);
        stopped = true;
    }

    // Returns whether the lane should go on.
    bool fail(const Task& task, size_t index, const Error& failed) {
        Runner& own = runners[index];
        const auto entry = running.find(task);
        if (entry == running.end() || stopped) {
            return true; // Another device finished it, and its inputs may be gone.
        }
        std::erase_if(entry->second, [&](const Attempt& a) { return a.runner == index; });
        if (entry->second.empty()) {
            running.erase(entry);
            waiting.push_front(task);
        }
        if (failed.cause == Error::Cause::memory && own.hand.lanes > 1) {
            --own.hand.lanes; // The other lanes get its memory.
            return false;
        }
        const bool was_alive = !std::exchange(own.failed, true);
        if (failed.cause == Error::Cause::job || std::ranges::none_of(runners, &Runner::is_alive)) {
            stop(std::make_exception_ptr(failed));
        } else if (was_alive) {
            warn(cat(own.hand.worker->model.title(),
                     " is dropped, and the others go on: ", failed.what()),
                 failed.place);
        }
        return false;
    }

    void report(const Task& task, size_t index, double fraction) {
        const std::lock_guard lock(mutex);
        const auto entry = running.find(task);
        if (stopped || entry == running.end()) {
            throw failure("the chunk is no longer needed");
        }
        std::ranges::find(entry->second, index, &Attempt::runner)->fraction = fraction;
    }

    void finish(const Task& task, Runner& own, Outcome outcome,
                std::unique_lock<std::mutex>& lock) {
        if (stopped || running.erase(task) == 0) {
            return;
        }
        delivering.insert(task);
        const Hand hand = own.hand;
        lock.unlock();
        std::exception_ptr failed;
        try {
            deliver(task, hand, outcome);
        } catch (...) {
            failed = std::current_exception();
        }
        outcome = {};
        lock.lock();
        delivering.erase(task);
        if (failed) {
            stop(failed);
        }
    }

    bool attempt(const Task& task, Seat& seat, std::unique_lock<std::mutex>& lock) {
        Runner& own = runners[seat.runner];
        const double start = now_ms();
        running[task].push_back({seat.runner, start});
        own.starts.insert(start);
        seat.in_task = true;
        for_lanes.notify_all();
        lock.unlock();
        std::optional<Outcome> outcome;
        std::optional<Error> failed;
        try {
            outcome = own.hand.session->run(task, seat.lane, inputs, [&](double fraction) {
                report(task, seat.runner, fraction);
            });
        } catch (const Error& thrown) {
            failed = thrown;
        } catch (const std::bad_alloc&) {
            failed = failure("the host is out of memory; lower --memory");
        } catch (const std::exception& thrown) {
            failed = failure(thrown.what());
        }
        lock.lock();
        seat.in_task = false;
        own.starts.erase(own.starts.find(start));
        if (!outcome) {
            return fail(task, seat.runner, failed.value());
        }
        own.first_ms = own.ms == 0 ? now_ms() - start : own.first_ms;
        // A first launch may compile, so a drop counts at once and a rise by halves.
        own.ms =
            1e-3 + (own.ms == 0 ? outcome->ms : std::min(outcome->ms, (own.ms + outcome->ms) / 2));
        finish(task, own, std::move(*outcome), lock);
        return true;
    }

    void work(Seat& seat) {
        std::unique_lock lock(mutex);
        Runner& own = runners[seat.runner];
        for (bool goes_on = true; goes_on && !stopped && own.is_alive();) {
            if (const auto task = pick(own)) {
                ++own.busy;
                goes_on = attempt(*task, seat, lock);
                --own.busy;
                for_lanes.notify_all();
                for_caller.notify_one();
            } else if (running.empty() || runners.size() == 1) {
                for_lanes.wait(lock);
            } else {
                for_lanes.wait_for(lock, std::chrono::milliseconds(10));
            }
        }
        lock.unlock();
        own.hand.session->rest(seat.lane);
    }
};

Dispatcher::Dispatcher(std::vector<Hand> hands, Inputs inputs, Deliver deliver)
    : board_(std::make_shared<Board>()) {
    board_->inputs = std::move(inputs);
    board_->deliver = std::move(deliver);
    for (Hand& hand : hands) {
        for (size_t lane = 0; std::cmp_less(lane, hand.lanes); ++lane) {
            board_->seats.push_back({board_->runners.size(), lane});
        }
        board_->runners.push_back({std::move(hand)});
    }
    for (Seat& seat : board_->seats) {
        threads_.emplace_back([board = board_, &seat]() mutable {
            board->work(seat);
            std::unique_lock lock(board->mutex);
            const bool abandoned = seat.abandoned;
            lock.unlock();
            board.reset();
            abandoned_lanes -= abandoned ? 1 : 0;
        });
    }
}

Dispatcher::~Dispatcher() {
    std::unique_lock lock(board_->mutex);
    board_->stopped = true;
    board_->for_lanes.notify_all();
    board_->for_caller.wait(lock, [&] { return board_->delivering.empty(); });
    for (size_t k = 0; k < threads_.size(); ++k) {
        if (board_->seats[k].in_task) {
            board_->seats[k].abandoned = true;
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

void Dispatcher::add(const std::vector<Task>& tasks) {
    const std::lock_guard lock(board_->mutex);
    board_->waiting.insert(board_->waiting.end(), tasks.begin(), tasks.end());
    board_->for_lanes.notify_all();
}

void Dispatcher::wait(size_t most, const std::function<void(double)>& tick) {
    std::unique_lock lock(board_->mutex);
    while (!board_->for_caller.wait_for(lock, std::chrono::milliseconds(100), [&] {
        return board_->stopped || board_->unfinished() <= most;
    })) {
        double done = 0;
        for (const auto& entry : board_->running) {
            done += std::ranges::max(entry.second, {}, &Attempt::fraction).fraction;
        }
        lock.unlock();
        tick(done);
        lock.lock();
    }
    if (board_->error) {
        std::rethrow_exception(board_->error);
    }
}

std::set<Task> Dispatcher::unfinished() const {
    const std::lock_guard lock(board_->mutex);
    std::set<Task> tasks(board_->waiting.begin(), board_->waiting.end());
    for (const auto& entry : board_->running) {
        tasks.insert(entry.first);
    }
    tasks.insert(board_->delivering.begin(), board_->delivering.end());
    return tasks;
}

std::set<size_t> Dispatcher::dropped() const {
    const std::lock_guard lock(board_->mutex);
    std::set<size_t> places;
    for (const Runner& runner : board_->runners) {
        if (runner.failed) {
            places.insert(runner.hand.place);
        }
    }
    return places;
}

int leave_with(int status) {
    if (abandoned_lanes > 0) {
        std::fflush(nullptr);
        std::_Exit(status);
    }
    return status;
}

} // namespace clweave
