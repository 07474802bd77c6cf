#include "plan/factors.hpp"

#include <clweave/sdk/array.hpp>

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

namespace fft {
namespace {

using clweave::ceil_div;

// Instructions for each point of a stage: its butterfly, and 10 for twiddles and the exchange.
double stage_cost(int64_t radix) {
    double cost = 10;
    for (const int64_t p : small_factors(radix).value_or(Factors())) {
        cost += p == 2 ? 2.4 : 2.0 + static_cast<double>(p);
    }
    return cost;
}

// Calls `visit` with each way to write n as at most `count` radices, largest first.
void each_factorisation(int64_t n, const Factors& radices, size_t count, Factors& chosen,
                        const std::function<void()>& visit) {
    if (n == 1) {
        visit();
        return;
    }
    for (const int64_t radix : radices) {
        if (chosen.size() < count && n % radix == 0 && (chosen.empty() || radix <= chosen.back())) {
            chosen.push_back(radix);
            each_factorisation(n / radix, radices, count, chosen, visit);
            chosen.pop_back();
        }
    }
}

Schedule price(int64_t n, const Factors& radices, int64_t lanes, int64_t points) {
    Schedule schedule{radices, lanes};
    for (const int64_t radix : radices) {
        const int64_t slots = ceil_div(n / radix, lanes) * radix;
        schedule.slots = std::max(schedule.slots, slots);
        schedule.cost += static_cast<double>(slots * lanes) * stage_cost(radix);
    }
    // Too many slots cost registers; too few leave each lane's set-up with little to pay for it.
    const double excess = static_cast<double>(schedule.slots) / static_cast<double>(points);
    schedule.cost =
        (schedule.cost + 20.0 * static_cast<double>(lanes)) * std::max(excess * excess, 1.0);
    return schedule;
}

} // namespace

std::optional<Factors> small_factors(int64_t n) {
    Factors factors;
    for (int64_t p = 2; p <= largest_prime_radix; ++p) {
        for (; n % p == 0; n /= p) {
            factors.push_back(p);
        }
    }
    return n == 1 ? std::optional(factors) : std::nullopt;
}

int64_t power_below(int64_t n) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n)));
}

int64_t power_above(int64_t n) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

Factors divisors(int64_t n) {
    Factors all{1};
    for (const int64_t p : small_factors(n).value_or(Factors())) {
        for (size_t k = all.size(); k-- > 0;) {
            all.push_back(all[k] * p);
        }
        std::ranges::sort(all);
        all.erase(std::unique(all.begin(), all.end()), all.end());
    }
    return all;
}

Factors round_lengths(int64_t least) {
    const int64_t most = power_above(least);
    Factors all{1};
    for (const int64_t p : {2, 3, 5, 7}) {
        for (size_t k = 0; k < all.size(); ++k) {
            if (all[k] * p <= most) {
                all.push_back(all[k] * p);
            }
        }
    }
    std::erase_if(all, [&](int64_t length) { return length < least; });
    std::ranges::sort(all);
    return all;
}

Factors even_split(int64_t n, int64_t count) {
    Factors split;
    for (; count > 1; --count) {
        const double ideal = std::log(static_cast<double>(n)) / static_cast<double>(count);
        split.push_back(std::ranges::min(divisors(n), {}, [&](int64_t d) {
            return std::abs(std::log(static_cast<double>(d)) - ideal);
        }));
        n /= split.back();
    }
    split.push_back(n);
    std::ranges::sort(split);
    return split;
}

Schedule gpu_schedule(int64_t n, const ScheduleLimits& limits, int64_t lines) {
    Factors radices = divisors(n);
    std::erase_if(radices, [&](int64_t r) {
        return r == 1 || r > std::clamp<int64_t>(limits.points, 32, 64);
    });
    Schedule best{{}, std::max<int64_t>(limits.lanes, 1), 1, INFINITY};
    Factors chosen;
    const auto consider = [&](int64_t lanes) {
        if (const Schedule schedule = price(n, chosen, lanes, limits.points);
            schedule.cost < best.cost) {
            best = schedule;
        }
    };
    const auto consider_lanes = [&] {
        consider(limits.lanes != 0 ? limits.lanes
                                   : std::min(limits.most_lanes, ceil_div(n, limits.points)));
        for (const int64_t radix : limits.lanes != 0 ? Factors() : chosen) {
            for (int64_t turns = 1; turns <= 4; ++turns) {
                consider(std::min(limits.most_lanes, ceil_div(n / radix, turns)));
            }
        }
    };
    Factors down;
    Factors across;
    each_factorisation(lines, radices, 7, down, [&] {
        each_factorisation(n / lines, radices, 7, across, [&] {
            chosen = down;
            chosen.insert(chosen.end(), across.begin(), across.end());
            consider_lanes();
        });
    });
    return best;
}

Factors cpu_radices(int64_t n, int64_t largest, int64_t first) {
    Factors radices;
    if (first > 1 && n > 1) {
        const Factors all = divisors(n);
        const auto enough = std::ranges::lower_bound(all, first);
        radices.push_back(enough != all.end() && *enough <= largest_prime_radix ? *enough
                                                                                : *(enough - 1));
        n /= radices.back();
    }
    // The fewest stages, as even as they can be. A prime above `largest` is a stage of its own.
    Factors allowed = divisors(n);
    std::erase_if(allowed,
                  [&](int64_t r) { return r == 1 || (r > largest && divisors(r).size() > 2); });
    const auto sum = [](const Factors& all) { return std::reduce(all.begin(), all.end()); };
    std::optional<Factors> best;
    for (size_t count = 0; !best; ++count) {
        Factors chosen;
        each_factorisation(n, allowed, count, chosen,
                           [&] { best = !best || sum(chosen) < sum(*best) ? chosen : *best; });
    }
    radices.insert(radices.end(), best->begin(), best->end());
    return radices;
}

} // namespace fft
