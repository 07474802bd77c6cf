// Telling a decimal point or comma from a mark between thousands.
#pragma once

#include <cstdint>
#include <string>

namespace clweave::io {

/// The points and commas seen in numbers so far.
class DecimalMarks {
  public:
    void note(std::string_view number, int64_t line, size_t column);

    /// Whether a further point, or comma, would tell nothing new.
    [[nodiscard]] bool is_sure(char mark) const { return (mark == '.' ? point_ : comma_).is_sure; }

    [[nodiscard]] bool has_point() const { return point_.line != 0; }
    [[nodiscard]] bool has_comma() const { return comma_.line != 0; }

    /// Refuses a mixture, and marks that could well be between thousands; `around` has those of the
    /// whole table's first rows. Returns a warning, or nothing.
    [[nodiscard]] std::string judge(const DecimalMarks& around, char delimiter,
                                    const std::string& file) const;

  private:
    struct Mark {
        std::string first; ///< the first number that has it
        int64_t line = 0;
        size_t column = 0;
        bool is_sure = false; ///< some number has it where no mark between thousands could be
    };

    Mark point_;
    Mark comma_;
};

} // namespace clweave::io
