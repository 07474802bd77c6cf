// Reading CSV in two passes: one checks every chosen cell and notes where rows start, and the other
// parses the regions that are asked for.
#include "csv_layout.hpp"
#include "formats.hpp"
#include "numbers.hpp"

#include <cstring>
#include <map>
#include <mutex>

namespace clweave::io {
namespace {

struct Mark {
    int64_t row;
    CsvCells::Position position;
};

/// The result of the first pass.
struct Survey {
    int64_t rows = 0;
    std::vector<Mark> marks;
    std::string warning;
};

/// Keeps surveys, since one stage's file is probed several times.
class SurveyCache {
  public:
    std::shared_ptr<const Survey> find(const std::string& key) {
        const std::scoped_lock lock(mutex_);
        const auto found = surveys_.find(key);
        return found == surveys_.end() ? nullptr : found->second;
    }

    void add(const std::string& key, const std::shared_ptr<const Survey>& survey) {
        constexpr size_t most_bytes = 32 << 20;
        constexpr size_t entry_bytes = 256;
        const std::scoped_lock lock(mutex_);
        if (bytes_ > most_bytes) {
            surveys_.clear();
            bytes_ = 0;
        }
        surveys_[key] = survey;
        bytes_ += entry_bytes + key.size() + survey->marks.size() * sizeof(Mark);
    }

  private:
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Survey>> surveys_;
    size_t bytes_ = 0;
};

class CsvReader {
  public:
    explicit CsvReader(const FormatFile& source)
        : file_(File::for_reading(source.path, source.name)), cells_(file_),
          layout_(read_csv_layout(cells_, source.stage)),
          dtype_(source.stage.has("dtype") ? source.stage.dtype("dtype") : Dtype::float64),
          is_chosen_(layout_.width), values_(layout_.width * size_of(dtype_)) {
        for (const size_t column : layout_.chosen) {
            is_chosen_[column] = 1;
        }
        static SurveyCache cache;
        const std::string key = cat(file_.identity(), ' ', source.name, '\n', dtype_, ' ',
                                    cells_.position().offset, ' ', join(layout_.chosen));
        if (survey_ = cache.find(key); !survey_) {
            survey_ = std::make_shared<Survey>(survey());
            cache.add(key, survey_);
        }
        if (!survey_->warning.empty() && !source.stage.has("dtype")) {
            source.stage.warn(survey_->warning);
        }
    }

    [[nodiscard]] Contents contents() const {
        Shape shape{survey_->rows, std::ssize(layout_.chosen)};
        shape.resize(layout_.is_flat ? 1 : 2);
        return {{dtype_, shape}, Access::any, 0};
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (region.count() == 0) {
            return std::nullopt;
        }
        const int64_t first = layout_.is_flat ? 0 : region.start[1];
        const int64_t end = first + (layout_.is_flat ? 1 : region.shape[1]);
        const int64_t bytes = size_of(dtype_);
        go_to(region.start[0]);
        for (int64_t row = 0; row < region.shape[0]; ++row) {
            read_counted_row();
            for (int64_t k = first; k < end; ++k, data += bytes) {
                std::memcpy(data, &values_[layout_.chosen[k] * bytes], bytes);
            }
        }
        return std::nullopt;
    }

  private:
    Survey survey() {
        constexpr int64_t mark_spacing = 1 << 16;
        Survey found;
        for (int64_t next_mark = 0;; ++found.rows) {
            if (const auto position = cells_.position(); position.offset >= next_mark) {
                found.marks.push_back({found.rows, position});
                next_mark = position.offset + mark_spacing;
            }
            if (!read_row(dtype_ == Dtype::float64 ? &found.warning : nullptr)) {
                return found;
            }
        }
    }

    void go_to(int64_t row) {
        const Mark& mark =
            *std::prev(std::ranges::upper_bound(survey_->marks, row, {}, &Mark::row));
        if (next_row_ < mark.row || next_row_ > row) {
            cells_.seek(mark.position);
            next_row_ = mark.row;
        }
        while (next_row_ < row) {
            read_counted_row();
        }
    }

    void read_counted_row() {
        if (!read_row(nullptr)) {
            throw failure("'", file_.name(), "' became shorter while it was being read").at("path");
        }
        ++next_row_;
    }

    /// Parses the next row's chosen cells into `values_`, or returns false after the last row.
    bool read_row(std::string* warning) {
        const int64_t first_line = cells_.position().line;
        if (!cells_.find_row()) {
            return false;
        }
        const int64_t line = cells_.position().line;
        if (layout_.width == 1 && line != first_line) {
            throw cells_.error(first_line, 1, "the cell is empty; write nan for a missing value, ",
                               "or remove the line");
        }
        size_t count = 0;
        for (bool ended = false; !ended; ++count) {
            const CsvCells::Cell cell = cells_.next();
            if (count < layout_.width && is_chosen_[count] != 0) {
                read_cell(cell.text, line, count, warning);
            }
            ended = cell.ends_row;
        }
        if (count != layout_.width) {
            throw cells_.error(
                line, 0, "it has ", count, count == 1 ? " cell" : " cells",
                " where the first line has ", layout_.width,
                "; give every line as many, with no title or notes around the table");
        }
        return true;
    }

    void read_cell(std::string_view text, int64_t line, size_t column, std::string* warning) {
        if (!parse_element(text, dtype_, &values_[column * size_of(dtype_)])) {
            throw cells_.error(line, column + 1, explain_bad_cell(text, dtype_));
        }
        if (warning != nullptr && warning->empty() && is_wide_integer(text)) {
            *warning = cells_
                           .error(line, column + 1, "float64 rounds the integer ", text,
                                  "; set 'dtype' to int64 or uint64 to keep it exact")
                           .what();
        }
    }

    File file_;
    CsvCells cells_;
    CsvLayout layout_;
    Dtype dtype_;
    std::vector<uint8_t> is_chosen_;
    std::vector<std::byte> values_; ///< of one row, by column
    std::shared_ptr<const Survey> survey_;
    int64_t next_row_ = -1; ///< the row at which `cells_` stands, if known
};

} // namespace

const clw_format csv_format = with_csv_writer(
    with_reader<CsvReader>(make_format("csv", "csv txt", "dtype columns header", "header")));

} // namespace clweave::io
