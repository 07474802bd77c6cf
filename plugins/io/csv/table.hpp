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
inline CsvSurvey survey_csv(TextLines& text, const CsvOptions& options, int64_t spacing = 1 << 15) {
    CsvSurvey survey{read_csv_layout(text, options)};
    CsvRows rows(text, survey.layout, options, CsvRows::Purpose::judge);
    for (int64_t next_stop = 0, count = 1; count > 0; survey.rows += count) {
        if (text.position().offset >= next_stop && rows.is_resumable()) {
            survey.stops.push_back({survey.rows, text.position()});
            next_stop = text.position().offset + spacing;
        }
        count = rows.read_some(INT64_MAX, nullptr);
    }
    survey.warnings = rows.judge();
    return survey;
}

class CsvTable {
  public:
    /// Borrows all three.
    CsvTable(TextLines& text, const CsvSurvey& survey, const CsvOptions& options)
        : name_(text.name()), survey_(survey),
          row_bytes_(survey.layout.chosen.size() * size_of(options.dtype)),
          rows_(text, survey.layout, options, CsvRows::Purpose::values) {}

    /// The chosen values of `count` rows, which is at least 1.
    void read(int64_t first, int64_t count, std::byte* values) {
        const auto stop =
            std::ranges::upper_bound(survey_.stops, first, {}, &CsvSurvey::Stop::row) - 1;
        if (next_ > first || next_ < stop->row) {
            rows_.seek(stop->position);
            next_ = stop->row;
        }
        for (int64_t rows = 0; next_ < first + count; next_ += rows) {
            rows = next_ < first ? rows_.read_some(first - next_, nullptr)
                                 : rows_.read_some(first + count - next_,
                                                   values + (next_ - first) * row_bytes_);
            if (rows == 0) {
                throw became_shorter(name_);
            }
        }
    }

  private:
    std::string name_;
    const CsvSurvey& survey_;
    size_t row_bytes_;
    CsvRows rows_;
    int64_t next_ = INT64_MAX; ///< the row that `rows_` comes to next
};

} // namespace clweave::io
