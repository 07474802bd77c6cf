#include "layout.hpp"

#include "sample.hpp"

#include <clweave/sdk/suggest.hpp>

#include <map>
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

bool is_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

/// Finds a row's cells by their names: as written, or else in any case.
class ColumnNames {
  public:
    explicit ColumnNames(const SampleRow* row) {
        for (size_t k = 0; row != nullptr && k < row->cells.size(); ++k) {
            names_.push_back(column_name(row->cells[k]));
            by_case_.emplace(folded(names_.back()), k);
        }
    }

    [[nodiscard]] std::vector<size_t> find(const std::string& asked) const {
        std::vector<size_t> exact;
        std::vector<size_t> alike;
        for (auto [at, end] = by_case_.equal_range(folded(asked)); at != end; ++at) {
            (names_[at->second] == asked ? exact : alike).push_back(at->second);
        }
        return exact.empty() ? alike : exact;
    }

  private:
    std::vector<std::string> names_;
    std::multimap<std::wstring, size_t> by_case_;
};

/// Parts the sample into a preamble, a header with perhaps a row of units, and data.
class TableFinder {
  public:
    TableFinder(const CsvSample& sample, const CsvOptions& options, const std::string& file)
        : sample_(sample), rows_(sample.rows), options_(options), file_(file),
          first_(sample.first_data()) {
        if (options.header != false && (find_named_header() || find_plain_header())) {
            pass_units();
        } else {
            pass_preamble();
        }
        if (options.delimiter == 0 && options.style.decimal == 0 && sample.delimiter == ',' &&
            sample.width == 2) {
            require_two_columns();
        }
    }

    /// A name wins over an index.
    [[nodiscard]] std::vector<size_t> choose(size_t width) const {
        const ColumnNames names(header);
        std::vector<size_t> chosen(options_.columns.empty() ? width : 0);
        std::iota(chosen.begin(), chosen.end(), 0);
        for (const std::string& asked : options_.columns) {
            const auto found = names.find(asked);
            const auto index = found.empty() ? as_index(asked) : static_cast<int64_t>(found[0]);
            const auto count = static_cast<int64_t>(width);
            if (found.size() > 1) {
                throw bad_columns("has ", found.size(), " columns named '", asked,
                                  "'; give an index");
            }
            if (!index) {
                throw bad_columns("has no column named '", asked, "'", name_hint(asked));
            }
            if (*index < -count || *index >= count) {
                throw bad_columns("has no column ", asked, " in its rows; use 0 to ", count - 1);
            }
            chosen.push_back(*index < 0 ? *index + count : *index);
        }
        return chosen;
    }

    const SampleRow* header = nullptr;
    size_t start = 0; ///< the first row of data, or a comment before it
    std::string warning;

  private:
    template <class... Parts> [[nodiscard]] Error bad_columns(const Parts&... parts) const {
        return invalid("'", file_, "' ", parts...).at("columns");
    }

    [[nodiscard]] std::string name_hint(const std::string& asked) const {
        std::vector<std::string> names;
        for (const SampleRow& row : rows_.first(std::min(first_ + 1, rows_.size()))) {
            for (size_t k = 0; k < row.cells.size() && (&row == header || sample_.is_names(row));
                 ++k) {
                names.push_back(printable(column_name(row.cells[k])));
            }
        }
        return names.empty() ? "; it has no header with a name for each column, so give an index"
                             : suggest(asked, names);
    }

    /// The row with the most of the asked names; of equals, the nearest above the data.
    bool find_named_header() {
        std::vector<std::string> asked = options_.columns;
        std::erase_if(asked,
                      [](const std::string& name) { return kind_of(name) == CellKind::number; });
        ptrdiff_t most = 0;
        for (size_t k = 0; k < rows_.size() && !asked.empty() && (k <= first_ || most == 0); ++k) {
            const SampleRow& row = rows_[k];
            // Some oscilloscopes put two more names in the header, and their values below it.
            const bool is_wider = sample_.delimiter != ' ' && row.cells.size() > sample_.width &&
                                  !row.has(CellKind::number);
            if (k > first_ && !rows_[k - 1].kinds.empty() &&
                rows_[k - 1].kinds[0] == CellKind::number) {
                break;
            }
            if (k > first_ ? !sample_.is_names(row) : !sample_.fits(row) && !is_wider) {
                continue;
            }
            const ColumnNames names(&row);
            const auto count = std::ranges::count_if(
                asked, [&](const auto& name) { return !names.find(name).empty(); });
            if (count > 0 &&
                (count > most || (count == most && k < first_ && first_ < rows_.size()))) {
                most = count;
                set_header(k);
            }
        }
        return most > 0;
    }

    /// The nearest row of names above the data. Without data it is the first.
    bool find_plain_header() {
        for (size_t k = 0; k < first_ && (header == nullptr || first_ < rows_.size()); ++k) {
            if (!rows_[k].is_comment && sample_.is_names(rows_[k])) {
                note_doubt(rows_[k]);
                set_header(k);
            }
        }
        if (header == nullptr) {
            return false;
        }
        for (const SampleRow& row : rows_.first(start)) {
            if (!row.is_comment && row.has(CellKind::number) && !row.has(CellKind::name) &&
                !row.has(CellKind::other)) {
                throw bad_line(file_, row.line, 0, "it has numbers, but a header follows on line ",
                               header->line, "; set 'skip' to ", header->line - 1,
                               " to read the table there");
            }
        }
        for (size_t k = 0;
             k < sample_.columns.size() && !options_.header && sample_.strays(*header) == 1; ++k) {
            const std::string_view cell = header->cells[k];
            if (sample_.columns[k] == CellKind::number && !is_quoted(cell) &&
                has_number_word(cell)) {
                throw bad_line(file_, header->line, k + 1, in_quotes(cell),
                               " may be a name or a number with a remark; set 'header' to true, or "
                               "correct the cell");
            }
        }
        return true;
    }

