#include "lettering.hpp"

#include "canvas.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace clweave::plot {
namespace {

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// The bytes in the character that `text` starts with, or 0 if it is none.
size_t character_length(std::string_view text) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const size_t length = std::countl_one(lead);
    if (length == 0) {
        return 1;
    }
    if (length < 2 || length > 4 || length > text.size()) {
        return 0;
    }
    uint32_t code = lead & (0x7F >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if (!is_continuation(byte)) {
            return 0;
        }
        code = code << 6 | (byte & 0x3F);
    }
    constexpr std::array<uint32_t, 3> least{0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    const bool reserved = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
    return code < least.at(length - 2) || code > 0x10FFFF || surrogate || reserved ? 0 : length;
}

} // namespace

std::string printable(const std::string& text) {
    std::string result;
    for (std::string_view rest = text; !rest.empty();) {
        const size_t length = character_length(rest);
        if (length == 1 && (rest[0] < ' ' || rest[0] == 0x7F)) {
            result += ' ';
        } else {
            result += length == 0 ? "\uFFFD" : rest.substr(0, length);
        }
        rest.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string fitted(const std::string& text, double size, double room) {
    const std::string whole = printable(text);
    std::string shown = whole;
    for (size_t kept = whole.size(); kept > 0;) {
        const double width = text_width(shown, size);
        if (width <= room) {
            break;
        }
        kept = static_cast<size_t>(static_cast<double>(kept - 1) * std::max(room, 0.0) / width);
        while (is_continuation(whole[kept])) {
            --kept;
        }
        shown = whole.substr(0, kept) + "…";
    }
    return shown;
}

} // namespace clweave::plot
