// Handing chunks to whichever lane of whichever device is free.
#pragma once

#include "run/worker.hpp"

#include <thread>

namespace clweave {

/// One device's part in one Work.
struct Hand {
    size_t place = 0; ///< of the worker in its crew
    std::shared_ptr<Worker> worker;
    std::shared_ptr<Session> session;
    int64_t lanes = 1;
};

/// Called once for each task, on the thread that ran it, and for several tasks at once.
using Deliver = std::function<void(const Task&, const Hand&, Outcome&)>;

/// Lanes pull tasks. A device gets none that it could not finish before the others finish all, and
/// a task that is overdue runs on a second device too, where the first to finish counts. A device
/// that fails is dropped with a warning, and its task runs elsewhere.
class Dispatcher {
  public:
    /// Earlier hands are preferred. Where no task's time is known, a device is taken to have hung
    /// after `patience_ms` of silence.
    Dispatcher(std::vector<Hand> hands, Inputs inputs, Deliver deliver, double patience_ms);
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;

    /// Does not wait for a lane that is still in a task; see leave_with.
    ~Dispatcher();

    void add(const std::vector<Task>& tasks);

    /// Returns once at most `most` tasks are unfinished, or throws what ended the work. It calls
    /// `tick` ten times a second, with how many tasks' worth the running ones have done.
    void wait(size_t most, const std::function<void(double)>& tick);

    [[nodiscard]] std::set<Task> unfinished() const;

    /// The places of the workers that failed.
    [[nodiscard]] std::set<size_t> dropped() const;

  private:
    struct Board;

    std::shared_ptr<Board> board_;
    std::vector<std::thread> threads_;
};

/// For the end of main(). A kernel cannot be stopped, and exit() waits for a lane that is still in
/// a task whose result nobody needs; this leaves at once if there is one.
int leave_with(int status);

} // namespace clweave
