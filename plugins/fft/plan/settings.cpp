#include "plan/settings.hpp"

namespace fft {
namespace {

// The number after "NAME=", times `unit`. Nullopt where it is absent or not positive.
std::optional<int64_t> stored_number(std::string_view choice, std::string_view name,
                                     int64_t unit = 1) {
    constexpr int64_t largest = 1 << 20;
    const std::string text = cat(',', choice);
    const std::string prefix = cat(',', name, '=');
    int64_t number = 0;
    if (const size_t at = text.find(prefix); at != std::string::npos) {
        std::from_chars(text.data() + at + prefix.size(), text.data() + text.size(), number);
    }
    return number > 0 ? std::optional(std::min(number, largest) * unit) : std::nullopt;
}

} // namespace

// Users' caches hold this text, so a name or a number never changes its meaning.
Settings parse_settings(std::string_view choice) {
    constexpr int64_t kibibyte = 1024;
    Settings settings;
    settings.most_points = stored_number(choice, "points");
    settings.group_size = stored_number(choice, "threads");
    settings.segment_bytes = stored_number(choice, "segment");
    settings.least_passes = stored_number(choice, "passes").value_or(1);
    if (const auto staged = stored_number(choice, "staged")) {
        settings.staging = staged == 2 ? Staging::through_local_memory : Staging::direct;
    }
    if (stored_number(choice, "powers") == 1) {
        settings.twiddles = Twiddles::all_from_table;
    }
    if (const auto together = stored_number(choice, "together"); together == 1) {
        settings.launches = Launches::one_for_each_pass;
    } else if (together == 2) {
        settings.launches = Launches::one_for_both;
    }
    settings.writes_ring_back = stored_number(choice, "discard") == 1;
    settings.ring_lag_bytes = stored_number(choice, "lag", kibibyte);
    settings.ring_slack_bytes = stored_number(choice, "slack", kibibyte);
    return settings;
}

std::string tuning_key(const Transform& transform) {
    constexpr std::array kinds{"complex", "from real", "to real"};
    return cat("fft/1 ", transform.real, ' ', kinds.at(static_cast<size_t>(transform.signal.kind)),
               ' ', transform.signal.lines > 1 ? cat(transform.signal.lines, " lines of ") : "",
               transform.signal.length / transform.signal.lines,
               transform.whole_inner > 1 ? " columns" : " rows");
}

} // namespace fft
