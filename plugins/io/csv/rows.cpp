#include "rows.hpp"

#include "labview.hpp"

namespace clweave::io {
namespace {

/// Why a cell does not parse, and what to do.
std::string explain_bad_cell(std::string_view cell, const CsvOptions& options) {
    const Dtype dtype = options.dtype;
    const std::string shown = in_quotes(as_utf8(unquoted(cell)));
    if (marks_missing(cell)) {
        return cat(unquoted(cell).empty() ? "the cell is empty" : shown + " is not a number",
                   "; set 'missing' to nan, another number or skip, or choose other 'columns'");
    }
    std::string plain;
    const auto parses = [&](NumberStyle style, Dtype as) {
        return respell(cell, style, plain) && parses_as(plain, as);
    };
    if (parses(options.style, Dtype::float64)) {
        return cat(shown, " does not fit ", dtype, "; set 'dtype' to one that holds it");
    }
    if (parses(options.style, Dtype::boolean) || parses(options.style, Dtype::complex128)) {
        return cat(shown, " does not fit ", dtype, "; set 'dtype' to ",
                   parses_as(plain, Dtype::boolean) ? "bool" : "complex128");
    }
    if (parses({}, Dtype::float64)) {
        return cat(shown, " does not have its marks where 'decimal' and 'thousands' put them; "
                          "correct it or them");
    }
    for (const char mark : {',', '.', ' ', '\''}) {
        if (parses({0, mark}, Dtype::float64)) {
            return cat(shown, " has marks between its thousands; set 'thousands' to \"", mark, '"');
        }
    }
    return cat(shown, " is not a number that ", dtype,
               " holds; correct it, or choose other 'columns'");
}

} // namespace

CsvRows::CsvRows(TextLines& text, const CsvLayout& layout, const CsvOptions& options,
                 Purpose purpose)
    : text_(text), layout_(layout), options_(options), is_judge_(purpose == Purpose::judge),
      plain_rows_(layout, options, is_judge_ ? &marks_ : nullptr), splitter_(layout.delimiter),
      values_(layout.chosen.size() * size_of(options.dtype)) {}

void CsvRows::seek(TextLines::Position position) {
    text_.seek(position);
    empty_rows_ = 0;
}

int64_t CsvRows::read_some(int64_t most, std::byte* values) {
    if (is_judge_ && options_.rows) {
        most = std::min(most, *options_.rows - count_);
    }
    const bool keeps = values != nullptr;
    int64_t rows = most == 0 || empty_rows_ > 0
                       ? 0
                       : plain_rows_.read(text_, most, keeps ? values : values_.data(), keeps);
    if (most > 0 && rows == 0 && read_long_way()) {
        rows = 1;
        if (keeps) {
            std::ranges::copy(values_, values);
        }
    }
    count_ += rows;
    return rows;
}

bool CsvRows::read_long_way() {
    while (find_row()) {
        if (empty_rows_ > 0 && take_empty_row()) {
            return true;
        }
        const bool is_kept = parse_row();
        text_.pass(row_.bytes, row_.lines);
        if (is_kept) {
            return true;
        }
    }
    return false;
}

/// Leaves the next row that has a value in `row_`, and the text at its start.
bool CsvRows::find_row() {
    for (std::string_view lines; !(lines = text_.lines()).empty();) {
        if (pass_comment(lines) || pass_labview_header()) {
            continue;
        }
        split_row();
        if (layout_.is_labview && row_.cells.size() > layout_.width) {
            row_.cells.resize(layout_.width);
        }
        const bool is_bare = row_.cells.size() == 1 && row_.cells[0].empty();
        if (row_.extent() > 0 || (layout_.width == 1 && is_quoted(row_.cells[0]))) {
            return true;
        }
        if (layout_.width == 1 || !is_bare) {
            empty_line_ = empty_rows_++ == 0 ? text_.line() : empty_line_;
        }
        text_.pass(row_.bytes, row_.lines);
    }
    return false;
}

/// In a column of labels, "#1,5" is a row.
bool CsvRows::pass_comment(std::string_view lines) {
    const size_t mark = comment_mark(lines);
    if (mark == 0) {
        return false;
    }
    const size_t bytes = line_length(lines);
    if (layout_.has_labels && lines[mark] != ' ') {
        splitter_.split(lines.substr(0, bytes), row_);
        if (row_.cells.size() >= layout_.width && std::ranges::any_of(row_.cells, [](auto cell) {
                return kind_of(cell) == CellKind::number;
            })) {
            return false;
        }
    }
    text_.pass(bytes, 1);
    return true;
}

void CsvRows::split_row() {
    for (splitter_.split(text_.lines(), row_); row_.bytes == 0;
         splitter_.split(text_.lines(), row_)) {
        const std::string_view lines = text_.lines();
        if (lines.size() - line_length(lines) > TextLines::longest_cell || !text_.extend()) {
            throw unclosed_quote(text_.name(), text_.line());
        }
    }
}

/// A blank line in a single column, or a row of bare delimiters, may be a gap in the samples.
bool CsvRows::take_empty_row() {
    if (fills()) {
        for (size_t at = 0; at < values_.size(); at += size_of(options_.dtype)) {
            parse_element(*options_.missing, options_.dtype, &values_[at]);
        }
        --empty_rows_;
        return true;
    }
    if (!options_.missing && layout_.width == 1) {
        throw bad_line(text_.name(), empty_line_, 1,
                       "the cell is empty; set 'missing' to nan, another number or skip");
    }
    if (!options_.missing && count_ > 0 && empty_warning_.empty()) {
        empty_warning_ = at_line(
            text_.name(), empty_line_, 0,
            "a row of empty cells is passed over; set 'missing' to skip, or to nan to keep it");
    }
    empty_rows_ = 0;
    return false;
}

/// Moves the text, so the cells of `row_` are lost.
std::string CsvRows::way_round() const {
    const CsvSample below =
        cut_sample(sample_text(text_), text_.line(), layout_.delimiter, options_.style);
    RowsAbove above = layout_.above;
    above.count = count_;
    return is_judge_ && !below.rows.empty() ? way_to_table(below.rows, above, options_) : "";
}

/// A further segment must have the names of the first.
bool CsvRows::pass_labview_header() {
    const std::string_view lines = text_.lines();
    if (!layout_.is_labview || !(lines.starts_with("Channels") || lines.starts_with("Notes"))) {
        return false;
    }
    const auto has_names = [](auto more) { return find_labview_names(more) != more.npos; };
    const size_t names =
        find_labview_names(has_names(lines) ? lines : sample_text(text_, has_names));
    if (names == std::string::npos) {
        return false;
    }
    text_.pass_lines(names);
    split_row();
    row_.cells.resize(layout_.above.names.size());
    if (!std::ranges::equal(row_.cells, layout_.above.names)) {
        throw bad_line(text_.name(), text_.line(), 0,
                       "this segment has other channels than the first",
                       is_judge_ ? cat("; for those above it, set 'rows' to ", count_) : "");
    }
    text_.pass(row_.bytes, row_.lines);
    empty_rows_ = 0;
    return true;
}

/// Returns false for a row that `missing` drops.
bool CsvRows::parse_row() {
    const size_t count = row_.cells.size();
    if (count < layout_.width || (count > layout_.width && row_.extent() > layout_.width)) {
        const bool may_be_decimal = layout_.delimiter == ',' && count + layout_.width == 3;
        throw bad_line(text_.name(), text_.line(), 0, "it has ", count,
                       count == 1 ? " cell" : " cells", " where the table has ", layout_.width,
                       "; give every row as many, or set ",
                       may_be_decimal ? "'decimal' to \",\"" : "'delimiter'", way_round());
    }
    const Dtype dtype = options_.dtype;
    const NumberStyle style = options_.style;
    const bool takes_points = style.decimal != ',';
    const bool checks_width = is_judge_ && !options_.is_dtype_given;
    bool is_kept = true;
    std::byte* value = values_.data();
    for (const size_t column : layout_.chosen) {
        const std::string_view cell = row_.cells[column];
        const bool is_plain = takes_points && parse_element(cell, dtype, value);
        is_kept = (is_plain || parse_oddly(column, value)) && is_kept;
        if (is_judge_ && style.decimal == 0 && !(is_plain && marks_.is_sure('.'))) {
            marks_.note(cell, text_.line(), column + 1);
        }
        if (checks_width && rounding_warning_.empty() && is_wide_integer(unquoted(cell))) {
            rounding_warning_ =
                at_line(text_.name(), text_.line(), column + 1, "float64 rounds the integer ",
                        unquoted(cell), "; set 'dtype' to int64 or uint64 to keep it exact");
        }
        value += size_of(dtype);
    }
    if (is_judge_ && is_kept && layout_.chosen.size() != layout_.width && total_line_ == 0 &&
        std::ranges::any_of(row_.cells, is_total_label)) {
        total_line_ = text_.line();
        total_row_ = count_;
    }
    return is_kept;
}

bool CsvRows::parse_oddly(size_t column, std::byte* value) {
    const std::string_view cell = row_.cells[column];
    if (respell(cell, options_.style, plain_) && parse_element(plain_, options_.dtype, value)) {
        return true;
    }
    if (!options_.missing || !marks_missing(cell)) {
        const bool is_words =
            kind_of(cell) == CellKind::name || (count_ == 0 && !marks_missing(cell));
        const std::string cause = explain_bad_cell(cell, options_);
        throw bad_line(text_.name(), text_.line(), column + 1, cause,
                       is_words && kind_of(cell) != CellKind::number ? way_round() : "");
    }
    return fills() && parse_element(*options_.missing, options_.dtype, value);
}

std::vector<std::string> CsvRows::judge() const {
    if (total_line_ != 0 && total_row_ == count_ - 1 && count_ > 1 && !options_.rows) {
        throw bad_line(text_.name(), total_line_, 0,
                       "it looks like a row of totals; set 'rows' to ", count_ - 1,
                       " to leave it out, or to ", count_, " to keep it");
    }
    std::vector<std::string> warnings{rounding_warning_, empty_warning_,
                                      marks_.judge(layout_.marks, layout_.delimiter, text_.name())};
    warnings.insert(warnings.begin(), layout_.warnings.begin(), layout_.warnings.end());
    std::erase(warnings, "");
    return warnings;
}

} // namespace clweave::io
