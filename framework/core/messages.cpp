#include "core/messages.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

#include <fmt/core.h>

namespace clweave {
namespace {

size_t characters(std::string_view utf8) {
    return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string underlined(const Place& place) {
    constexpr size_t widest = 160;
    size_t column = std::min<size_t>(std::max(place.column, 1) - 1, place.excerpt.size());
    const size_t skipped = column > widest - 40 ? column - widest / 2 : 0;
    std::string line = place.excerpt.substr(skipped, widest);
    column -= skipped;
    std::ranges::replace_if(
        line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    const size_t indent = characters(line.substr(0, column));
    const size_t length = std::max<size_t>(characters(line.substr(column, place.length)), 1);
    return fmt::format("{:5} | {}\n      | {}^{}\n", place.line, line, std::string(indent, ' '),
                       std::string(length - 1, '~'));
}

} // namespace

std::string format_message(const Place& place, std::string_view severity,
                           std::string_view message) {
    std::string where = place.file.empty() ? "clweave" : place.file;
    if (place.line > 0) {
        // A place counts bytes, and an editor characters.
        const size_t bytes = std::max(place.column, 1) - 1;
        const auto before = std::string_view(place.excerpt).substr(0, bytes);
        where += cat(':', place.line, ':', bytes - before.size() + characters(before) + 1);
    }
    return cat(where, ": ", severity, ": ", message, '\n',
               place.excerpt.empty() ? "" : underlined(place), place.notes);
}

void warn(const std::string& message, const Place& place) {
    static std::mutex mutex;
    static std::set<std::string> said;
    const std::string text = format_message(place, "warning", message);
    const std::lock_guard lock(mutex);
    if (said.insert(text).second) {
        std::fputs(text.c_str(), stderr);
    }
}

} // namespace clweave
