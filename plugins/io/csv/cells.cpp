#include "cells.hpp"

#include "lines.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace clweave::io {
namespace {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Just after the quote that closes the one at `opening`, or null.
const char* after_quotes(const char* opening, const char* end) {
    for (const char* at = opening + 1; (at = std::find(at, end, '"')) != end; at += 2) {
        if (at[1] != '"') {
            return at + 1;
        }
    }
    return nullptr;
}

/// Turns no-break spaces and the typographic minus and apostrophe into ASCII.
std::string plain_marks(std::string_view cell) {
    std::string text = as_utf8(cell);
    boost::replace_all(text, "\u00a0", " ");
    boost::replace_all(text, "\u202f", " ");
    boost::replace_all(text, "\u2212", "-");
    boost::replace_all(text, "\u2019", "'");
    return std::string(trim(text));
}

/// #N/A in several languages, #DIV/0!, #NAME? and their kin.
bool is_spreadsheet_error(std::string_view text) {
    if (!text.starts_with('#')) {
        return false;
    }
    const size_t end =
        std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1), text.size());
    const std::string_view word = text.substr(1, end - 1);
    return is_among(word, {"N/A", "NV", "N/D", "N/B"}) ||
           (!word.empty() && end < text.size() && (text[end] == '!' || text[end] == '?'));
}

/// Full-width digits, U+FF10 to U+FF19, count too.
bool starts_with_digit(std::string_view text) {
    return is_digit(text.front()) || (text.starts_with("\xef\xbc") && text.size() > 2 &&
                                      static_cast<uint8_t>(text[2] - '\x90') < 10);
}

/// Microsoft's printf wrote 1.#INF, 1.#IND and 1.#QNAN, and padded or rounded them as it did
/// digits. At two or three places, INF and IND both become J or IO, which are taken for infinity.
void respell_windows_special(std::string& text) {
    const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    if (text.size() < sign + 4 || text[sign + 2] != '#' || text[sign] != '1' ||
        (text[sign + 1] != '.' && text[sign + 1] != ',')) {
        return;
    }
    const std::string word = text.substr(sign + 3, text.find_last_not_of("0eE+") - sign - 2);
    if (is_among(word, {"INF", "IO", "J"})) {
        text.replace(sign, text.npos, "inf");
    } else if (is_among(word, {"IND", "QNAN", "QNB", "QO", "R", "SNAN", "SNB", "SO", "T"})) {
        text = "nan";
    }
}

/// Removes the marks from a number's whole part, if they part it into threes.
bool remove_thousands(std::string& text, char mark) {
    const size_t first = text.find(mark);
    const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    if (first == text.npos) {
        return true;
    }
    size_t at = first;
    while (at + 3 < text.size() && text[at] == mark &&
           std::all_of(&text[at + 1], &text[at + 4], is_digit)) {
        at += 4;
    }
    const bool fits = first > sign && first <= sign + 3 && text[sign] != '0' &&
                      std::all_of(&text[sign], &text[first], is_digit) && !is_digit(text[at]) &&
                      text.find(mark, at) == text.npos;
    std::erase(text, mark);
    return fits;
}

} // namespace

size_t CsvRow::extent() const {
    size_t count = cells.size();
    while (count > 0 && unquoted(cells[count - 1]).empty()) {
        --count;
    }
    return count;
}

CellSplitter::CellSplitter(char delimiter) : delimiter_(delimiter) {
    for (const char c : {'\n', '\r', '#', delimiter, delimiter == ' ' ? '\t' : delimiter}) {
        stops_[static_cast<uint8_t>(c)] = true;
    }
}

/// A # between blanks after a number begins a remark; any other is text.
const char* CellSplitter::cell_end(const char* start, const char* at) const {
    for (bool is_first = true;; ++at, is_first = false) {
        while (!stops(*at)) {
            ++at;
        }
        if (*at != '#' || (is_first && at > start && is_blank(at[-1]) && is_blank(at[1]) &&
                           kind_of(trim({start, at})) == CellKind::number)) {
            return at;
        }
    }
}

