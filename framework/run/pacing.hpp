// Which device should get a task, by what is known of each one's speed.
#pragma once

#include "run/dispatcher.hpp"

namespace clweave {

/// A hand, and how it has done so far.
struct Runner {
    Hand hand;
    int64_t busy = 0;
    double ms = 0;       ///< for a task; 0 until it has finished one
    double first_ms = 0; ///< for its first, with opening and building
    bool failed = false;
    bool stands_aside = false;
    std::multiset<double> starts; ///< of the tasks that it is in

    /// A device that has stalled is as slow as its oldest task is old.
    [[nodiscard]] double present_ms() const;

    [[nodiscard]] bool is_alive() const { return hand.lanes > 0 && !failed; }
    [[nodiscard]] bool takes_part() const { return is_alive() && !stands_aside; }
    [[nodiscard]] double strength() const { return hand.worker->model.strength(); }
};

struct Attempt {
    size_t runner;
    double start;
    double heard = start; ///< when it last told its progress
    double fraction = 0;
};

struct Pacing {
    std::vector<Runner> runners;
    double patience_ms = 0; ///< see Dispatcher

    /// A device that is still in a task of earlier work may have hung, so it stands aside while
    /// there is one that is not.
    void set_stale_ones_aside();

    /// Whether it should take the first of so many waiting tasks.
    [[nodiscard]] bool is_next(const Runner& own, size_t waiting) const;

    /// Whether it should run a task that others are already in.
    [[nodiscard]] bool would_overtake(const Runner& own, const std::vector<Attempt>& attempts,
                                      double now) const;

  private:
    [[nodiscard]] bool is_too_slow(const Runner& own, size_t waiting) const;
    [[nodiscard]] bool is_quicker(const Runner& own, const Attempt& attempt, double now) const;
};

} // namespace clweave
