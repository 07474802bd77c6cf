#include "numbers.hpp"

#include <cmath>
#include <concepts>
#include <cstring>
#include <cwchar>
#include <cwctype>
#include <limits>

#include <boost/algorithm/string/case_conv.hpp>
#include <fast_float/fast_float.h>

namespace clweave::io {
namespace {

template <class T> struct Complex {
    T real;
    T imag;
};

/// Calls `visit` with a zero of the dtype's C++ type.
template <class Visit> auto with_type(Dtype dtype, const Visit& visit) {
    return dtype == Dtype::boolean ? visit(bool{})
           : !is_complex(dtype)    ? with_real_type(dtype, visit)
           : is_double(dtype)      ? visit(Complex<double>{})
                                   : visit(Complex<float>{});
}

template <class T> void append_value(std::string& text, T value) { append(text, +value); }

template <class T> void append_value(std::string& text, Complex<T> value) {
    append(text, value.real);
    text += std::signbit(value.imag) ? "" : "+";
    append(text, value.imag);
    text += 'j';
}

/// from_chars over the whole text, which may also begin with a plus.
template <class T> std::errc convert(std::string_view text, T& value) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    const auto outcome = [&](auto result) {
        return result.ptr == text.end() ? result.ec : std::errc::invalid_argument;
    };
    if constexpr (std::is_integral_v<T>) {
        return outcome(std::from_chars(text.begin(), text.end(), value));
    } else {
        return outcome(fast_float::from_chars(text.begin(), text.end(), value));
    }
}

template <std::floating_point T> bool parse(std::string_view text, T& value) {
    // Underflow is mere rounding. Newer releases of fast_float report it, but give the zero too.
    return convert(text, value) != std::errc::invalid_argument &&
           !(std::isinf(value) && std::ranges::any_of(text, is_digit));
}

template <std::integral T> bool parse(std::string_view text, T& value) {
    if (convert(text, value) == std::errc{}) {
        return true;
    }
    // numpy.savetxt writes 3 as 3.000000000000000000e+00. A double keeps 15 digits for certain.
    double real = 0;
    if (convert(text, real) != std::errc{} || real != std::trunc(real) || std::abs(real) >= 1e15 ||
        !std::in_range<T>(static_cast<int64_t>(real))) {
        return false;
    }
    value = static_cast<T>(real);
    return true;
}

bool parse(std::string_view text, bool& value) {
    if (uint8_t number = 0; parse(text, number)) {
        value = number == 1;
        return number <= 1;
    }
    const std::string word = lower_case(text);
    value = word == "true";
    return value || word == "false";
}

/// 1, 2j, 1+2j, NumPy's (1+2j) and MATLAB's 1+2i.
template <class T> bool parse(std::string_view text, Complex<T>& value) {
    // To an accountant, (5) is -5.
    if (text.starts_with('(') && (text.ends_with("j)") || text.ends_with("i)"))) {
        text = text.substr(1, text.size() - 2);
    }
    if (!text.ends_with('j') && !text.ends_with('i')) {
        return parse(text, value.real);
    }
    text.remove_suffix(1);
    for (size_t k = 1; k < text.size(); ++k) {
        if ((text[k] == '+' || text[k] == '-') && text[k - 1] != 'e' && text[k - 1] != 'E') {
            // Older releases of numpy.savetxt write 1-2j as 1+-2j.
            const size_t imag = text.substr(k).starts_with("+-") ? k + 1 : k;
            return parse(text.substr(0, k), value.real) && parse(text.substr(imag), value.imag);
        }
    }
    return parse(text, value.imag);
}

} // namespace

void append_element(std::string& text, Dtype dtype, const std::byte* element) {
    with_type(dtype, [&](auto value) {
        std::memcpy(&value, element, sizeof value);
        append_value(text, value);
    });
}

std::string display(Dtype dtype, const std::byte* element) {
    if (dtype == Dtype::boolean) {
        return cat(*element != std::byte{0});
    }
    std::string text;
    append_element(text, dtype, element);
    for (size_t at = 0; (at = text.find("-nan")) != std::string::npos;) {
        text.replace(at, 1, at == 0 ? "" : "+");
    }
    return text;
}

bool parse_element(std::string_view text, Dtype dtype, std::byte* element) {
    return with_type(dtype, [&](auto value) {
        const bool parsed = parse(text, value);
        std::memcpy(element, &value, sizeof value);
        return parsed;
    });
}

bool parses_as(std::string_view text, Dtype dtype) {
    std::array<std::byte, size_of(Dtype::complex128)> ignored{};
    return parse_element(text, dtype, ignored.data());
}

bool is_wide_integer(std::string_view text) {
    constexpr size_t always_exact_digits = 15;
    uint64_t size = 0;
    return text.size() > always_exact_digits &&
           convert(text.substr(text.starts_with('-') ? 1 : 0), size) == std::errc{} && size != 0 &&
           size / (size & (~size + 1)) >> std::numeric_limits<double>::digits != 0;
}

std::string lower_case(std::string_view text) {
    return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (size_t start = 0; start <= text.size() && !text.empty();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        parts.emplace_back(trim(text.substr(start, end - start)));
        start = end + 1;
    }
    return parts;
}

Utf8Locale::Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
}

std::string printable(std::string_view text) {
    constexpr std::string_view hex = "0123456789abcdef";
    const Utf8Locale locale;
    std::string shown;
    while (!text.empty()) {
        wchar_t letter = 0;
        std::mbstate_t state{};
        const size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
        const bool is_plain = length <= text.size() && std::iswcntrl(letter) == 0;
        const auto code = static_cast<uint8_t>(text[0]);
        shown +=
            is_plain ? cat(text.substr(0, length)) : cat("\\x", hex[code / 16], hex[code % 16]);
        text.remove_prefix(is_plain ? length : 1);
    }
    return shown;
}

std::string in_quotes(std::string_view text) {
    constexpr size_t longest = 40;
    return cat("'", printable(text.substr(0, longest)), text.size() > longest ? "...'" : "'");
}

} // namespace clweave::io
