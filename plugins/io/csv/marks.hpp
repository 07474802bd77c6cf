// Telling a decimal point or comma from a mark between thousands.
#pragma once

#include "cells.hpp"
#include "lines.hpp"

namespace clweave::io {

/// The points and commas seen in numbers so far.
class DecimalMarks {
  public:
    void note(std::string_view number, int64_t line, size_t column) {
        number = unquoted(number);
        const size_t at =
            std::ranges::find_if(number, [](char c) { return c == '.' || c == ','; }) -
            number.begin();
        if (at == number.size()) {
            return;
        }
        Mark& mark = number[at] == '.' ? point_ : comma_;
        if (mark.line == 0) {
            mark = {std::string(number), line, column, false};
        }
        mark.is_sure = mark.is_sure || !could_part_thousands(number, at);
    }

    /// Whether a further point, or comma, would tell nothing new.
    [[nodiscard]] bool is_sure(char mark) const { return (mark == '.' ? point_ : comma_).is_sure; }

    [[nodiscard]] bool has(char mark) const { return (mark == '.' ? point_ : comma_).line != 0; }

    /// Refuses a mixture, and marks that could well be between thousands; `around` has those of the
    /// whole table's first rows. Returns a warning, or nothing.
    [[nodiscard]] std::string judge(const DecimalMarks& around, char delimiter,
                                    const std::string& file) const {
        const auto doubt = [&](const Mark& mark, char c) {
            return bad_line(file, mark.line, mark.column, in_quotes(mark.first),
                            " may be a fraction or thousands; set 'decimal' or 'thousands' to \"",
                            c, '"');
        };
        if (point_.line != 0 && comma_.line != 0) {
            if (!comma_.is_sure || !point_.is_sure) {
                throw comma_.is_sure ? doubt(point_, '.') : doubt(comma_, ',');
            }
            throw bad_line(file, comma_.line, comma_.column, in_quotes(comma_.first),
                           " has a decimal comma, but ", in_quotes(point_.first), " on line ",
                           point_.line,
                           " has a point; write all numbers alike, or choose other 'columns'");
        }
        // Spreadsheets part cells with semicolons where the comma is the decimal mark.
        const bool expects_comma =
            around.comma_.is_sure || (delimiter == ';' && !around.point_.is_sure);
        if (comma_.line != 0 && !comma_.is_sure && !expects_comma) {
            throw doubt(comma_, ',');
        }
        if (point_.line == 0 || point_.is_sure || !expects_comma) {
            return "";
        }
        if (around.comma_.is_sure) {
            throw doubt(point_, '.');
        }
        return cat(doubt(point_, '.').what(), "; it is read as a fraction");
    }

  private:
    struct Mark {
        std::string first; ///< the first number that has it
        int64_t line = 0;
        size_t column = 0;
        bool is_sure = false; ///< some number has it where no mark between thousands could be
    };

    /// 1,234 but not 0,125, 1234,567 or 1,5.
    static bool could_part_thousands(std::string_view number, size_t mark) {
        const size_t first = number.find_first_of("0123456789");
        return first < mark && mark - first <= 3 && number[first] != '0' &&
               number.size() == mark + 4 &&
               number.find_first_not_of("0123456789", mark + 1) == number.npos;
    }

    Mark point_;
    Mark comma_;
};

} // namespace clweave::io
