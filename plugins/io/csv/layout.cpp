#include "layout.hpp"

#include "head.hpp"

#include <clweave/sdk/suggest.hpp>

#include <numeric>
#include <span>

namespace clweave::io {
namespace {

std::optional<int64_t> as_index(std::string_view text) {
    int64_t index = 0;
    return parse_element(text, Dtype::int64, reinterpret_cast<std::byte*>(&index))
               ? std::optional(index)
               : std::nullopt;
}

std::string name_hint(const CsvSample& sample, const SampleRow* header, const std::string& asked) {
    std::vector<std::string> names;
    for (const SampleRow& row :
         std::span(sample.rows).first(std::min(sample.first_data() + 1, sample.rows.size()))) {
        if (&row == header || sample.is_names(row)) {
            for (const std::string_view cell : row.cells) {
                names.push_back(printable(column_name(cell)));
            }
        }
    }
    return names.empty() ? "; it has no header with a name for each column, so give an index"
                         : suggest(asked, names);
}

/// A name wins over an index.
std::vector<size_t> choose_columns(const CsvSample& sample, const SampleRow* header, size_t width,
                                   const CsvOptions& options, const std::string& file) {
    const auto bad_columns = [&](const auto&... parts) {
        return invalid("'", file, "' ", parts...).at("columns");
    };
    const ColumnNames names(options.columns.empty() ? nullptr : header);
    std::vector<size_t> chosen(options.columns.empty() ? width : 0);
    std::iota(chosen.begin(), chosen.end(), 0);
    for (const std::string& asked : options.columns) {
        const auto found = names.find(asked);
        const auto index = found.empty() ? as_index(asked) : static_cast<int64_t>(found[0]);
        const auto count = static_cast<int64_t>(width);
        if (found.size() > 1) {
            throw bad_columns("has ", found.size(), " columns named '", asked, "'; give an index");
        }
        if (!index) {
            throw bad_columns("has no column named '", asked, "'",
                              name_hint(sample, header, asked));
        }
        if (*index < -count || *index >= count) {
            throw bad_columns("has no column ", asked, " in its rows; use 0 to ", count - 1);
        }
        chosen.push_back(*index < 0 ? *index + count : *index);
    }
    return chosen;
}

std::string_view sample_text(TextLines& text) {
    constexpr size_t least_bytes = 1 << 16;
    constexpr size_t most_bytes = 1 << 22;
    constexpr ptrdiff_t least_lines = 64;
    const auto is_enough = [](std::string_view lines) {
        const auto count =
            std::max(std::ranges::count(lines, '\n'), std::ranges::count(lines, '\r'));
        return lines.size() >= least_bytes &&
               count >= (lines.size() < most_bytes ? least_lines : 2);
    };
    while (!is_enough(text.lines()) && text.extend()) {
    }
    return text.lines();
}

} // namespace

CsvLayout read_csv_layout(TextLines& text, const CsvOptions& options) {
    for (int64_t k = 0; k < options.skip.value_or(0) && !text.lines().empty(); ++k) {
        text.pass(line_length(text.lines()), 1);
    }
    const std::string_view lines = sample_text(text);
    const CsvSample sample = take_sample(lines, text.line(), options);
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
    CsvLayout layout;
    layout.delimiter = sample.delimiter;
    const size_t named =
        table.header != nullptr && !table.header->is_comment && sample.fits(*table.header)
            ? table.header->extent()
            : 0;
    layout.width = std::max(sample.columns.size(), named);
    layout.chosen = choose_columns(sample, table.header, layout.width, options, text.name());
    layout.is_flat = options.columns.empty() ? layout.width == 1 : options.is_one_column;
    layout.has_labels = layout.width > 1 && (sample.columns[0] == CellKind::name ||
                                             sample.first_data() == sample.rows.size());
    layout.warning = table.warning;
    for (const SampleRow& row : std::span(sample.rows).subspan(table.start)) {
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
