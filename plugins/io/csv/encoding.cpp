#include "encoding.hpp"

#include "../common/numbers.hpp"

#include <cerrno>
#include <cstdlib>
#include <cwctype>

namespace clweave::io {

Recoder::Recoder(const char* to, const char* from) : state_(nullptr, iconv_close) {
    iconv_t state = iconv_open(to, from);
    if (reinterpret_cast<intptr_t>(state) == -1) {
        throw failure("this system cannot decode ", from, "; save the file as UTF-8");
    }
    state_.reset(state);
}

bool Recoder::convert(std::string_view& bytes, std::string& text) {
    constexpr size_t most_growth = 4;
    size_t left = bytes.size();
    size_t room = most_growth * left;
    text.resize(text.size() + room);
    char* from = const_cast<char*>(bytes.data());
    char* to = text.data() + text.size() - room;
    const bool is_valid =
        left == 0 || iconv(state_.get(), &from, &left, &to, &room) != SIZE_MAX || errno == EINVAL;
    text.resize(text.size() - room);
    bytes.remove_prefix(bytes.size() - left);
    return is_valid;
}

std::string as_utf8(std::string_view bytes) {
    if (!is_ascii(bytes)) {
        for (const char* encoding : {"UTF-8", "WINDOWS-1252"}) {
            std::string text;
            if (std::string_view rest = bytes;
                Recoder("UTF-8", encoding).convert(rest, text) && rest.empty()) {
                return text;
            }
        }
    }
    return std::string(bytes);
}

std::wstring folded(const std::string& text) {
    const Utf8Locale locale;
    std::wstring wide(text.begin(), text.end());
    if (std::mbstowcs(nullptr, text.c_str(), 0) != SIZE_MAX && !is_ascii(text)) {
        wide.resize(std::mbstowcs(wide.data(), text.c_str(), wide.size()));
    }
    std::ranges::transform(wide, wide.begin(), towlower);
    return wide;
}

} // namespace clweave::io
