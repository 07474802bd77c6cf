#include "table.hpp"

namespace clweave::io {

CsvSurvey survey_csv(TextLines& text, const CsvOptions& options, int64_t spacing) {
    CsvSurvey survey{read_csv_layout(text, options), 0, {}, {}};
    CsvRows rows(text, survey.layout, options, CsvRows::Purpose::survey);
    for (int64_t next_stop = 0;; ++survey.rows) {
        if (text.passed() >= next_stop && rows.is_resumable()) {
            survey.stops.push_back({survey.rows, text.position()});
            next_stop = text.passed() + spacing;
        }
        if (!rows.next()) {
            break;
        }
    }
    survey.warnings = rows.judge();
    return survey;
}

const std::vector<std::byte>& CsvTable::row(int64_t index) {
    if (index < held_ || index - 1 > held_) {
        const auto& stop =
            *std::prev(std::ranges::upper_bound(survey_.stops, index, {}, &CsvSurvey::Stop::row));
        if (held_ > index || held_ < stop.row - 1) {
            rows_.seek(stop.position);
            held_ = stop.row - 1;
        }
    }
    for (; held_ < index; ++held_) {
        if (!rows_.next()) {
            throw failure("'", name_, "' became shorter while it was being read").at("path");
        }
    }
    return rows_.values();
}

} // namespace clweave::io
