// The option `columns`: names, indices and ranges.
#include "head.hpp"

#include <clweave/sdk/suggest.hpp>

#include <numeric>
#include <set>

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

/// Whether the cell is one of these units, in any case and perhaps with a prefix.
bool is_unit(std::string_view cell, std::initializer_list<std::string_view> units) {
    const std::string word = lower_case(column_name(cell));
    return std::ranges::any_of(units, [&](std::string_view unit) {
        return word.ends_with(unit) && is_among(word.substr(0, word.size() - unit.size()),
                                                {"", "m", "u", "\u00b5", "n", "k", "g"});
    });
}

/// Names of columns differ. Units recur, are in brackets or are known words.
bool is_units(const SampleRow& row) {
    const auto cells = std::span(row.cells).first(row.extent());
    const auto is_channels = [](std::string_view cell) {
        return unquoted(cell).find_first_of("([") == 0 ||
               is_unit(cell, {"v", "volt", "volts", "a", "amp", "ampere", "w", "watt", "db", "dbm",
                              "dbv"});
    };
    return is_unit(cells[0], {"s", "sec", "second", "seconds", "hz", "hertz"}) ||
           (cells.size() > 2 && std::ranges::all_of(cells.subspan(1), is_channels)) ||
           std::set(cells.begin(), cells.end()).size() < cells.size();
}

/// Where channels go by numbers, as in "x-axis,2,3", the row of units below passes for the header.
/// So this looks for a number in the rows that stand directly above the data.
std::optional<int64_t> find_numbered(const CsvSample& sample, const TableHead& head, size_t width,
                                     const std::string& asked, const std::string& file,
                                     std::string& warning) {
    const auto count = static_cast<int64_t>(width);
    const int64_t index = as_index(asked).value_or(count);
    for (size_t k = std::min(head.start, sample.rows.size() - 1); k-- > 0;) {
        const SampleRow& row = sample.rows[k];
        const SampleRow& below = sample.rows[k + 1];
        if (!sample.fits(row) && !row.is_comment) {
            break;
        }
        const bool is_over_units = sample.is_names(below) && is_units(below);
        const auto found = ColumnNames(&row).find(asked);
        if (found.size() == 1 && row.extent() == width &&
            (is_over_units || row.line + row.lines == below.line)) {
            const auto named = static_cast<int64_t>(found[0]);
            if (is_over_units || index == named || index >= count || index < -count) {
                return named;
            }
            warning = at_line(file, row.line, named + 1, "'columns' takes ", asked,
                              " for an index, not for this cell; for the column under it, give ",
                              named - count);
        }
        if (row.has(CellKind::number)) {
            break;
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<ColumnRange> ColumnRange::parse(const std::string& text) {
    std::vector<std::string> parts = split(text, ':');
    if (parts.size() < 2 || parts.size() > 3 ||
        !std::ranges::all_of(
            parts, [](const std::string& part) { return part.empty() || as_index(part); })) {
        return std::nullopt;
    }
    parts.resize(3);
    const ColumnRange range{as_index(parts[0]), as_index(parts[1]), as_index(parts[2]).value_or(1)};
    return range.step > 0 && range.step <= INT32_MAX ? std::optional(range) : std::nullopt;
}

std::optional<int64_t> ColumnRange::count() const {
    const int64_t first = start.value_or(0);
    const int64_t end = stop.value_or(0);
    return (first < 0) == (!stop || end < 0) && first < end && first > -INT32_MAX && end < INT32_MAX
               ? std::optional(ceil_div(end - first, step))
               : std::nullopt;
}

void choose_columns(const CsvSample& sample, const TableHead& head, const CsvOptions& options,
                    const std::string& file, CsvLayout& layout) {
    const auto bad_columns = [&](const auto&... parts) {
        return invalid("'", file, "' ", parts...).at("columns");
    };
    const auto count = static_cast<int64_t>(layout.width);
    const auto inside = [&](int64_t index) {
        return std::clamp<int64_t>(index < 0 ? index + count : index, 0, count);
    };
    if (options.columns.empty()) {
        const bool lacks_times = layout.is_labview && count > 1 &&
                                 sample.columns[0] == CellKind::missing &&
                                 sample.first_data() < sample.rows.size();
        layout.chosen.resize(lacks_times ? count - 1 : count);
        std::iota(layout.chosen.begin(), layout.chosen.end(), lacks_times ? 1 : 0);
        layout.is_flat = layout.chosen.size() == 1;
        return;
    }
    layout.is_flat = options.is_one_column;
    std::string& warning = layout.warnings.emplace_back();
    const ColumnNames names(head.header);
    for (const std::string& asked : options.columns) {
        const auto found = names.find(asked);
        if (found.size() > 1) {
            throw bad_columns("has ", found.size(), " columns named '", asked, "'; give an index");
        }
        if (const auto range = found.empty() ? ColumnRange::parse(asked) : std::nullopt) {
            const int64_t first = inside(range->start.value_or(0));
            const int64_t stop = inside(range->stop.value_or(count));
            if (first >= stop) {
                throw bad_columns("has no columns in the range ", asked, "; its rows have 0 to ",
                                  count - 1);
            }
            for (int64_t index = first; index < stop; index += range->step) {
                layout.chosen.push_back(index);
            }
            layout.is_flat = false;
            continue;
        }
        auto index = found.empty() ? as_index(asked) : static_cast<int64_t>(found[0]);
        if (found.empty() && options.header != false && kind_of(asked) == CellKind::number) {
            const auto numbered = find_numbered(sample, head, layout.width, asked, file, warning);
            index = numbered ? numbered : index;
        }
        if (!index) {
            throw bad_columns("has no column named '", asked, "'",
                              name_hint(sample, head.header, asked));
        }
        if (*index < -count || *index >= count) {
            throw bad_columns("has no column ", asked, " in its rows; use 0 to ", count - 1);
        }
        layout.chosen.push_back(inside(*index));
    }
}

} // namespace clweave::io
