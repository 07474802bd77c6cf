// The short way through rows of plain numbers, which cuts and parses in one sweep.
#pragma once

#include "layout.hpp"

namespace clweave::io {

class PlainRows {
  public:
    /// With `marks`, it notes them there and only checks the numbers, unless `converts`.
    PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks,
              bool converts);

    /// Reads the first of the lines and returns its length, or 0 if it has anything out of the
    /// ordinary. The long way gives the same values for every row that this one takes.
    size_t read(std::string_view lines, int64_t line, std::byte* values) const;

  private:
    struct Decimal;

    const char* pass_text(const char* at) const;
    [[nodiscard]] bool store(const Decimal& number, std::byte* value) const;

    static constexpr int32_t unchosen = -1;

    std::vector<int32_t> slots_; ///< each column's place among the values; empty if it takes no row
    Dtype dtype_;
    char delimiter_;
    char point_; ///< the decimal marks that it takes
    char comma_;
    DecimalMarks* marks_;
    bool converts_;
    bool takes_wide_integers_;
    std::array<bool, 256> stops_{};
};

} // namespace clweave::io
