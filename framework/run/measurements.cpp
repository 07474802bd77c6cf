#include "run/measurements.hpp"

#include "core/system.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace clweave {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace

void Measurements::add(const Measurements& more) {
    device_ms += more.device_ms;
    kernel_launches += more.kernel_launches;
    programs_built += more.programs_built;
    bytes_to_device += more.bytes_to_device;
    bytes_from_device += more.bytes_from_device;
    peak_device_bytes = std::max(peak_device_bytes, more.peak_device_bytes);
    chunks += more.chunks;
    chunks_resumed += more.chunks_resumed;
    samples_lost += more.samples_lost;
    // The jobs of --each may run on different devices, if only some need float64.
    size_t next = 0;
    for (const auto& device : more.devices) {
        while (next < devices.size() &&
               (devices[next].name != device.name || devices[next].rank != device.rank)) {
            ++next;
        }
        if (next == devices.size()) {
            devices.push_back({device.name, device.rank});
        }
        devices[next++].chunks += device.chunks;
    }
    for (const GroupTime& group : more.groups) {
        const auto like = std::ranges::find_if(groups, [&](const GroupTime& own) {
            return own.stages == group.stages && own.ordinal == group.ordinal &&
                   own.in_loop == group.in_loop;
        });
        if (like == groups.end()) {
            groups.push_back(group);
            continue;
        }
        like->launches += group.launches;
        like->bytes += group.bytes;
        like->ms += group.ms;
    }
    spans.insert(spans.end(), more.spans.begin(), more.spans.end());
}

std::string report_json(const Measurements& run) {
    Json devices = Json::array();
    for (const auto& [name, rank, chunks] : run.devices) {
        devices.push_back({{"name", name}, {"rank", rank}, {"chunks", chunks}});
    }
    Json ranks = Json::array();
    for (const auto& [rank, sent, received] :
         run.ranks.empty() ? std::vector<RankTraffic>(1) : run.ranks) {
        ranks.push_back({{"rank", rank}, {"bytes_sent", sent}, {"bytes_received", received}});
    }
    Json groups = Json::array();
    for (const GroupTime& group : run.groups) {
        std::set<int> stages; // A stage inside a loop or a definition counts as the outermost one.
        for (const StageNumber& number : group.stages) {
            stages.insert(number[0]);
        }
        groups.push_back({{"stages", stages}, {"launches", group.launches}, {"ms", group.ms}});
    }
    return dump({{"wall_ms", run.wall_ms},
                 {"device_ms", run.device_ms},
                 {"kernel_launches", run.kernel_launches},
                 {"programs_built", run.programs_built},
                 {"bytes_to_device", run.bytes_to_device},
                 {"bytes_from_device", run.bytes_from_device},
                 {"peak_device_bytes", run.peak_device_bytes},
                 {"chunks", run.chunks},
                 {"chunks_resumed", run.chunks_resumed},
                 {"samples_lost", run.samples_lost},
                 {"devices", devices},
                 {"ranks", ranks},
                 {"groups", groups}});
}

std::string trace_json(const Measurements& run) {
    Json events = Json::array();
    std::vector<std::string> lanes;
    const double first =
        run.spans.empty() ? 0 : std::ranges::min(run.spans, {}, &Span::start).start;
    for (const Span& span : run.spans) {
        const auto lane = std::ranges::find(lanes, span.lane) - lanes.begin();
        if (lane == std::ssize(lanes)) {
            lanes.push_back(span.lane);
            events.push_back({{"name", "thread_name"},
                              {"ph", "M"},
                              {"pid", 0},
                              {"tid", lane},
                              {"args", {{"name", span.lane}}}});
        }
        events.push_back({{"name", span.name},
                          {"ph", "X"},
                          {"pid", 0},
                          {"tid", lane},
                          {"ts", 1e3 * (span.start - first)},
                          {"dur", 1e3 * (span.end - span.start)}});
    }
    return dump({{"traceEvents", events}, {"displayTimeUnit", "ms"}});
}

std::string profile_text(const Measurements& run, double bandwidth) {
    std::string text = fmt::format(
        "{}, where a copy moves {:.1f} GB/s\n{:>10} {:>8} {:>10} {:>9} {:>9}  group\n",
        run.devices.at(0).name, bandwidth * 1e-9, "ms", "launches", "data", "GB/s", "bandwidth");
    for (const GroupTime& group : run.groups) {
        const double rate = 1e3 * static_cast<double>(group.bytes) / std::max(group.ms, 1e-6);
        text += fmt::format("{:10.3f} {:8} {:>10} {:9.1f} {:8.0f}%  {}\n", group.ms, group.launches,
                            byte_text(group.bytes), rate * 1e-9, 100 * rate / bandwidth,
                            group.title + (group.in_loop ? ", at each step" : ""));
    }
    return text +
           fmt::format("{:10.3f} ms on the device, {:.1f} ms in all\n", run.device_ms, run.wall_ms);
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

} // namespace clweave
