#include "run/pacing.hpp"

#include "core/system.hpp"

namespace clweave {

double Pace::present_ms() const {
    return starts.empty() ? ms : std::max(ms, now_ms() - *starts.begin());
}

void Pacing::set_stale_ones_aside() {
    for (Pace& pace : paces) {
        pace.stands_aside = pace.worker->stale_lanes > 0;
    }
    if (std::ranges::none_of(paces, &Pace::takes_part)) {
        for (Pace& pace : paces) {
            pace.stands_aside = false;
        }
    }
}

bool Pacing::is_too_slow(const Pace& own, int64_t waiting) const {
    double rate = 0; // of the others, in chunks a millisecond
    double quickest = INFINITY;
    double ms = own.ms;
    for (const Pace& other : paces) {
        if (&other == &own || !other.takes_part()) {
            continue;
        }
        const double ratio = other.strength() / own.strength();
        if (own.ms == 0 && ratio > peer_ratio) {
            if (other.ms == 0 && other.present_ms() < patience_ms) {
                return true;
            }
            ms = std::max(ms, other.ms * ratio * static_cast<double>(own.lanes) /
                                  static_cast<double>(other.lanes));
        }
        if (other.ms > 0) {
            const double present = other.present_ms();
            rate += static_cast<double>(other.lanes) / present;
            quickest = std::min(quickest, present);
        }
    }
    return ms > static_cast<double>(waiting) / rate + quickest;
}

// Chunks go round the devices before any gets a second.
bool Pacing::is_next(const Pace& own, int64_t waiting) const {
    return !is_too_slow(own, waiting) && std::ranges::none_of(paces, [&](const Pace& other) {
        return other.takes_part() && other.busy < other.lanes &&
               std::pair(other.busy, &other) < std::pair(own.busy, &own) &&
               !is_too_slow(other, waiting);
    });
}

// A chunk that leaves its home drags its inputs along, and its results are then in the wrong place.
// So it moves only if it would otherwise wait for the time of several chunks.
Pace* Pacing::one_to_relieve(const Pace& own, int64_t waiting) {
    const auto needs_relief = [&](const Pace& other) {
        if (!other.takes_part() || is_too_slow(other, waiting)) {
            return true;
        }
        if (other.ms == 0 || own.ms == 0) {
            // The first may still be building its kernels.
            const double silent = other.starts.empty() ? 0 : now_ms() - *other.starts.begin();
            return silent > (own.ms > 0 ? 3 * own.first_ms + 1000 : patience_ms) ||
                   (other.ms > 0 && other.at_home.size() > 2 * other.lanes);
        }
        const double rounds =
            1 + static_cast<double>(other.at_home.size()) / static_cast<double>(other.lanes);
        return rounds * other.present_ms() > 3 * own.ms + 50;
    };
    Pace* found = nullptr;
    for (Pace& other : paces) {
        if (&other != &own &&
            other.at_home.size() > (found != nullptr ? found->at_home.size() : 0) &&
            needs_relief(other)) {
            found = &other;
        }
    }
    return found;
}

bool Pacing::is_quicker(const Pace& own, const Attempt& attempt, double now) const {
    const Pace& other = paces[attempt.worker];
    const double elapsed = now - attempt.start;
    if (&other == &own) {
        return false;
    }
    if (attempt.chunks > 1) {
        return elapsed > 3 * static_cast<double>(attempt.chunks) * other.ms + 1000;
    }
    if (own.ms == 0) {
        return now - attempt.heard >
               (patience_ms + 3 * other.ms) * std::max(other.strength() / own.strength(), 1.0);
    }
    if (other.ms > 0) {
        return other.ms - elapsed > 1.5 * own.ms || elapsed > 3 * std::max(other.ms, own.ms) + 50;
    }
    // A peer may still be opening or building, which its first chunk is worth waiting for.
    return elapsed >
           (own.strength() > peer_ratio * other.strength() ? 1.5 * own.ms : 3 * own.first_ms + 300);
}

// With no time to go by, the chunk may simply be long, and is worth only one more device.
bool Pacing::would_overtake(const Pace& own, const std::vector<Attempt>& attempts,
                            double now) const {
    return (own.ms > 0 || attempts.size() == 1) &&
           std::ranges::all_of(
               attempts, [&](const Attempt& attempt) { return is_quicker(own, attempt, now); });
}

} // namespace clweave
