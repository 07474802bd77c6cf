// Cutting a CSV file into cells, in memory that does not grow with the file or its lines.
#pragma once

#include "file.hpp"

namespace clweave::io {

class CsvCells {
  public:
    struct Position {
        int64_t offset = 0;
        int64_t line = 1;
    };

    struct Cell {
        std::string_view text; ///< without quotes and outer blanks; valid until the next call
        bool is_quoted;
        bool ends_row;
    };

    /// Starts after any byte order mark.
    explicit CsvCells(const File& file);

    [[nodiscard]] const std::string& file_name() const { return file_->name(); }
    [[nodiscard]] Position position() const { return {start_ + static_cast<int64_t>(at_), line_}; }
    void seek(Position position);

    /// Between rows: passes blank lines, and says whether a row follows.
    bool find_row();
    Cell next();

    /// "'file', line 3, column 2: ...". Columns count from 1; 0 names none.
    template <class... Parts>
    [[nodiscard]] Error error(int64_t line, size_t column, const Parts&... parts) const {
        return invalid("'", file_->name(), "', line ", line,
                       column == 0 ? "" : cat(", column ", column), ": ", parts...)
            .at("path");
    }

  private:
    static constexpr int end_of_file = -1;

    /// The character `ahead` places on.
    int peek(size_t ahead) {
        return at_ + ahead < buffer_.size() || refill(ahead)
                   ? static_cast<uint8_t>(buffer_[at_ + ahead])
                   : end_of_file;
    }

    bool refill(size_t ahead);
    size_t skip_blanks(size_t ahead);
    size_t unquote(size_t ahead);
    bool pass_separator(size_t ahead);

    const File* file_;
    std::string buffer_;
    int64_t start_ = 0; ///< the buffer's offset in the file
    size_t at_ = 0;
    int64_t line_ = 1;
    std::string text_; ///< of the last quoted cell
};

} // namespace clweave::io
