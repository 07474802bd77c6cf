// Sizes as users write them.
#pragma once

#include <clweave/sdk/error.hpp>

#include <algorithm>
#include <charconv>
#include <map>

namespace clweave {

/// Reads "2GiB", "500 MB" or a plain count of bytes.
inline int64_t parse_bytes(std::string_view text) {
    static const std::map<std::string_view, double> units{
        {"", 1},         {"B", 1},        {"kB", 1e3},     {"KB", 1e3},    {"MB", 1e6},
        {"GB", 1e9},     {"TB", 1e12},    {"K", 0x1p10},   {"M", 0x1p20},  {"G", 0x1p30},
        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    constexpr std::string_view blanks = " \t\r\n";
    double number = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
    std::string_view word(rest, text.end());
    word.remove_prefix(std::min(word.find_first_not_of(blanks), word.size()));
    const auto unit = units.find(word.substr(0, word.find_last_not_of(blanks) + 1));
    const double bytes = unit == units.end() ? 0 : number * unit->second;
    if (error != std::errc() || !(bytes >= 1 && bytes < 0x1p62)) {
        throw invalid("'", text, "' is not a size; write one like 512MiB or 2GiB");
    }
    return static_cast<int64_t>(bytes);
}

} // namespace clweave
