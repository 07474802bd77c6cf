// What a netCDF variable's attributes say of its stored values, as netCDF4-python takes them.
#pragma once

#include "library.hpp"

#include <clweave/sdk/format.hpp>

#include <cmath>

namespace clweave::io {

class NetcdfMeaning {
  public:
    NetcdfMeaning(const FormatFile& source, const NetcdfVariable& variable);

    /// With `_Unsigned` obeyed.
    [[nodiscard]] Dtype stored() const { return stored_; }
    /// Holds the scaled values, and NaN.
    [[nodiscard]] Dtype real() const { return real_; }
    /// Whether an attribute scales the values or marks gaps. The default fill needs none.
    [[nodiscard]] bool is_declared() const { return is_declared_; }

    [[nodiscard]] bool has_gap(const std::byte* stored, int64_t count) const;

    /// Turns stored values into a real dtype, and says whether every integer stayed exact.
    bool decode(const std::byte* stored, int64_t count, Dtype dtype, std::byte* values) const;

  private:
    template <class From, class To> bool decode_as(const From* from, int64_t count, To* to) const;
    template <class T> class Gaps;

    Dtype stored_;
    Dtype real_;
    bool is_declared_ = false;
    // A long double holds any stored value.
    std::vector<long double> gaps_;
    long double least_ = -HUGE_VALL;
    long double most_ = HUGE_VALL;
    double scale_ = 1;
    double offset_ = 0;
};

} // namespace clweave::io
