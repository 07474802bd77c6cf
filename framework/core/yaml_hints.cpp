#include "core/yaml_hints.hpp"

#include <algorithm>

#include <yaml-cpp/exceptions.h>

namespace clweave {
namespace {

size_t closing_quote(const std::string& text, size_t opening) {
    const char quote = text[opening];
    for (size_t at = opening + 1; at < text.size(); ++at) {
        if (quote == '"' ? text[at] == '\\' : text[at] == quote && text[at + 1] == quote) {
            ++at;
        } else if (text[at] == quote) {
            return at;
        }
    }
    return std::string::npos;
}

} // namespace

const char* missing_value_hint(const YamlNode& map) {
    const std::string& key = map.keys.back().text;
    const std::string before = map.items.empty() ? "" : map.items.back().text;
    if (key.find(':') != std::string::npos) {
        return "put a space after the colon";
    }
    if (std::ranges::count(before, '(') > std::ranges::count(before, ')') ||
        (!before.empty() && key.find(' ') != std::string::npos)) {
        return "YAML ends a value at a comma, so quote it, as in expr: \"max(x, 0)\"";
    }
    return "write one after a colon and a space, or remove the key; as text, quote null and ~";
}

std::optional<size_t> unclosed_quote(const std::string& text, size_t from, size_t to) {
    const auto is_one_of = [](char c, std::string_view set) { return set.find(c) != set.npos; };
    bool value_may_start = true;
    for (size_t at = from; at < std::min(to, text.size()); ++at) {
        if (text[at] == '#' && (at == 0 || is_one_of(text[at - 1], " \t\n"))) {
            at = std::min(text.find('\n', at), text.size() - 1);
        } else if (value_may_start && is_one_of(text[at], "\"'")) {
            const size_t end = closing_quote(text, at);
            if (end == std::string::npos) {
                return at;
            }
            const size_t next = text.find_first_not_of(" \t", end + 1);
            if (std::string_view(text).substr(at, end - at).find('\n') != std::string::npos &&
                next != std::string::npos && !is_one_of(text[next], ",]}#\r\n")) {
                return at;
            }
            at = end;
        }
        value_may_start =
            is_one_of(text[at], ":,[{-\n") || (value_may_start && is_one_of(text[at], " \t"));
    }
    return std::nullopt;
}

std::string syntax_hint(const std::string& cause, const std::string& line) {
    if (cause.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
        return "; mark an earlier node with &name, or quote text that begins with *";
    }
    if (cause.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) || cause == YAML::ErrorMsg::INVALID_HEX) {
        return "; in double quotes a backslash begins an escape, so use single quotes";
    }
    if (line.find("${") != std::string::npos) {
        return "; inside braces, quote a value that has ${name}, as in path: \"${name}.npy\"";
    }
    if (line.starts_with("```")) {
        return "; remove the Markdown fence";
    }
    if (line.find('\t') != std::string::npos) {
        return "; YAML is indented with spaces, not tabs";
    }
    return "; check the brackets and the indentation, and quote text that has any of "
           ":,[]{}#&*!|>%\\";
}

} // namespace clweave
