#include "csv_cells.hpp"

#include "numbers.hpp"

namespace clweave::io {
namespace {

constexpr bool is_line_end(int c) { return c == '\n' || c == '\r' || c < 0; }

} // namespace

CsvCells::CsvCells(const File& file) : file_(&file) {
    const std::string head = file.peek(0, 64);
    if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") ||
        head.find('\0') != head.npos) {
        throw bad_file(file.name(), "is UTF-16 or binary; save it as CSV in UTF-8");
    }
    start_ = head.starts_with("\xef\xbb\xbf") ? 3 : 0;
}

void CsvCells::seek(Position position) {
    buffer_.clear();
    at_ = 0;
    start_ = position.offset;
    line_ = position.line;
}

bool CsvCells::refill(size_t ahead) {
    constexpr int64_t block = 1 << 16;
    constexpr size_t longest_cell = 1 << 20;
    if (ahead > longest_cell) {
        throw error(line_, 0,
                    "a cell is longer than 1 MiB; look for a quote that is never closed, ",
                    "and separate cells with commas");
    }
    buffer_.erase(0, at_);
    start_ += static_cast<int64_t>(std::exchange(at_, 0));
    buffer_ += file_->peek(start_ + std::ssize(buffer_), block);
    return ahead < buffer_.size();
}

size_t CsvCells::skip_blanks(size_t ahead) {
    while (peek(ahead) == ' ' || peek(ahead) == '\t') {
        ++ahead;
    }
    return ahead;
}

/// Moves past the comma or line end that lies `ahead`, and says whether it ended a row.
bool CsvCells::pass_separator(size_t ahead) {
    const int c = peek(ahead);
    const size_t length = c == end_of_file ? 0 : c == '\r' && peek(ahead + 1) == '\n' ? 2 : 1;
    at_ += ahead + length;
    line_ += c == ',' ? 0 : 1;
    return c != ',';
}

bool CsvCells::find_row() {
    for (;;) {
        const size_t ahead = skip_blanks(0);
        if (const int c = peek(ahead); c == end_of_file || !is_line_end(c)) {
            return c != end_of_file;
        }
        pass_separator(ahead);
    }
}

/// Copies the cell whose opening quote lies `ahead`, and returns where its separator lies.
size_t CsvCells::unquote(size_t ahead) {
    text_.clear();
    for (++ahead; peek(ahead) != '"' || peek(++ahead) == '"'; ++ahead) {
        if (peek(ahead) == end_of_file) {
            throw error(line_, 0, "a quote is never closed; close or remove it");
        }
        text_ += static_cast<char>(peek(ahead));
    }
    line_ += std::ranges::count(text_, '\n');
    ahead = skip_blanks(ahead);
    if (const int c = peek(ahead); c != ',' && !is_line_end(c)) {
        throw error(line_, 0, in_quotes(cat(static_cast<char>(c))),
                    " follows a closing quote; separate cells with commas, not semicolons or tabs");
    }
    return ahead;
}

CsvCells::Cell CsvCells::next() {
    size_t ahead = skip_blanks(0);
    if (peek(ahead) == '"') {
        const bool ends_row = pass_separator(unquote(ahead));
        return {trim(text_), true, ends_row};
    }
    for (int c = peek(ahead); c != ',' && !is_line_end(c);) {
        c = peek(++ahead);
    }
    peek(ahead + 1); // so that looking for the LF of a CRLF cannot move the text
    const std::string_view text(buffer_.data() + at_, ahead);
    return {trim(text), false, pass_separator(ahead)};
}

} // namespace clweave::io
