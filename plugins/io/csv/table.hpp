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

    [[nodiscard]] size_t bytes() const {
        return stops.size() * sizeof(Stop) + layout.chosen.size() * sizeof(size_t);
    }
};

/// Notes a stop at most once in `spacing` bytes.
CsvSurvey survey_csv(TextLines& text, const CsvOptions& options, int64_t spacing = 1 << 15);

class CsvTable {
  public:
    /// Borrows all three.
    CsvTable(TextLines& text, const CsvSurvey& survey, const CsvOptions& options)
        : name_(text.name()), survey_(survey),
          rows_(text, survey.layout, options, CsvRows::Purpose::values) {}

    /// The chosen values of `count` rows, which is at least 1.
    void read(int64_t first, int64_t count, std::byte* values);

  private:
    std::string name_;
    const CsvSurvey& survey_;
    CsvRows rows_;
    int64_t next_ = INT64_MAX; ///< the row that `rows_` comes to next
};

} // namespace clweave::io
