// Text in other encodings, through iconv.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include <iconv.h>

namespace clweave::io {

inline bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
}

class Recoder {
  public:
    Recoder(const char* to, const char* from);

    /// Moves what it can from `bytes` to `text`. It may leave the start of a character; at one that
    /// is wrong, it fails.
    bool convert(std::string_view& bytes, std::string& text);

  private:
    std::unique_ptr<void, int (*)(iconv_t)> state_;
};

/// Text that is not UTF-8 is taken for Windows-1252.
std::string as_utf8(std::string_view bytes);

/// The same for UTF-8 texts that differ only in case.
std::wstring folded(const std::string& text);

} // namespace clweave::io
