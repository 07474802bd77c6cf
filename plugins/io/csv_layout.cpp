#include "csv_layout.hpp"

#include "numbers.hpp"

#include <clweave/sdk/suggest.hpp>

#include <numeric>

namespace clweave::io {
namespace {

constexpr std::string_view use_commas =
    "save the file with commas between cells, and decimal points";

bool is_number(std::string_view text) {
    return parses_as(text, Dtype::complex128) || parses_as(text, Dtype::boolean);
}

bool marks_missing(std::string_view text) {
    constexpr std::array<std::string_view, 9> marks{"",     "-",    "?",    "na",  "n/a",
                                                    "#n/a", "<na>", "null", "none"};
    return std::ranges::count(marks, lower_case(text)) > 0;
}

/// Full-width digits, U+FF10 to U+FF19, count too.
size_t find_digit(std::string_view text) {
    size_t first = text.find_first_of("0123456789");
    for (char last = '\x90'; last <= '\x99'; ++last) {
        first = std::min(first, text.find(cat("\xef\xbc", last)));
    }
    return first;
}

/// Has a letter before any digit, so it is neither a date nor a number that is spelled oddly.
bool is_name(std::string_view text) {
    const size_t letter = lower_case(text).find_first_of("abcdefghijklmnopqrstuvwxyz");
    const size_t digit = find_digit(text);
    const bool is_error_value = text.starts_with('#') && text.ends_with('!');
    return (digit == text.npos || letter < digit) && !is_number(text) && !marks_missing(text) &&
           !is_error_value;
}

/// The separator, if the cell seems to be several cells of another dialect.
std::string_view other_separator(std::string_view text) {
    if (const size_t at = text.find_first_of(";\t|"); at != text.npos) {
        return text[at] == ';' ? "semicolons" : text[at] == '|' ? "bars" : "tabs";
    }
    const size_t space = text.find(' ');
    const bool splits = space != text.npos && is_number(text.substr(0, space)) &&
                        is_number(text.substr(text.rfind(' ') + 1));
    return splits ? "spaces" : "";
}

/// "1,5;2,5" has cells that parse, so those that are not chosen count here too.
std::vector<std::string> read_row(CsvCells& cells, bool is_data) {
    constexpr size_t most_columns = 1 << 24;
    const int64_t line = cells.position().line;
    std::vector<std::string> row;
    for (bool ended = false; !ended;) {
        const CsvCells::Cell cell = cells.next();
        const auto separator = is_data && !cell.is_quoted ? other_separator(cell.text) : "";
        if (!separator.empty()) {
            throw cells.error(line, row.size() + 1, in_quotes(cell.text),
                              " seems to be separated by ", separator, "; ", use_commas,
                              ", or quote the cell");
        }
        if (row.size() == most_columns) {
            throw cells.error(line, 0, "there are more than 2^24 columns; save the table as .npy");
        }
        row.emplace_back(cell.text);
        ended = cell.ends_row;
    }
    return row;
}

std::vector<std::string> asked_columns(const Stage& stage) {
    const Value& columns = stage.value("columns");
    std::vector<std::string> asked;
    for (const Value& item : columns.is_list() ? columns.items : std::vector<Value>(1, columns)) {
        asked.push_back(to_string(item));
    }
    if (asked.empty()) {
        throw invalid("'columns' is empty; name a column, or remove it to read all").at("columns");
    }
    return asked;
}

bool is_header(const std::vector<std::string>& row, const Stage& stage, const CsvCells& cells,
               int64_t line) {
    if (stage.has("header")) {
        return stage.flag("header");
    }
    if (stage.has("columns") && std::ranges::any_of(asked_columns(stage), [&](const auto& asked) {
            return !is_number(asked) && std::ranges::count(row, asked) > 0;
        })) {
        return true;
    }
    const auto name = std::ranges::find_if(row, is_name);
    const auto number = std::ranges::find_if(row, is_number);
    if (name != row.end() && number != row.end()) {
        throw cells.error(line, name - row.begin() + 1, in_quotes(*name), " is not a number but ",
                          in_quotes(*number), " is, so the line may be names or data; ",
                          "set 'header' to true or false");
    }
    if (name != row.end() && row.size() == 1 && std::ranges::any_of(split(*name, ' '), is_number)) {
        throw cells.error(line, 1, in_quotes(*name), " may be a name or a number with a remark; ",
                          "set 'header' to true, or correct the cell");
    }
    return name != row.end();
}

/// A name wins over an index.
size_t find_column(const std::string& asked, const std::vector<std::string>& names, int64_t width,
                   const std::string& file) {
    const auto found = std::ranges::count(names, asked);
    if (found == 1) {
        return std::ranges::find(names, asked) - names.begin();
    }
    if (found > 1) {
        throw invalid("'", file, "' has ", found, " columns named '", asked, "'; give an index")
            .at("columns");
    }
    int64_t index = 0;
    if (!parse_element(asked, Dtype::int64, reinterpret_cast<std::byte*>(&index))) {
        throw invalid("'", file, "' has no column named '", asked, "'",
                      names.empty() ? "; it has no header, so give an index"
                                    : suggest(asked, names))
            .at("columns");
    }
    if (index < -width || index >= width) {
        throw invalid("'", file, "' has no column ", index, "; use 0 to ", width - 1).at("columns");
    }
    return index < 0 ? index + width : index;
}

} // namespace

CsvLayout read_csv_layout(CsvCells& cells, const Stage& stage) {
    CsvCells::Position data = cells.position();
    if (!cells.find_row()) {
        throw bad_file(cells.file_name(), "is empty; check the program that wrote it");
    }
    const int64_t line = cells.position().line;
    std::vector<std::string> names = read_row(cells, false);
    CsvLayout layout{names.size(), {}, names.size() == 1};
    if (is_header(names, stage, cells, line)) {
        data = cells.position();
    } else {
        names.clear();
    }
    if (cells.seek(data); cells.find_row()) {
        read_row(cells, true);
    }
    cells.seek(data);
    if (!stage.has("columns")) {
        layout.chosen.resize(layout.width);
        std::iota(layout.chosen.begin(), layout.chosen.end(), 0);
        return layout;
    }
    for (const std::string& asked : asked_columns(stage)) {
        layout.chosen.push_back(
            find_column(asked, names, static_cast<int64_t>(layout.width), cells.file_name()));
    }
    layout.is_flat = !stage.value("columns").is_list();
    return layout;
}

std::string explain_bad_cell(std::string_view text, Dtype dtype) {
    if (marks_missing(text)) {
        return cat(text.empty() ? "the cell is empty" : in_quotes(text) + " is not a number",
                   "; write nan for a missing value, or choose other 'columns'");
    }
    if (parses_as(text, Dtype::float64)) {
        return cat(in_quotes(text), " does not fit ", dtype, "; set 'dtype' to one that holds it");
    }
    if (is_number(text)) {
        return cat(in_quotes(text), " does not fit ", dtype, "; set 'dtype' to ",
                   parses_as(text, Dtype::boolean) ? "bool" : "complex128");
    }
    if (!is_name(text) && (text.find(',') != text.npos || !other_separator(text).empty())) {
        return cat(in_quotes(text), " is not a number; ", use_commas);
    }
    return cat(in_quotes(text), " is not a number that ", dtype,
               " holds; correct it, or choose other 'columns'");
}

} // namespace clweave::io
