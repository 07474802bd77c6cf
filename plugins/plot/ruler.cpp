#include "ruler.hpp"

#include <cfloat>

namespace clweave::plot {
namespace {

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-14)); }

/// Halves cannot overflow when they are subtracted.
double half_length(const Span& span) { return span.last / 2 - span.first / 2; }

/// Whether ticks could tell the ends apart.
bool is_drawable(const Span& span) {
    return std::abs(half_length(span)) > std::max(1e-305, 1e-14 * std::abs(span.first));
}

double finite(double value) { return std::clamp(value, -DBL_MAX, DBL_MAX); }

double room_around(double value) { return std::abs(value) > 1e-300 ? std::abs(value) / 10 : 1; }

/// 1, 2 or 5 times a power of ten.
double round_step(double rough) {
    const double power = std::pow(10.0, decade_of(rough));
    for (const auto& [below, step] : {std::pair{1.5, 1}, {3.2, 2}, {7.1, 5}}) {
        if (rough < below * power) {
            return step * power;
        }
    }
    return 10 * power;
}

/// With the digits down to `step`, and in the notation that suits `largest`.
std::string tick_text(double value, double step, double largest) {
    if (value == 0) {
        return "0";
    }
    const bool plain = largest >= 1e-3 && largest < 1e7;
    const int digits = (plain ? 0 : decade_of(std::abs(value))) - decade_of(step);
    std::array<char, 64> buffer{};
    std::to_chars(buffer.begin(), buffer.end() - 1, value,
                  plain ? std::chars_format::fixed : std::chars_format::scientific,
                  std::clamp(digits, 0, 20));
    std::string text;
    for (const char letter : std::string_view(buffer.data())) {
        const bool pads_exponent = letter == '0' && (text.ends_with('e') || text.ends_with("e−"));
        if (letter != '+' && !pads_exponent) {
            text += letter == '-' ? "−" : cat(letter);
        }
    }
    return text.ends_with('e') ? text.substr(0, text.size() - 1) : text;
}

struct Mark {
    double value;
    std::string text;
};

std::vector<Mark> even_marks(double low, double high, double wanted, double least_step) {
    const double step = round_step(std::max(half_length({low, high}) / wanted * 2, least_step));
    const double slack = 1e-9;
    std::vector<Mark> marks;
    for (auto k = static_cast<int64_t>(std::ceil(low / step - slack));
         static_cast<double>(k) <= high / step + slack; ++k) {
        const double value = finite(static_cast<double>(k) * step);
        marks.push_back({value, tick_text(value, step, std::max(-low, high))});
    }
    return marks;
}

/// The ends and the marks' values are logarithms.
std::vector<Mark> decade_marks(double low, double high, double wanted) {
    std::vector<Mark> marks;
    if (high - low < 1 && low > -300 && high < 300) {
        marks = even_marks(std::pow(10.0, low), std::pow(10.0, high), wanted, 0);
        for (Mark& mark : marks) {
            mark.value = std::log10(mark.value);
        }
        return marks;
    }
    const auto stride = static_cast<int>(round_step(std::max((high - low) / wanted, 1.0)));
    const bool roomy = 1.5 * (high - low) < wanted;
    const bool plain = low > -4 && high < 6;
    for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
        for (const int lead : {1, 2, 5}) {
            const double level = power + std::log10(lead);
            if (level < low || level > high || power % stride != 0 || (lead > 1 && !roomy)) {
                continue;
            }
            const double unit = std::pow(10.0, power);
            marks.push_back({level, plain ? tick_text(lead * unit, unit, 1)
                                          : cat(lead, power < 0 ? "e−" : "e", std::abs(power))});
        }
    }
    return marks;
}

std::string with_unit(const std::string& name, const std::string& unit) {
    return name.empty() || unit.empty() ? name + unit : cat(name, " (", unit, ')');
}

} // namespace

double Ruler::fraction(double value) const {
    return half_length({span.first, value}) / half_length(span);
}

std::vector<Tick> Ruler::ticks(double wanted) const {
    const double low = std::min(span.first, span.last) / shown_unit;
    const double high = std::max(span.first, span.last) / shown_unit;
    wanted = std::max(wanted, 2.5);
    std::vector<Tick> result;
    for (const Mark& mark : logarithmic ? decade_marks(low, high, wanted)
                                        : even_marks(low, high, wanted, whole ? 1 : 0)) {
        result.push_back({fraction(mark.value * shown_unit), mark.text});
    }
    return result;
}

Ruler position_ruler(const Track& track, Span span, const std::string& name,
                     const std::string& plain) {
    if (!is_drawable(span)) {
        const double room = std::max(std::abs(track.step()), room_around(span.first));
        span = {span.first - room, span.first + room};
    }
    Ruler ruler{{finite(span.first), finite(span.last)}};
    const double largest = std::max(std::abs(span.first), std::abs(span.last));
    std::string unit = track.unit();
    std::string quantity = unit.empty() ? plain : "";
    if (unit == "s" || unit == "Hz") {
        quantity = unit == "s" ? "Time" : "Frequency";
        constexpr std::array prefixes{"n", "µ", "m", "", "k", "M", "G"};
        const int thousands = static_cast<int>(std::floor((decade_of(largest) - 1) / 3.0));
        const int power = unit == "Hz" ? std::clamp(thousands, 0, 3)
                                       : std::clamp(largest < 0.1 ? thousands : 0, -3, 0);
        ruler.shown_unit = std::pow(1000.0, power);
        unit.insert(0, prefixes.at(power + 3));
    } else if (unit == "cycles/sample") {
        quantity = "Frequency";
    }
    ruler.caption = with_unit(name.empty() ? quantity : name, unit);
    const auto is_whole = [](double x) { return x == std::round(x); };
    ruler.whole =
        unit.empty() && is_whole(track.step()) && is_whole(track.position(0)) && track.slots() > 2;
    return ruler;
}

Ruler level_ruler(Extent levels, double margin, const Settings& settings, const std::string& name,
                  bool magnitudes) {
    if (levels.empty()) {
        levels = {0, 1};
    }
    // A limit beyond all the data takes the open end with it.
    double low = settings.min.value_or(std::min(levels.low, settings.max.value_or(HUGE_VAL)));
    double high = settings.max.value_or(std::max(levels.high, low));
    const bool flat = !is_drawable({low, high});
    const bool linear = settings.scale == Scale::linear;
    const double room = !flat ? 2 * margin * half_length({low, high})
                              : std::max(room_around(low), linear ? 0.0 : 1.0);
    low -= settings.min ? 0 : room;
    high += settings.max ? 0 : room;
    Ruler ruler{{finite(low), finite(high)}};
    if (!is_drawable(ruler.span)) { // both limits were given, or one lies at the largest double
        ruler.span = {finite(low - room), finite(high + room)};
    }
    ruler.logarithmic = settings.scale == Scale::log;
    ruler.caption = with_unit(name.empty() && magnitudes ? "Magnitude" : name,
                              settings.scale == Scale::db ? "dB" : "");
    return ruler;
}

} // namespace clweave::plot
