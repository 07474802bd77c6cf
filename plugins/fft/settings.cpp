#include "settings.hpp"

namespace fft {

Settings parse_settings(std::string_view choice) {
    constexpr int64_t largest = 1 << 20;
    Settings settings;
    const std::string text = cat(',', choice);
    for (const auto& [name, field] : {std::pair{"points", &Settings::points},
                                      {"threads", &Settings::threads},
                                      {"segment", &Settings::segment},
                                      {"passes", &Settings::passes},
                                      {"staged", &Settings::staged},
                                      {"powers", &Settings::powers},
                                      {"together", &Settings::together},
                                      {"discard", &Settings::discard},
                                      {"lag", &Settings::lag},
                                      {"slack", &Settings::slack}}) {
        const auto prefix = cat(',', name, '=');
        if (const size_t at = text.find(prefix); at != std::string::npos) {
            std::from_chars(text.data() + at + prefix.size(), text.data() + text.size(),
                            settings.*field);
            settings.*field = std::clamp<int64_t>(settings.*field, 0, largest);
        }
    }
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
