#include "core/template.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave {
namespace {

// The name of the hole that opens at `at`, or "" for C's own braces, as in {{1, 2}, {3, 4}}.
std::string_view hole_name(std::string_view text, size_t at) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    static const std::string word_characters = cat(letters, "0123456789");
    const size_t end = text.find_first_not_of(word_characters, at + 2);
    if (end == std::string_view::npos || text.substr(end, 2) != "}}" ||
        letters.find(text[at + 2]) == std::string_view::npos) {
        return {};
    }
    return text.substr(at + 2, end - at - 2);
}

Error unfilled(std::string_view text, size_t at, const std::vector<Hole>& holes) {
    std::vector<std::string> names;
    for (const Hole& hole : holes) {
        names.push_back(hole.name);
    }
    const auto name = hole_name(text, at);
    return failure("line ", std::ranges::count(text.substr(0, at), '\n') + 1,
                   " of a kernel template has the unfilled hole {{", name, "}}",
                   suggest(name, names));
}

} // namespace

std::string fill_template(std::string_view text, const std::vector<Hole>& holes) {
    std::string result;
    std::vector<bool> used(holes.size());
    size_t copied = 0;
    for (size_t at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 1)) {
        const auto name = hole_name(text, at);
        if (name.empty()) {
            continue;
        }
        const auto hole = std::ranges::find(holes, name, &Hole::name);
        if (hole == holes.end()) {
            throw unfilled(text, at, holes);
        }
        used[hole - holes.begin()] = true;
        result.append(text.substr(copied, at - copied)).append(hole->code);
        copied = at + name.size() + 4;
    }
    for (size_t k = 0; k < holes.size(); ++k) {
        if (!used[k]) {
            throw failure("a kernel template has no hole {{", holes[k].name,
                          "}}, or was given its value twice");
        }
    }
    return result.append(text.substr(copied));
}

} // namespace clweave
