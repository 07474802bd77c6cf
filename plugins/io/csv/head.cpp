#include "head.hpp"

namespace clweave::io {
namespace {

bool is_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

class HeadFinder : public TableHead {
  public:
    HeadFinder(const CsvSample& sample, const CsvOptions& options, const std::string& file)
        : sample_(sample), rows_(sample.rows), options_(options), file_(file), first_(first_row()) {
        if (options.header != false &&
            (find_named_header() || find_plain_header() || find_numbered_header())) {
            pass_units();
        } else {
            pass_preamble();
        }
        if (options.delimiter == 0 && options.style.decimal == 0 && sample.delimiter == ',' &&
            sample.width == 2) {
            require_two_columns();
        }
    }

  private:
    /// The first row of data. Between names and numbers, one such as "ann,n/a" holds no units.
    [[nodiscard]] size_t first_row() const {
        const size_t first = sample_.first_data();
        size_t k = first;
        while (k > 0 && lacks_only_numbers(rows_[k - 1])) {
            --k;
        }
        return k > 0 && sample_.is_names(rows_[k - 1]) && sample_.strays(rows_[k - 1]) > 0 ? k
                                                                                           : first;
    }

    /// Has a date where the table has dates, or the gaps that `missing` expects wherever the table
    /// has numbers. A dash is as likely to stand for no unit.
    [[nodiscard]] bool lacks_only_numbers(const SampleRow& row) const {
        if (row.is_comment || !sample_.fits(row) || sample_.strays(row) > 0) {
            return false;
        }
        bool has_gaps = options_.missing.has_value();
        for (size_t k = 0; k < sample_.columns.size(); ++k) {
            has_gaps = has_gaps && (sample_.columns[k] != CellKind::number ||
                                    (row.kinds[k] == CellKind::missing && row.cells[k] != "-"));
        }
        return has_gaps || row.kinds.count(CellKind::other, sample_.columns, CellKind::other) > 0;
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

    /// "x-axis,2,3" directly above the data, where one of those numbers is asked for. In a column
    /// of numbers only a header has a word, but "name,2020" above "ann,52" may be data.
    bool find_numbered_header() {
        if (first_ != 1 || first_ == rows_.size() || rows_[0].is_comment ||
            !sample_.fits(rows_[0]) || sample_.strays(rows_[0]) == 0 ||
            has_settings_beside(rows_)) {
            return false;
        }
        const ColumnNames names(rows_.data());
        if (std::ranges::all_of(options_.columns,
                                [&](const auto& name) { return names.find(name).empty(); })) {
            return false;
        }
        set_header(0);
        return true;
    }

    void set_header(size_t index) {
        header = &rows_[index];
        start = index + 1;
    }

    /// Below a header, a row with one word in place of a number may be data that went wrong.
    void note_doubt(const SampleRow& row) {
        const bool is_doubtful = header != nullptr && !options_.header && sample_.is_names(row) &&
                                 sample_.strays(row) <= 1;
        warning = is_doubtful ? at_line(file_, row.line, 0,
                                        "it is taken for names or units, not for data; if that is "
                                        "right, set 'header' to true")
                              : "";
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

    /// For a table with no row of names, unless in a comment.
    void pass_preamble() {
        const SampleRow* names = nullptr;
        for (; start < first_; ++start) {
            const SampleRow& row = rows_[start];
            const bool is_words =
                row.has(CellKind::name) || (row.extent() == 1 && row.has(CellKind::other));
            if (!row.is_comment &&
                (!is_words || sample_.fits(row) ||
                 (row.has(CellKind::number) && has_settings_beside(rows_.subspan(start))))) {
                break;
            }
            names = row.is_comment && sample_.is_names(row) ? &row : names;
            if (!row.is_comment && row.has(CellKind::number)) {
                warning = at_line(file_, row.line, 0,
                                  "it is taken for a preamble, not for data; if that is right, "
                                  "set 'skip' to ",
                                  row.line);
            }
        }
        if (start == rows_.size() || options_.header == false) {
            return;
        }
        if (options_.header == true && names != nullptr) {
            header = names;
        } else if (options_.header == true) {
            set_header(start);
        } else if (names == nullptr || sample_.strays(rows_[start]) > 0) {
            require_title_above(rows_[start]);
            require_data(rows_[start]);
        }
    }

    /// Names just above the rows, but not as many as their cells, show that the rows were cut
    /// wrongly.
    void require_title_above(const SampleRow& row) const {
        if (start == 0 || sample_.delimiter == ' ') {
            return;
        }
        const SampleRow& above = rows_[start - 1];
        if (!above.is_comment && above.line + above.lines == row.line && above.extent() > 1 &&
            !above.has(CellKind::number) && !above.has(CellKind::other)) {
            throw mismatch(above);
        }
    }

    /// "name,2020,2021" and "ann,52,48" look alike; a fraction, or a word that recurs, marks data.
    void require_data(const SampleRow& row) const {
        const size_t name = row.kinds.find(CellKind::name);
        const size_t number = row.kinds.find(CellKind::number);
        if (std::max(name, number) == row.kinds.size() ||
            has_settings_beside(rows_.subspan(start))) {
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
            // After `skip`, `header: true` would take the first sample for names.
            const std::string way = way_to_table(rows_.subspan(start), {}, options_);
            throw bad_line(
                file_, row.line, name + 1, in_quotes(row.cells[name]), " is not a number but ",
                in_quotes(row.cells[number]), " is, so the line may be names or data",
                way.find("'skip'") != way.npos ? way + "; if not, say which with 'header'"
                                               : "; set 'header' to true or false" + way);
        }
    }

    /// "1,5" is two cells, unless one name stands above it or it goes on as "1,05" and "1,500e3"
    /// do.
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
                is_doubtful = is_doubtful || row.cells[0] == "-0" ||
                              (part.size() > 1 && part[0] == '0') ||
                              (!is_digits(part) && is_digits(part.substr(0, 3)));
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

} // namespace

TableHead find_table_head(const CsvSample& sample, const CsvOptions& options,
                          const std::string& file) {
    return HeadFinder(sample, options, file);
}

} // namespace clweave::io
