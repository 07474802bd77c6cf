#include "lines.hpp"

namespace clweave::io {

size_t line_length(std::string_view lines) {
    const auto end = std::ranges::find_if(lines, [](char c) { return c == '\n' || c == '\r'; });
    return end - lines.begin() + (std::string_view(end, lines.end()).starts_with("\r\n") ? 2 : 1);
}

void TextLines::find_encoding() {
    constexpr size_t head_bytes = 64;
    const std::string head = undecoded_.substr(0, head_bytes);
    knows_encoding_ = true;
    if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
        utf16_.emplace("UTF-8", head[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
    }
    position_.offset = utf16_ ? 2 : head.starts_with("\xef\xbb\xbf") ? 3 : 0;
    undecoded_.erase(0, position_.offset);
    decode();
    const auto text = std::string_view(buffer_).substr(0, head_bytes);
    if (text.find('\0') < 2 || std::ranges::count(text, '\0') > 2) {
        throw bad_file(name(),
                       head.starts_with("PK") ? "is a workbook or an archive"
                                              : "is binary, or UTF-16 with no byte order mark",
                       "; save it as CSV in UTF-8");
    }
}

void TextLines::seek(Position position) {
    while (!knows_encoding_) {
        read_block();
    }
    buffer_.clear();
    undecoded_.clear();
    at_ = whole_ = 0;
    position_ = position;
    next_ = position.offset;
    ended_ = false;
}

void TextLines::pass(size_t bytes, int64_t lines) {
    position_.line += lines;
    position_.offset += utf16_ ? 0 : static_cast<int64_t>(bytes);
    // A character of four bytes in UTF-8 has four in UTF-16, and any other has two.
    for (const char c : std::string_view(buffer_).substr(at_, utf16_ ? bytes : 0)) {
        position_.offset += (c & 0xc0) == 0x80 ? 0 : (c & 0xf8) == 0xf0 ? 4 : 2;
    }
    at_ += bytes;
}

void TextLines::pass_lines(size_t bytes) {
    for (size_t length = 0; bytes > 0; bytes -= length) {
        pass(length = line_length(lines()), 1);
    }
}

void TextLines::read_block() {
    std::string& to = utf16_ || !knows_encoding_ ? undecoded_ : buffer_;
    const size_t before = to.size();
    to.resize(before + block_);
    const int64_t got = pipe_ != nullptr ? pipe_->read(&to[before], 1, block_)
                                         : file_.read_some(next_, &to[before], block_);
    to.resize(before + got);
    next_ += got;
    ended_ = pipe_ != nullptr ? pipe_->has_ended() : got < block_;
    if (got == 0 && !ended_) {
        throw Pending();
    }
    // A byte order mark has up to three bytes, and none of them is a line end.
    if (knows_encoding_) {
        decode();
    } else if (ended_ || undecoded_.size() >= 3 || undecoded_.ends_with('\n')) {
        find_encoding();
    }
}

void TextLines::decode() {
    if (!utf16_) {
        buffer_ += std::exchange(undecoded_, "");
        return;
    }
    std::string_view rest = undecoded_;
    if (!utf16_->convert(rest, buffer_) || (ended_ && !rest.empty())) {
        throw bad_file(name(), "is cut off or damaged at byte ", next_ - std::ssize(rest),
                       " of its UTF-16; save it again");
    }
    undecoded_ = std::string(rest);
}

bool TextLines::extend() {
    constexpr size_t longest_line = 512 << 20;
    buffer_.erase(0, at_);
    whole_ -= std::exchange(at_, 0);
    const size_t before = whole_;
    while (whole_ == before && !ended_) {
        const std::string_view partial = std::string_view(buffer_).substr(whole_);
        if (partial.size() > longest_cell &&
            partial.substr(partial.size() - longest_cell).find_last_of(",;\t|: ") == partial.npos) {
            throw bad_line(name(), line(), 0,
                           "a cell is longer than 1 MiB; set 'format' to what the file is");
        }
        if (partial.size() >= longest_line) {
            throw bad_line(name(), line(), 0, "it is longer than 512 MiB; save the table as .npy");
        }
        const size_t seen = std::max<size_t>(buffer_.size(), 1) - 1;
        read_block();
        // A CR at the very end may be the first half of a CRLF.
        const auto text =
            std::string_view(buffer_).substr(0, buffer_.size() - (buffer_.ends_with('\r') ? 1 : 0));
        if (const size_t last = text.substr(seen).find_last_of("\r\n"); last != text.npos) {
            whole_ = seen + last + 1;
        }
    }
    if (ended_ && whole_ < buffer_.size()) {
        buffer_ += buffer_.ends_with('\n') ? "" : "\n";
        whole_ = buffer_.size();
    }
    return whole_ > before;
}

} // namespace clweave::io
