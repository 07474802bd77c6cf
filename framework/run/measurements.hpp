// What a run measured.
#pragma once

#include "graph/origin.hpp"

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace clweave {

/// A stretch of one lane of the trace, in milliseconds on the host's clock.
struct Span {
    std::string name;
    std::string lane;
    double start = 0;
    double end = 0;
};

struct GroupTime {
    std::string title;
    int64_t launches = 0;
    int64_t bytes = 0; ///< of the arrays that it reads and writes
    double ms = 0;     ///< from its first kernel's start to its last kernel's end
    std::set<StageNumber> stages;
    int64_t ordinal = 0; ///< among a plan's groups with these stages
    bool in_loop = false;
};

struct DeviceShare {
    std::string name;
    int rank = 0;
    int64_t chunks = 0;
};

/// Messages between ranks, with the arrays that they carry.
struct RankTraffic {
    int rank = 0;
    int64_t bytes_sent = 0;
    int64_t bytes_received = 0;
};

/// Counts are those of one run, and device times the medians, however often the kernels repeat.
struct Measurements {
    double wall_ms = 0;
    double device_ms = 0;
    int64_t kernel_launches = 0;
    int64_t programs_built = 0;
    int64_t bytes_to_device = 0;
    int64_t bytes_from_device = 0;
    int64_t peak_device_bytes = 0;
    int64_t chunks = 0; ///< those resumed included
    int64_t chunks_resumed = 0;
    int64_t samples_lost = 0; ///< by the streams' sources
    std::vector<DeviceShare> devices;
    std::vector<RankTraffic> ranks; ///< empty for one process
    std::vector<GroupTime> groups;
    std::vector<Span> spans;

    /// Adds a chunk, or another job. A group of the same stages adds to its
    /// like.
    void add(const Measurements& more);
};

/// The JSON of --report.
std::string report_json(const Measurements& run);

/// The JSON of --trace, in Chrome's trace event format.
std::string trace_json(const Measurements& run);

/// The table of --profile. `bandwidth` is the device's, in bytes a second.
std::string profile_text(const Measurements& run, double bandwidth);

double median(std::vector<double> values);

} // namespace clweave
