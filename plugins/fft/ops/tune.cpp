// The candidates that `clweave tune` tries.
#include "ops/operations.hpp"

#include "plan/route.hpp"

#include <set>

namespace fft {
namespace {

using Choices = std::vector<std::string>;

Choices combined(const std::vector<Choices>& lists) {
    Choices all{""};
    for (const Choices& list : lists) {
        Choices longer;
        for (const auto& head : all) {
            for (const auto& tail : list) {
                longer.push_back(cat(head, head.empty() || tail.empty() ? "" : ",", tail));
            }
        }
        all = std::move(longer);
    }
    return all;
}

Choices choices_for(const Plan& plan, const Device& device) {
    const bool tiled = plan.passes.front().columns_out;
    if (device.kind == CLW_DEVICE_CPU) {
        return combined(
            {{"", "points=8", "points=16"}, {"", "segment=128", "segment=1024", "passes=2"}});
    }
    if (!tiled) {
        return combined({{"", "points=8", "points=16", "points=32"},
                         {"powers=1", "powers=2"},
                         {"", "threads=256", "staged=1", "staged=2"}});
    }
    const Choices launches = route_of(plan, device).ring
                                 ? Choices{"", "together=1", "discard=1", "lag=2048,slack=14336"}
                                 : Choices{"", "passes=3"};
    return combined({{"", "points=16", "points=32"},
                     {"", "segment=32", "segment=64", "segment=128"},
                     launches});
}

// Many choices come to the same plan.
std::string signature(const Plan& plan, const Device& device) {
    const auto ring = route_of(plan, device).ring;
    std::string text = ring ? cat(join(ring->delays), ' ', ring->blocks, ring->discards) : "";
    for (const Tile& tile : plan.passes) {
        text += cat(describe(tile), tile.staged_in, tile.staged_out, tile.split, tile.powers);
    }
    return text;
}

} // namespace

void list_candidates(const Stage& stage, const Device& device, Search& search) {
    const Transform transform = transform_of(stage);
    const auto usual = make_plan(transform, device, {});
    if (!usual || transform.row != 0) {
        return;
    }
    std::set<std::string> seen{signature(*usual, device)};
    for (const auto& choice : choices_for(*usual, device)) {
        const auto plan = make_plan(transform, device, parse_settings(choice));
        if (plan && seen.insert(signature(*plan, device)).second) {
            search.candidate(tuning_key(transform), choice);
        }
    }
    // Three slabs leave the last tile partly empty.
    const auto axis = static_cast<size_t>(stage.integer("axis"));
    ArrayType trial = stage.input();
    std::fill_n(trial.shape.begin(), axis, 1);
    if (axis > 0 && transform.outer > 3) {
        trial.shape[0] = 3;
        search.trial({trial});
    }
}

std::string usual_sizes(const Device& device) {
    const int64_t points = std::min<int64_t>(device.kind == CLW_DEVICE_CPU ? 1 << 22 : 1 << 26,
                                             device.memory_bytes / 64);
    std::string text = "stages:\n";
    for (int64_t length = 64; length <= std::min<int64_t>(points, 1 << 20); length *= 4) {
        for (const auto& [operation, dtype] :
             {std::pair{"fft", "complex64"}, {"rfft", "float32"}}) {
            text += cat("  - {op: random, shape: [", points / length, ", ", length,
                        "], dtype: ", dtype, "}\n  - {op: ", operation, "}\n");
        }
    }
    return text;
}

} // namespace fft
