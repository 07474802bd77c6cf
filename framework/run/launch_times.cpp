#include "run/launch_times.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// The start and end of each timed launch of all runs in turn, in milliseconds on the host's clock.
std::vector<std::pair<double, double>> launch_times(const std::vector<Launches>& runs, double began,
                                                    double finished) {
    std::vector<std::pair<double, double>> times;
    for (const auto& launches : runs) {
        for (const Launch& launch : launches.timed) {
            times.push_back(event_times(launch.event.get()));
        }
    }
    // The device has its own clock. With many queues, NVIDIA's driver now and then gives a time
    // that is decades off, and the launches then share what the host saw.
    const double shift = finished - times.back().second;
    const double slack = 1 + (finished - began) / 10;
    const bool is_sound = std::ranges::all_of(times, [&](const auto& time) {
        return began - slack <= time.first + shift && time.first <= time.second &&
               time.second + shift <= finished + slack;
    });
    const double share = (finished - began) / static_cast<double>(times.size());
    for (auto& [start, end] : times) {
        start = is_sound ? start + shift : began;
        end = is_sound ? end + shift : began += share;
    }
    return times;
}

GroupTime group_of(const Plan& plan, const Command& command, int64_t passes) {
    GroupTime group{plan.title(command)};
    for (const NodeId id : command.nodes) {
        group.stages.insert(plan.graph.nodes[id].origin->full_number());
    }
    for (const auto* arrays : {&command.reads, &command.writes}) {
        for (const ArrayId array : *arrays) {
            group.bytes += plan.allocated[array].bytes() * passes;
        }
    }
    return group;
}

} // namespace

// A group's time over several passes is that of the last pass, times their count.
Measurements measure_launches(const Plan& plan, const std::vector<Launches>& runs, int64_t passes,
                              double began, const std::string& lane) {
    Measurements measured;
    measured.kernel_launches = runs.back().count;
    if (runs.back().timed.empty()) {
        return measured;
    }
    const auto all_times = launch_times(runs, began, now_ms());
    auto time = all_times.begin();
    std::vector<double> totals;
    std::map<size_t, std::vector<double>> by_command;
    std::map<size_t, int64_t> counts; // in the last pass of all
    for (const Launches& launches : runs) {
        const double run_start = time->first;
        std::map<size_t, double> first_start;
        counts.clear();
        for (size_t k = 0; k < launches.timed.size(); ++k) {
            const auto& [command, kernel, event] = launches.timed[k];
            const auto [start, end] = *time++;
            if (k >= launches.last_step) {
                ++counts[command];
                by_command[command].resize(runs.size());
                by_command[command][totals.size()] =
                    end - first_start.emplace(command, start).first->second;
            }
            if (!lane.empty()) {
                measured.spans.push_back(
                    {cat(plan.title(plan.commands[command]), " [", kernel, ']'), lane + ": kernels",
                     start, end});
            }
        }
        totals.push_back(std::prev(time)->second - run_start);
    }
    measured.device_ms = median(totals);
    for (const auto& [command, times] : by_command) {
        GroupTime group = group_of(plan, plan.commands[command], passes);
        group.launches = counts[command] * passes;
        group.ms = median(times) * static_cast<double>(passes);
        group.ordinal = std::ranges::count(measured.groups, group.stages, &GroupTime::stages);
        measured.groups.push_back(std::move(group));
    }
    return measured;
}

} // namespace clweave
