// Cutting a row into cells, and telling what a cell is.
#pragma once

#include "../common/numbers.hpp"

namespace clweave::io {

struct CsvRow {
    std::vector<std::string_view> cells; ///< with their quotes, without outer blanks
    size_t bytes = 0; ///< of the row and its line end; 0 if a quote is still open
    int64_t lines = 0;

    /// The cells up to the last that is not empty.
    [[nodiscard]] size_t extent() const;
};

inline const char* after_blanks(const char* at, char delimiter) {
    while (*at <= ' ' && (*at == ' ' || (*at == '\t' && delimiter != '\t'))) {
        ++at;
    }
    return at;
}

class CellSplitter {
  public:
    static constexpr size_t most_cells = 1 << 24;

    /// A space stands for any run of spaces and tabs.
    explicit CellSplitter(char delimiter);

    /// Takes the first row of whole lines. It keeps no more than one cell above `most_cells`.
    void split(std::string_view lines, CsvRow& row) const;

  private:
    [[nodiscard]] const char* cell_end(const char* start, const char* at) const;
    [[nodiscard]] bool stops(char c) const { return stops_[static_cast<uint8_t>(c)]; }

    char delimiter_;
    std::array<bool, 256> stops_{};
};

inline bool is_quoted(std::string_view cell) {
    return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

inline std::string_view unquoted(std::string_view cell) {
    return is_quoted(cell) ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// A header's cell as plain UTF-8.
std::string column_name(std::string_view cell);

/// The length of the #, %, // or Markdown fence that makes a line a comment, with any blanks before
/// it; else 0.
size_t comment_mark(std::string_view line);

/// How a file writes its numbers. 0 is no mark for thousands, and either for decimals.
struct NumberStyle {
    char decimal = 0;
    char thousands = 0;
};

/// Rewrites a cell as `parse_element` takes it, or fails where its marks do not fit the style.
bool respell(std::string_view cell, NumberStyle style, std::string& plain);

enum class CellKind : uint8_t {
    missing, ///< empty, or a mark such as NA
    number,
    name, ///< has a letter before any digit
    other ///< a date, or a number that is spelled oddly
};

bool marks_missing(std::string_view cell);
CellKind kind_of(std::string_view cell, NumberStyle style = {});

bool is_total_label(std::string_view cell);

/// "about 1.5", or "Channel 1".
bool has_number_word(std::string_view cell);

} // namespace clweave::io
