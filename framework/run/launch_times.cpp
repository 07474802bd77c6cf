#include "run/launch_times.hpp"

namespace clweave {

std::vector<std::pair<double, double>> launch_times(const std::vector<std::vector<Launch>>& runs,
                                                    double began, double finished) {
    std::vector<std::pair<double, double>> times;
    for (const auto& launches : runs) {
        for (const Launch& launch : launches) {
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

} // namespace clweave
