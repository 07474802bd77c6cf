// Which device should get a chunk, by what is known of each one's speed.
#pragma once

#include "run/dispatcher.hpp"

namespace clweave {

/// How a worker has done so far.
struct Pace : WorkerLanes {
    int64_t busy = 0;
    double ms = 0;       ///< for a chunk; 0 until it has finished one
    double first_ms = 0; ///< for its first, with opening and building
    bool failed = false;
    bool stands_aside = false;
    std::multiset<double> starts; ///< of the chunks that it is in
    WaitingChunks at_home;        ///< the chunks that it should run

    /// A device that has stalled is as slow as its oldest chunk is old.
    [[nodiscard]] double present_ms() const;

    [[nodiscard]] bool is_alive() const { return lanes > 0 && !failed; }
    [[nodiscard]] bool takes_part() const { return is_alive() && !stands_aside; }
    [[nodiscard]] double strength() const { return worker->info.strength(); }
};

struct Attempt {
    size_t worker; ///< among the paces
    double start;
    int64_t chunks = 1;
    double heard = start; ///< when it last told its progress
    double fraction = 0;
};

struct Pacing {
    std::vector<Pace> paces;
    double patience_ms = 0; ///< see Dispatcher

    /// A device that is still in a chunk of earlier work may have hung, so it stands aside while
    /// there is one that is not.
    void set_stale_ones_aside();

    /// Whether it should take the first of so many waiting chunks.
    [[nodiscard]] bool is_next(const Pace& own, int64_t waiting) const;

    /// Whether it would finish a chunk only after the others have finished all that wait.
    [[nodiscard]] bool is_too_slow(const Pace& own, int64_t waiting) const;

    /// The worker from whose home it should take a chunk, if any.
    [[nodiscard]] Pace* one_to_relieve(const Pace& own, int64_t waiting);

    /// Whether it should run a chunk that others are already in.
    [[nodiscard]] bool would_overtake(const Pace& own, const std::vector<Attempt>& attempts,
                                      double now) const;

  private:
    [[nodiscard]] bool is_quicker(const Pace& own, const Attempt& attempt, double now) const;
};

} // namespace clweave
