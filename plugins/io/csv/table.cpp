#include "table.hpp"

namespace clweave::io {

CsvSurvey survey_csv(TextLines& text, const CsvOptions& options, int64_t spacing) {
    CsvSurvey survey{read_csv_layout(text, options), 0, {}, {}};
    CsvRows rows(text, survey.layout, options, CsvRows::Purpose::judge);
    for (int64_t next_stop = 0, count = 1; count > 0; survey.rows += count) {
        if (text.passed() >= next_stop && rows.is_resumable()) {
            survey.stops.push_back({survey.rows, text.position()});
            next_stop = text.passed() + spacing;
        }
        count = rows.read_some(INT64_MAX, nullptr);
    }
    survey.warnings = rows.judge();
    return survey;
}

void CsvTable::read(int64_t first, int64_t count, std::byte* values) {
    if (first != next_) {
        const auto& stop =
            *std::prev(std::ranges::upper_bound(survey_.stops, first, {}, &CsvSurvey::Stop::row));
        if (next_ > first || next_ < stop.row) {
            rows_.seek(stop.position);
            next_ = stop.row;
        }
        next_ += rows_.read(first - next_, nullptr);
    }
    next_ += rows_.read(count, values);
    if (next_ != first + count) {
        throw failure("'", name_, "' became shorter while it was being read").at("path");
    }
}

} // namespace clweave::io
