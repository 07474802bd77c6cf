// Building text without the locale.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

namespace clweave {

template <class T> void append(std::string& text, const T& part) {
    if constexpr (std::is_same_v<T, char>) {
        text += part;
    } else if constexpr (std::is_same_v<T, bool>) {
        text += part ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<T>) {
        std::array<char, 48> digits{};
        text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), part).ptr);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
        text += std::string_view(part);
    } else {
        text += to_string(part);
    }
}

/// Concatenates text, numbers (shortest round trip) and anything with a `to_string`.
template <class... Parts> std::string cat(const Parts&... parts) {
    std::string text;
    (append(text, parts), ...);
    return text;
}

template <class Range> std::string join(const Range& items, std::string_view separator = ", ") {
    std::string text;
    std::string_view between;
    for (const auto& item : items) {
        text += between;
        append(text, item);
        between = separator;
    }
    return text;
}

/// A C string from across the ABI, where null means empty.
inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

} // namespace clweave