    void set_header(size_t index) {
        header = &rows_[index];
        start = index + 1;
    }

    /// Below a header, a row with one word in place of a number may be data that went wrong.
    void note_doubt(const SampleRow& row) {
        if (header != nullptr && sample_.is_names(row) && sample_.strays(row) == 1) {
            warning = bad_line(file_, row.line, 0,
                               "it is taken for names or units, not for data; if that is right, "
                               "set 'skip' to ",
                               row.line - 1, " or remove the line")
                          .what();
        }
    }

    void pass_units() {
        for (; start < first_ && first_ < rows_.size(); ++start) {
            const SampleRow& row = rows_[start];
            const bool is_wider = header->extent() > sample_.width && row.extent() > sample_.width;
            const bool is_words =
                row.has(CellKind::name) && (is_wider || !row.has(CellKind::number));
            if (row.is_comment ? sample_.columns[0] == CellKind::name : !is_words) {
                break;
            }
            if (!row.is_comment) {
                note_doubt(row);
            }
        }
        if (header->extent() > sample_.width && header == &rows_[start - 1] &&
            !header->is_comment) {
            throw mismatch(*header);
        }
    }

    [[nodiscard]] Error mismatch(const SampleRow& row) const {
        return bad_line(file_, row.line, 0, "it has ", row.extent(), " names, but the rows have ",
                        sample_.columns.size(),
                        " cells; give each column a name, or set 'skip' to ", row.line,
                        " if it is a title");
    }

    /// For a table with no row of names.
    void pass_preamble() {
        const SampleRow* last = nullptr;
        for (; start < std::min(first_, rows_.size()); ++start) {
            const SampleRow& row = rows_[start];
            const bool is_words =
                row.has(CellKind::name) || (row.extent() == 1 && row.has(CellKind::other));
            if (!row.is_comment && (!is_words || sample_.fits(row))) {
                break;
            }
            last = row.is_comment ? last : &row;
            header =
                row.is_comment && options_.header == true && sample_.is_names(row) ? &row : header;
            if (!row.is_comment && row.has(CellKind::number)) {
                warning = bad_line(file_, row.line, 0,
                                   "it is taken for a preamble, not for data; if that is right, "
                                   "set 'skip' to ",
                                   row.line)
                              .what();
            }
        }
        if (start == rows_.size() || options_.header == false) {
            return;
        }
        if (options_.header == true) {
            return header == nullptr ? set_header(start) : void();
        }
        if (last != nullptr && last->extent() > 1 && !last->has(CellKind::number) &&
            sample_.delimiter != ' ') {
            throw mismatch(*last);
        }
        require_data(rows_[start]);
    }

    /// "name,2020,2021" and "ann,52,48" look alike; a fraction, or a word that recurs, marks data.
    void require_data(const SampleRow& row) const {
        const size_t name = std::ranges::find(row.kinds, CellKind::name) - row.kinds.begin();
        const size_t number = std::ranges::find(row.kinds, CellKind::number) - row.kinds.begin();
        if (std::max(name, number) == row.kinds.size()) {
            return;
        }
        bool is_data = std::ranges::any_of(rows_.subspan(start + 1), [&](const SampleRow& other) {
            return sample_.is_data(other) && name < other.cells.size() &&
                   other.cells[name] == row.cells[name];
        });
        for (size_t k = 0; k < row.cells.size(); ++k) {
            is_data = is_data || row.kinds[k] == CellKind::other ||
                      (row.kinds[k] == CellKind::number && !is_digits(unquoted(row.cells[k])));
        }
        if (!is_data || sample_.strays(row) > 0) {
            throw bad_line(file_, row.line, name + 1, in_quotes(row.cells[name]),
                           " is not a number but ", in_quotes(row.cells[number]),
                           " is, so the line may be names or data; set 'header' to true or false, "
                           "or 'skip' to ",
                           row.line);
        }
    }

    /// "1,5" is two cells, unless one name stands above it or it goes on as "1,05" does.
    void require_two_columns() const {
        bool is_doubtful =
            start > 0 && !rows_[start - 1].is_comment && rows_[start - 1].cells.size() == 1;
        for (const SampleRow& row : rows_.subspan(start)) {
            if (row.cells.size() == 2 && !row.is_comment) {
                const std::string_view whole =
                    row.cells[0].substr(row.cells[0].starts_with('-') ? 1 : 0);
                const std::string_view part = row.cells[1];
                if (!is_digits(whole) || !is_digits(part.substr(0, part.find_first_of("eE"))) ||
                    part.data() != whole.end() + 1) {
                    return;
                }
                is_doubtful = is_doubtful || (part.size() > 1 && part[0] == '0');
            }
        }
        if (is_doubtful && header == nullptr && start < rows_.size()) {
            throw bad_line(file_, rows_[start].line, 0,
                           "the rows may be two columns, or one with decimal commas; set "
                           "'delimiter' or 'decimal' to \",\"");
        }
    }

    const CsvSample& sample_;
    std::span<const SampleRow> rows_;
    const CsvOptions& options_;
    const std::string& file_;
    size_t first_; ///< the first row that is surely data
};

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
    const TableFinder table(sample, options, text.name());
    CsvLayout layout;
    layout.delimiter = sample.delimiter;
    const size_t named =
        table.header != nullptr && !table.header->is_comment && sample.fits(*table.header)
            ? table.header->extent()
            : 0;
    layout.width = std::max(sample.columns.size(), named);
    layout.chosen = table.choose(layout.width);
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
