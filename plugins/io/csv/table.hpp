// A CSV file, read in two passes: a survey checks every chosen cell and notes where rows start, and
// then any rows can be read.
#pragma once

#include "rows.hpp"

namespace clweave::io {

struct CsvSurvey {
    struct Stop {
        int64_t row;
        TextLines::Position position;
    };

    CsvLayout layout;
    int64_t rows = 0;
    std::vector<Stop> stops;
    std::vector<std::string> warnings;
};

/// Notes a stop about once in `spacing` bytes.
CsvSurvey survey_csv(TextLines& text, const CsvOptions& options, int64_t spacing = 1 << 16);

class CsvTable {
  public:
    /// Borrows all three.
    CsvTable(TextLines& text, const CsvSurvey& survey, const CsvOptions& options)
        : name_(text.name()), survey_(survey),
          rows_(text, survey.layout, options, CsvRows::Purpose::values) {}

    /// The row's chosen values, until the next call.
    const std::vector<std::byte>& row(int64_t index);

  private:
    std::string name_;
    const CsvSurvey& survey_;
    CsvRows rows_;
    int64_t held_ = INT64_MAX; ///< the row whose values `rows_` has
};

} // namespace clweave::io
