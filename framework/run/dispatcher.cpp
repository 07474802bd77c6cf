#include "run/dispatcher.hpp"

#include "core/system.hpp"
#include "run/pacing.hpp"

#include <condition_variable>
#include <deque>

namespace clweave {
namespace {

std::atomic<int> abandoned_lanes;

} // namespace

struct Seat {
    size_t runner;
    size_t lane;
    bool in_task = false;
    bool abandoned = false;
};

struct Dispatcher::Board : Pacing {
    Inputs inputs;
    Deliver deliver;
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

    std::optional<Task> pick(const Runner& own) {
        set_stale_ones_aside();
        if (own.stands_aside) {
            return std::nullopt;
        }
        if (!waiting.empty()) {
            if (!is_next(own, waiting.size())) {
                return std::nullopt;
            }
            const Task task = waiting.front();
            waiting.pop_front();
            return task;
        }
        const double now = now_ms();
        for (const auto& [task, attempts] : running) {
            if (would_overtake(own, attempts, now)) {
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
            own.hand.worker->model.warn_that_it_is_dropped(failed);
        }
        return false;
    }

    void report(const Task& task, size_t index, double fraction) {
        const std::lock_guard lock(mutex);
        const auto entry = running.find(task);
        if (stopped || entry == running.end()) {
            throw failure("the chunk is no longer needed");
        }
        Attempt& own = *std::ranges::find(entry->second, index, &Attempt::runner);
        own.fraction = fraction;
        own.heard = now_ms();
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
        own.hand.worker->stale_lanes -= seat.abandoned ? 1 : 0;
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
            } else if ((running.empty() && waiting.empty()) || runners.size() == 1) {
                for_lanes.wait(lock);
            } else {
                for_lanes.wait_for(lock, std::chrono::milliseconds(10));
            }
        }
        lock.unlock();
        own.hand.session->rest(seat.lane);
    }
};

Dispatcher::Dispatcher(std::vector<Hand> hands, Inputs inputs, Deliver deliver, double patience_ms)
    : board_(std::make_shared<Board>()) {
    board_->patience_ms = patience_ms;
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
        if (Seat& seat = board_->seats[k]; seat.in_task) {
            seat.abandoned = true;
            ++board_->runners[seat.runner].hand.worker->stale_lanes;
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
