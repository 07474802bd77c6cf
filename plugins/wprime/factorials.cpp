#include "factorials.hpp"

#include "sampling.hpp"

#include <bit>

namespace clweave::wilson {
namespace {

/// Loading the square-root method's kernels from the cache, once for a run.
constexpr double sampling_setup_seconds = 0.02;

int twos_in(Wide modulus) { return std::countr_zero(low_word(modulus)); }

/// By Legendre's formula, 2 divides n! exactly n - popcount(n) times.
bool needs_even_part(const Factorial& factorial) {
    return std::cmp_less(factorial.n - std::popcount(factorial.n), twos_in(factorial.modulus));
}

/// The Chinese remainder theorem, from n! modulo the odd part and modulo 2^64.
Wide join_parts(const Factorial& factorial, Wide odd_residue, Wide even_residue) {
    const int twos = twos_in(factorial.modulus);
    if (twos == 0) {
        return odd_residue;
    }
    const Modulus odd(factorial.modulus >> twos);
    const Wide steps = (even_residue - odd_residue) * odd.wrapping_inverse();
    return odd_residue + odd.value() * (steps & ((Wide{1} << twos) - 1));
}

/// The plans of those ranges that go to the square-root method, by their places.
std::map<size_t, SamplingPlan> choose_sampled(const Workspace& workspace,
                                              const std::vector<Factors>& ranges, Method method) {
    // No plan is quicker than its few dozen launches.
    constexpr double least_seconds = 100e-6;
    const bool forced = method == Method::sqrt;
    std::map<size_t, SamplingPlan> plans;
    double saved = 0;
    for (size_t k = 0; k < ranges.size() && method != Method::direct; ++k) {
        const double direct = direct_seconds(workspace.device, ranges[k]);
        if (ranges[k].count < least_sampled || (!forced && direct < least_seconds)) {
            continue;
        }
        const SamplingPlan plan = plan_sampling(workspace, ranges[k].count, ranges[k].modulus);
        if (forced || (plan.seconds < direct && plan.bytes <= workspace.queue.free_bytes())) {
            plans[k] = plan;
            saved += direct - plan.seconds;
        }
    }
    if (!forced && saved < sampling_setup_seconds) {
        plans.clear();
    }
    return plans;
}

} // namespace

// A modulus up to n divides n!, which leaves nothing to multiply.
Factors odd_range(const Factorial& factorial) {
    const Wide odd = factorial.modulus >> twos_in(factorial.modulus);
    return odd <= factorial.n ? Factors{1, 0, 1} : Factors{1, factorial.n, odd};
}

std::vector<Wide> range_products(Workspace& workspace, std::vector<Factors> ranges, Method method) {
    const auto plans = choose_sampled(workspace, ranges, method);
    std::vector<uint64_t> sampled_counts;
    for (const auto& [k, plan] : plans) {
        workspace.progress.expect(plan.seconds);
        sampled_counts.push_back(std::exchange(ranges[k].count, 0));
    }
    for (const Factors& range : ranges) {
        workspace.progress.expect(direct_seconds(workspace.device, range));
    }
    auto products = direct_products(workspace, ranges);
    auto count = sampled_counts.begin();
    for (const auto& [k, plan] : plans) {
        products[k] =
            sampled_product(workspace, {ranges[k].first, *count++, ranges[k].modulus}, plan);
    }
    return products;
}

std::vector<Wide> with_even_parts(Workspace& workspace, const std::vector<Factorial>& wanted,
                                  std::vector<Wide> products) {
    std::vector<Factors> ranges;
    for (const Factorial& factorial : wanted) {
        if (needs_even_part(factorial)) {
            ranges.push_back({1, factorial.n, two_to_64});
        }
    }
    const auto even_residues = direct_products(workspace, ranges);
    auto next = even_residues.begin();
    for (size_t k = 0; k < wanted.size(); ++k) {
        products[k] = join_parts(wanted[k], products[k], needs_even_part(wanted[k]) ? *next++ : 0);
    }
    return products;
}

std::vector<Wide> factorials(Workspace& workspace, const std::vector<Factorial>& wanted,
                             Method method) {
    std::vector<Factors> ranges;
    std::ranges::transform(wanted, std::back_inserter(ranges), odd_range);
    return with_even_parts(workspace, wanted, range_products(workspace, std::move(ranges), method));
}

} // namespace clweave::wilson
