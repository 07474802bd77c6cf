#include "layout.hpp"

#include "head.hpp"
#include "labview.hpp"

namespace clweave::io {

std::string_view sample_text(TextLines& text,
                             const std::function<bool(std::string_view)>& will_do) {
    constexpr size_t least_bytes = 1 << 16;
    constexpr size_t most_bytes = 1 << 22;
    constexpr ptrdiff_t least_lines = 64;
    const auto is_enough = [](std::string_view lines) {
        const auto count =
            std::max(std::ranges::count(lines, '\n'), std::ranges::count(lines, '\r'));
        return lines.size() >= least_bytes &&
               count >= (lines.size() < most_bytes ? least_lines : 2);
    };
    try {
        while (!is_enough(text.lines()) && text.extend()) {
        }
    } catch (const TextLines::Pending&) {
        if (will_do && !will_do(text.lines())) {
            throw;
        }
    }
    return text.lines();
}

CsvLayout read_csv_layout(TextLines& text, const CsvOptions& options, bool is_slow) {
    // A few rows that begin with a name may be an instrument's settings.
    const auto has_table = [&](std::string_view lines) {
        const CsvSample sample = take_sample(is_slow ? lines : "", text.line(), options);
        const auto data = std::ranges::count_if(
            sample.rows, [&](const auto& row) { return sample.is_data(row); });
        return data > 0 && sample.is_data(sample.rows.back()) &&
               (data >= 8 || sample.rows.back().kinds[0] != CellKind::name);
    };
    while (text.line() <= options.skip.value_or(0) && !text.lines().empty()) {
        text.pass(line_length(text.lines()), 1);
    }
    CsvLayout layout;
    char delimiter = options.delimiter;
    if (const size_t names = find_labview_names(sample_text(text, has_table));
        names != std::string::npos) {
        text.pass_lines(names);
        layout.is_labview = true;
        delimiter = delimiter != 0 ? delimiter : text.lines()[std::size("X_Value") - 1];
    }
    const std::string_view lines = sample_text(text);
    const CsvSample sample = layout.is_labview
                                 ? cut_sample(lines, text.line(), delimiter, options.style, true)
                                 : take_sample(lines, text.line(), options);
    if (sample.columns.empty() && sample.open_quote != 0) {
        throw unclosed_quote(text.name(), sample.open_quote);
    }
    if (sample.columns.empty()) {
        throw bad_file(text.name(), options.skip
                                        ? "has no table after the lines to skip; lower 'skip'"
                                        : "is empty; check the program that wrote it");
    }
    if (sample.width > CellSplitter::most_cells) {
        throw bad_file(text.name(), "has more than 2^24 columns; save the table as .npy");
    }
    const TableHead table = find_table_head(sample, options, text.name());
    layout.delimiter = sample.delimiter;
    const size_t named =
        table.header != nullptr && !table.header->is_comment && sample.fits(*table.header)
            ? table.header->extent()
            : 0;
    layout.width = std::max(sample.columns.size(), named);
    choose_columns(sample, table, options, text.name(), layout);
    if (table.header != nullptr) {
        layout.above.names.assign(table.header->cells.begin(), table.header->cells.end());
        layout.above.has_settings =
            std::any_of(sample.rows.data(), table.header,
                        [](const SampleRow& row) { return row.weight() > 0; });
    }
    const auto data = std::span(sample.rows).subspan(table.start);
    if (const auto first = std::ranges::find(data, false, &SampleRow::is_comment);
        first != data.end()) {
        layout.above.kinds = first->kinds;
    }
    layout.has_labels = layout.width > 1 && (sample.columns[0] == CellKind::name ||
                                             sample.first_data() == sample.rows.size());
    layout.warnings.push_back(table.warning);
    for (const SampleRow& row : data) {
        for (size_t k = 0; k < row.cells.size() && !row.is_comment; ++k) {
            if (row.kinds[k] == CellKind::number) {
                layout.marks.note(row.cells[k], row.line, k + 1);
            }
        }
    }
    size_t start = table.start;
    while (start > 0 && layout.has_labels && sample.rows[start - 1].is_comment &&
           &sample.rows[start - 1] != table.header) {
        --start;
    }
    if (start > 0) {
        const SampleRow& last = sample.rows[start - 1];
        text.pass(last.end, last.line + last.lines - text.line());
    }
    return layout;
}

} // namespace clweave::io
