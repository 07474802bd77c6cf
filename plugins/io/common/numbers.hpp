// Elements as text, and text as elements, whatever the locale.
#pragma once

#include <clweave/sdk/dtype.hpp>

#include <clocale>
#include <cstddef>
#include <vector>

namespace clweave::io {

/// Calls `visit` with a zero of the C++ type of an integer or real dtype.
template <class Visit> auto with_real_type(Dtype dtype, const Visit& visit) {
    // clang-format off
    switch (dtype) {
    case Dtype::int8: return visit(int8_t{});
    case Dtype::int16: return visit(int16_t{});
    case Dtype::int32: return visit(int32_t{});
    case Dtype::int64: return visit(int64_t{});
    case Dtype::uint8: return visit(uint8_t{});
    case Dtype::uint16: return visit(uint16_t{});
    case Dtype::uint32: return visit(uint32_t{});
    case Dtype::uint64: return visit(uint64_t{});
    case Dtype::float32: return visit(float{});
    default: return visit(double{});
    }
    // clang-format on
}

/// Appends the shortest text that parses to the same bits, a NaN's payload aside.
void append_element(std::string& text, Dtype dtype, const std::byte* element);

/// As `append_element`, but for people: `true` and `false`, and no sign on a NaN.
std::string display(Dtype dtype, const std::byte* element);

/// Fails unless all of `text` is one value in the dtype's range. Only floating types round.
bool parse_element(std::string_view text, Dtype dtype, std::byte* element);

bool parses_as(std::string_view text, Dtype dtype);

/// Whether the text is a 64-bit integer that float64 cannot hold exactly.
bool is_wide_integer(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

inline std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

/// While it lives, the C library takes this thread's text for UTF-8.
class Utf8Locale {
  public:
    Utf8Locale();
    Utf8Locale(const Utf8Locale&) = delete;
    Utf8Locale& operator=(const Utf8Locale&) = delete;
    ~Utf8Locale() { uselocale(before_); }

  private:
    locale_t before_;
};

/// With control characters and bytes that are not UTF-8 escaped, for a message.
std::string printable(std::string_view text);

/// A file's text in quotes, made short and harmless.
std::string in_quotes(std::string_view text);

} // namespace clweave::io
