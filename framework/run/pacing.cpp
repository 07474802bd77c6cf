#include "run/pacing.hpp"

#include "core/system.hpp"

namespace clweave {

double Runner::present_ms() const {
    return starts.empty() ? ms : std::max(ms, now_ms() - *starts.begin());
}

void Pacing::set_stale_ones_aside() {
    for (Runner& runner : runners) {
        runner.stands_aside = runner.hand.worker->stale_lanes > 0;
    }
    if (std::ranges::none_of(runners, &Runner::takes_part)) {
        for (Runner& runner : runners) {
            runner.stands_aside = false;
        }
    }
}

bool Pacing::is_too_slow(const Runner& own, size_t waiting) const {
    double rate = 0; // of the others, in tasks a millisecond
    double quickest = INFINITY;
    double ms = own.ms;
    for (const Runner& other : runners) {
        if (&other == &own || !other.takes_part()) {
            continue;
        }
        const double ratio = other.strength() / own.strength();
        if (own.ms == 0 && ratio > peer_ratio) {
            if (other.ms == 0 && other.present_ms() < patience_ms) {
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
    return ms > static_cast<double>(waiting) / rate + quickest;
}

// Tasks go round the devices before any gets a second.
bool Pacing::is_next(const Runner& own, size_t waiting) const {
    return !is_too_slow(own, waiting) && std::ranges::none_of(runners, [&](const Runner& other) {
        return other.takes_part() && other.busy < other.hand.lanes &&
               std::pair(other.busy, &other) < std::pair(own.busy, &own) &&
               !is_too_slow(other, waiting);
    });
}

bool Pacing::is_quicker(const Runner& own, const Attempt& attempt, double now) const {
    const Runner& other = runners[attempt.runner];
    const double elapsed = now - attempt.start;
    if (&other == &own) {
        return false;
    }
    if (own.ms == 0) {
        return now - attempt.heard >
               (patience_ms + 3 * other.ms) * std::max(other.strength() / own.strength(), 1.0);
    }
    if (other.ms > 0) {
        return other.ms - elapsed > 1.5 * own.ms || elapsed > 3 * std::max(other.ms, own.ms) + 50;
    }
    // A peer may still be opening or building, which its first task is worth waiting for.
    return elapsed >
           (own.strength() > peer_ratio * other.strength() ? 1.5 * own.ms : 3 * own.first_ms + 300);
}

// With no time to go by, the task may simply be long, and is worth only one more device.
bool Pacing::would_overtake(const Runner& own, const std::vector<Attempt>& attempts,
                            double now) const {
    return (own.ms > 0 || attempts.size() == 1) &&
           std::ranges::all_of(
               attempts, [&](const Attempt& attempt) { return is_quicker(own, attempt, now); });
}

} // namespace clweave
