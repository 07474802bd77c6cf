#include "device/build_log.hpp"

#include <iomanip>
#include <map>
#include <sstream>

namespace clweave {
namespace {

struct LineMark {
    std::string file;
    long line = 0;
};

// By the number of the line after each mark.
std::map<long, LineMark> line_marks(const std::string& source) {
    std::map<long, LineMark> marks;
    std::istringstream lines(source);
    long next = 2;
    for (std::string text; std::getline(lines, text); ++next) {
        std::istringstream words(text);
        std::string directive;
        if (LineMark mark;
            words >> directive >> mark.line >> std::quoted(mark.file) && directive == "#line") {
            marks[next] = mark;
        }
    }
    return marks;
}

} // namespace

std::string with_marked_places(const std::string& log, const std::string& source) {
    constexpr std::string_view unnamed = "<kernel>:";
    const auto marks = line_marks(source);
    std::istringstream lines(log);
    std::string result;
    for (std::string text; std::getline(lines, text); result += text + '\n') {
        if (!text.starts_with(unnamed)) {
            continue;
        }
        char* rest = nullptr;
        const long line = std::strtol(text.c_str() + unnamed.size(), &rest, 10);
        if (const auto after = marks.upper_bound(line); after != marks.begin()) {
            const auto& [first, mark] = *std::prev(after);
            text = mark.file + ':' + std::to_string(mark.line + line - first) + rest;
        }
    }
    return result;
}

} // namespace clweave
