// Quantiles in one launch, where there are enough lines to keep the device busy.
#include "../lengths.hpp"
#include "kernels.hpp"
#include "quantile.hpp"

namespace clweave::arrays::ordering {
namespace {

/// The work-items that share a line in quantiles_gpu.cl.
struct Team {
    int64_t lanes;
    int64_t slots;
    int64_t group;

    static Team of(const Quantiles& quantiles, const Device& device) {
        const int64_t key = size_of(quantiles.keys.dtype());
        const int64_t item_bytes = 8 * 4 + 6 + key;
        const int64_t most_items = round_down_to_power(
            std::min({int64_t{1024}, device.max_group_size, device.local_bytes / item_bytes}));
        // Lines that lie side by side in memory share a work-group, which then uses whole sectors.
        const int64_t abreast =
            round_down_to_power(std::min<int64_t>(quantiles.lines.layout.inner, 8));
        const int64_t length = quantiles.lines.length();
        const int64_t lanes = round_up_to_power(ceil_div(length, (abreast > 1 ? 128 : 176) / key));
        // Lines that all run at once are not held in registers, so that one build serves every
        // length.
        const int64_t few_lines = is_argument(length, few_rows) ? 512 : 1;
        if (lanes > std::min<int64_t>(most_items, 256) || quantiles.lines.count() <= few_lines) {
            const int64_t group = std::min(most_items, 512 * abreast);
            return {ceil_div(group, std::min<int64_t>(abreast, 4)), 0, group};
        }
        const int64_t least_group = std::min<int64_t>(128, ceil_div(most_items, 2));
        return {lanes, 4 * ceil_div(length, 4 * lanes),
                std::clamp(lanes * abreast, least_group, most_items)};
    }

    [[nodiscard]] int64_t bin_bits() const {
        return std::countr_zero(8 * static_cast<uint64_t>(lanes));
    }
};

std::string gpu_selection_text(const Team& team, const Keys& keys) {
    return cat(
        "#define GROUP ", team.group, "\n#define LANES ", team.lanes, '\n',
        render(kernels::lane_sums, {{"sum", "uint"}}),
        render(kernels::quantiles_gpu,
               {{"slots", team.slots}, {"bin_bits", team.bin_bits()}, {"key_bits", keys.bits()}}));
}

} // namespace

bool selects_in_one_launch(const Quantiles& quantiles, const Device& device) {
    constexpr int64_t always_short = 32768;
    const int64_t length = quantiles.lines.length();
    const int64_t fitting = std::min(device.memory_bytes / 4, device.max_buffer_bytes) /
                            size_of(quantiles.keys.dtype());
    const int64_t enough_lines = device.compute_units;
    return !is_complex(quantiles.keys.value) && std::ssize(quantiles.ranks) <= most_searched &&
           length <= std::min<int64_t>(fitting, INT32_MAX) &&
           (length <= always_short || quantiles.lines.count() >= enough_lines);
}

double selection_reads(const Quantiles& quantiles, const Device& device) {
    const auto wanted = static_cast<double>(quantiles.ranks.size());
    if (device.kind == CLW_DEVICE_CPU) {
        return wanted;
    }
    const Team team = Team::of(quantiles, device);
    const int64_t passes = ceil_div(quantiles.keys.bits(), team.bin_bits());
    return team.slots > 0 ? 1 : wanted * static_cast<double>(passes);
}

Enqueue plan_selection(const Quantiles& quantiles, Builder& builder) {
    const Device& device = builder.device();
    const Lines& lines = quantiles.lines;
    const auto wanted = static_cast<int32_t>(quantiles.ranks.size());
    KernelSource kernel{
        "quantiles",
        cat(quantiles.keys.definitions(), lines.definitions(),
            render(kernels::quantile_results,
                   {{"result", quantiles.result},
                    {"between", render(kernels::between, {{"is_median", quantiles.is_median}})},
                    {"at", wanted > 1 ? "q, line" : "line"}})),
        {1},
        {load_hook(0, lines.layout.view()),
         store_hook(0, wanted > 1 ? Shape{wanted, lines.count()} : Shape{lines.count()})}};
    std::vector<Argument> arguments{
        lines.count(), lines.length(), wanted, builder.table({Dtype::int64, quantiles.ranks}),
        builder.table(Table::rounded(quantiles.result, quantiles.weights))};
    if (device.kind == CLW_DEVICE_CPU) {
        const int64_t items = std::min(lines.count(), 4 * device.compute_units);
        kernel.source += kernels::quantiles_cpu;
        arguments.emplace_back(builder.scratch(quantiles.keys.dtype(), items * lines.length()));
        return in_turn({{builder.kernel(kernel), items, arguments}});
    }
    const Team team = Team::of(quantiles, device);
    builder.note("selects with ", team.lanes, " work-items to a line",
                 team.slots > 0 ? ", in registers" : "");
    kernel.source += gpu_selection_text(team, quantiles.keys);
    kernel.group_size = {team.group};
    return in_turn(
        {{builder.kernel(kernel), ceil_div(lines.count(), team.group / team.lanes), arguments}});
}

} // namespace clweave::arrays::ordering
