// The chosen cells of a table, a row at a time.
#pragma once

#include "plain.hpp"

namespace clweave::io {

class CsvRows {
  public:
    /// A judge goes from the first row to the last, and notes what is doubtful.
    enum class Purpose { judge, values };

    CsvRows(TextLines& text, const CsvLayout& layout, const CsvOptions& options, Purpose purpose);
    CsvRows(const CsvRows&) = delete;
    CsvRows& operator=(const CsvRows&) = delete;

    /// Reads from one to `most` rows and returns how many, or 0 after the last. With no `values`,
    /// it only checks them.
    int64_t read_some(int64_t most, std::byte* values);

    /// Whether reading could start again at the text's position.
    [[nodiscard]] bool is_resumable() const { return empty_rows_ == 0; }
    void seek(TextLines::Position position);

    /// After the last row: refuses what only the whole table shows, and gives the warnings.
    [[nodiscard]] std::vector<std::string> judge() const;

  private:
    bool read_long_way();
    bool find_row();
    bool pass_comment(std::string_view lines);
    bool pass_labview_header();
    void split_row();
    bool take_empty_row();
    bool parse_row();
    bool parse_oddly(size_t column, std::byte* value);
    [[nodiscard]] bool fills() const { return options_.missing && options_.missing != "skip"; }
    [[nodiscard]] std::string way_round() const;

    TextLines& text_;
    const CsvLayout& layout_;
    const CsvOptions& options_;
    bool is_judge_;
    DecimalMarks marks_;
    PlainRows plain_rows_;
    CellSplitter splitter_;
    CsvRow row_;
    std::string plain_;
    std::vector<std::byte> values_; ///< of the last row that went the long way
    int64_t count_ = 0;
    int64_t empty_rows_ = 0; ///< that stand for missing values, if a row follows them
    int64_t empty_line_ = 0;

    std::string rounding_warning_;
    std::string empty_warning_;
    int64_t total_line_ = 0; ///< of the first row that is labelled as a total
    int64_t total_row_ = 0;
};

} // namespace clweave::io
