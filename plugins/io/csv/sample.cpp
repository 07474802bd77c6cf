#include "sample.hpp"

#include "labview.hpp"
#include "lines.hpp"

#include <map>
#include <span>

namespace clweave::io {
namespace {

void split_rows(CsvSample& sample, std::string_view text, int64_t line, NumberStyle style) {
    constexpr size_t most_rows = 1000;
    const CellSplitter splitter(sample.delimiter);
    std::vector<SampleRow>& rows = sample.rows;
    for (size_t at = 0; at < text.size() && rows.size() < most_rows;) {
        SampleRow row;
        const std::string_view rest = text.substr(at);
        if (const size_t mark = comment_mark(rest); mark > 0) {
            const size_t bytes = line_length(rest);
            splitter.split(rest.substr(mark, bytes - mark), row);
            row.bytes = bytes;
            row.is_comment = true;
        } else if (splitter.split(rest, row); row.bytes == 0) {
            sample.open_quote = line;
            return;
        }
        row.end = at += row.bytes;
        row.line = std::exchange(line, line + row.lines);
        for (const std::string_view cell : row.cells) {
            row.kinds.push_back(kind_of(cell, style));
        }
        if (row.is_comment || row.extent() > 0) {
            rows.push_back(std::move(row));
        }
    }
}

/// Numbers are names where only their row is in quotes, and in the ",0,1,2" that pandas writes.
void mark_numeric_names(std::vector<SampleRow>& rows) {
    const auto first = std::ranges::find(rows, false, &SampleRow::is_comment);
    if (rows.end() - first < 2) {
        return;
    }
    const auto& cells = first->cells;
    bool counts = cells.size() > 1 && cells[0].empty() && first[1].kinds.size() > 1 &&
                  first[1].kinds[0] != CellKind::missing;
    for (size_t k = 1; k < cells.size() && counts; ++k) {
        counts = cells[k] == cat(k - 1);
    }
    if (counts ||
        (std::ranges::all_of(cells, is_quoted) && cells.size() == first[1].cells.size() &&
         std::ranges::none_of(first[1].cells, is_quoted) &&
         std::ranges::none_of(cells, [](auto cell) { return cell.find(',') != cell.npos; }))) {
        std::ranges::fill(first->kinds, CellKind::name);
    }
}

void find_columns(CsvSample& sample) {
    std::map<size_t, size_t> widths;
    for (const SampleRow& row : sample.rows) {
        if (const size_t weight = row.weight(); weight > 0) {
            widths[row.cells.size()] += weight * row.kinds.count(CellKind::number);
        }
    }
    if (widths.empty()) {
        const auto first = std::ranges::find(sample.rows, false, &SampleRow::is_comment);
        const bool has_rows = first != sample.rows.end();
        sample.width = has_rows ? first->cells.size() : 0;
        sample.columns.assign(has_rows ? first->extent() : 0, CellKind::missing);
        return;
    }
    sample.width =
        std::ranges::max_element(widths, {}, [](const auto& entry) { return entry.second; })->first;
    // The weights of all rows add up to less than 2^16.
    std::vector<std::array<uint16_t, 4>> votes(sample.width);
    for (const SampleRow& row : sample.rows) {
        const size_t weight = row.cells.size() == sample.width ? row.weight() : 0;
        for (size_t k = 0; k < sample.width && weight > 0; ++k) {
            votes[k][static_cast<size_t>(row.kinds[k])] +=
                static_cast<uint16_t>(row.kinds[k] == CellKind::missing ? 0 : weight);
        }
    }
    for (const auto& counts : votes) {
        sample.columns.push_back(
            static_cast<CellKind>(std::ranges::max_element(counts) - counts.begin()));
    }
    size_t used = 0;
    for (const SampleRow& row : sample.rows) {
        used = sample.is_data(row) ? std::max(used, row.extent()) : used;
    }
    sample.columns.resize(used > 0 ? used : sample.width);
}

/// Cutting "1,5 2,5" at its commas leaves "5 2".
bool is_two_numbers(std::string_view cell) {
    const size_t space = cell.find(' ');
    return space != cell.npos && parses_as(cell.substr(0, space), Dtype::float64) &&
           parses_as(trim(cell.substr(space)), Dtype::float64);
}

/// Whether the only column that is asked for has its name alone above the data, as in "level" and
/// "1,5".
bool names_one_column(const CsvSample& sample, const CsvOptions& options) {
    const auto above = std::span(sample.rows).first(sample.first_data());
    return options.columns.size() == 1 &&
           std::ranges::none_of(above, [&](const auto& row) { return sample.is_names(row); }) &&
           std::ranges::any_of(above, [&](const SampleRow& row) {
               return row.cells.size() == 1 && row.has(CellKind::name) &&
                      folded(column_name(row.cells[0])) == folded(options.columns[0]);
           });
}

/// How well the delimiter explains the rows; 0 where it parts nothing.
int merit(const CsvSample& sample) {
    const auto first = sample.rows.begin() + static_cast<ptrdiff_t>(sample.first_data());
    if (sample.width < 2 || first == sample.rows.end()) {
        return sample.width >= 2 && sample.delimiter != ' ' ? 1 : 0;
    }
    const auto data = std::count_if(first, sample.rows.end(),
                                    [&](const auto& row) { return sample.is_data(row); });
    const auto all =
        std::count_if(first, sample.rows.end(), [](const auto& row) { return !row.is_comment; });
    const bool has_names = std::any_of(sample.rows.begin(), first, [&](const SampleRow& row) {
        return sample.is_names(row) && (!row.is_comment || row.line + 1 == first->line);
    });
    const bool has_text = sample.columns.has(CellKind::name) || sample.columns.has(CellKind::other);
    const bool cuts_numbers =
        sample.delimiter == ',' && std::ranges::any_of(first->cells, is_two_numbers);
    return 2 + (2 * data > all ? 2 : 0) + (has_names ? 1 : 0) + (has_text ? 0 : 1) +
           (cuts_numbers ? 0 : 1);
}

} // namespace

CsvSample cut_sample(std::string_view text, int64_t line, char delimiter, NumberStyle style,
                     bool is_labview) {
    CsvSample sample{delimiter};
    split_rows(sample, text, line, style);
    if (!is_labview) {
        mark_numeric_names(sample.rows);
    } else if (!sample.rows.empty()) {
        keep_labview_segment(sample.rows);
    }
    find_columns(sample);
    return sample;
}

CsvSample take_sample(std::string_view text, int64_t line, const CsvOptions& options) {
    const NumberStyle style = options.style;
    if (options.delimiter != 0) {
        return cut_sample(text, line, options.delimiter, style);
    }
    // A mark within numbers can part cells only where the numbers are in quotes.
    const auto is_free = [&](char c) { return c != style.decimal && c != style.thousands; };
    std::optional<CsvSample> best;
    int best_merit = 0;
    for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
        if (text.find(delimiter) != text.npos &&
            (is_free(delimiter) || text.find('"') != text.npos)) {
            CsvSample sample = cut_sample(text, line, delimiter, style);
            if (const int own = merit(sample); own > best_merit) {
                best_merit = own;
                best = std::move(sample);
            }
        }
    }
    if (best && best->delimiter == ',' && best->width == 2 && names_one_column(*best, options)) {
        return cut_sample(text, line, ';', style);
    }
    return best ? std::move(*best) : cut_sample(text, line, is_free(',') ? ',' : ';', style);
}

} // namespace clweave::io