void CellSplitter::split(std::string_view lines, CsvRow& row) const {
    row.cells.clear();
    row.lines = 1;
    const char* at = after_blanks(lines.data(), delimiter_);
    for (;;) {
        const char* start = at;
        if (*at == '"') {
            const char* closed = after_quotes(at, lines.end());
            if (closed == nullptr) {
                row.bytes = 0;
                return;
            }
            // With more text after it, as in "big" box, the quote was only a character.
            if (const char next = *after_blanks(closed, delimiter_);
                (stops(next) && next != '#') || stops(*closed)) {
                row.lines += std::count(at, closed, '\n');
                at = closed;
            }
        }
        const char* end = at = cell_end(start, at);
        while (end > start && is_blank(end[-1])) {
            --end;
        }
        if (row.cells.size() <= most_cells) {
            row.cells.emplace_back(start, end);
        }
        if (delimiter_ != ' ' && *at != delimiter_) {
            break;
        }
        at = after_blanks(delimiter_ == ' ' ? at : at + 1, delimiter_);
        if (delimiter_ == ' ' && (is_line_end(*at) || (*at == '#' && is_blank(at[1])))) {
            break;
        }
    }
    row.bytes = at - lines.data() + line_length({at, lines.end()});
}

std::string column_name(std::string_view cell) {
    std::string name = as_utf8(unquoted(cell));
    boost::replace_all(name, "\u00a0", " ");
    if (is_quoted(cell)) {
        boost::replace_all(name, "\"\"", "\"");
    }
    // A spreadsheet's apostrophe before what would be a formula.
    const bool is_guarded = name.starts_with('\'') && name.find_first_of("=+-@") == 1;
    return std::string(trim(name).substr(is_guarded ? 1 : 0));
}

size_t comment_mark(std::string_view line) {
    const size_t at = line.find_first_not_of(' ');
    if (line[at] == '/' || line[at] == '`') {
        return line[at + 1] == line[at] ? at + 2 : 0;
    }
    return line[at] == '%' || (line[at] == '#' && !is_spreadsheet_error(line.substr(at))) ? at + 1
                                                                                          : 0;
}

bool respell(std::string_view cell, NumberStyle style, std::string& plain) {
    plain = unquoted(cell);
    if (!is_ascii(plain)) {
        plain = plain_marks(plain);
    }
    if (style.thousands != 0 && !remove_thousands(plain, style.thousands)) {
        return false;
    }
    respell_windows_special(plain);
    bool is_spaced = false;
    for (size_t k = 0; k < plain.size(); ++k) {
        char& c = plain[k];
        if (c == '.' && style.decimal == ',') {
            return false;
        }
        is_spaced = is_spaced || c == ' ';
        if (c == ',' && style.decimal != '.' && is_digit(plain[k + 1])) {
            c = '.';
        } else if ((c == 'D' || c == 'd') && k > 0 && is_digit(plain[k - 1]) &&
                   (plain[k + 1] == '+' || plain[k + 1] == '-')) {
            c = 'e'; // Fortran's exponent
        }
    }
    if (is_spaced && (plain.ends_with('i') || plain.ends_with('j'))) {
        boost::replace_all(plain, " + ", "+");
        boost::replace_all(plain, " - ", "-");
    }
    return true;
}

bool marks_missing(std::string_view cell) {
    const std::string_view text = unquoted(cell);
    return is_among(lower_case(text.substr(0, 5)),
                    {"", "-", "?", "na", "n/a", "<na>", "null", "none"}) ||
           is_spreadsheet_error(text);
}

CellKind kind_of(std::string_view cell, NumberStyle style) {
    std::string plain;
    if (parses_as(cell, Dtype::float64) ||
        (respell(cell, style, plain) &&
         (parses_as(plain, Dtype::complex128) || parses_as(plain, Dtype::boolean)))) {
        return CellKind::number;
    }
    if (marks_missing(cell)) {
        return CellKind::missing;
    }
    for (; !cell.empty() && !starts_with_digit(cell); cell.remove_prefix(1)) {
        if (const int letter = cell.front() | 0x20; letter >= 'a' && letter <= 'z') {
            return CellKind::name;
        }
    }
    return cell.empty() ? CellKind::name : CellKind::other;
}

bool is_total_label(std::string_view cell) {
    constexpr std::array<std::string_view, 8> words{"total", "totals", "total:", "grand total",
                                                    "sum",   "summe",  "mean",   "average"};
    cell = unquoted(cell);
    return !cell.empty() && cell.front() >= 'A' &&
           std::ranges::any_of(words, [&](std::string_view word) {
               return word.size() == cell.size() && word[0] == (cell[0] | 0x20) &&
                      word == lower_case(cell);
           });
}

bool has_number_word(std::string_view cell) {
    return std::ranges::any_of(split(cell, ' '), [](const std::string& word) {
        return kind_of(word) == CellKind::number;
    });
}

} // namespace clweave::io
