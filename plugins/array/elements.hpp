// Elements in the host's memory.
#pragma once

#include <clweave/sdk/dtype.hpp>

#include <limits>

namespace clweave::arrays {

/// Holds every integer and double exactly, and the square of any of them without overflow.
using Extended = long double;
static_assert(std::numeric_limits<Extended>::digits >= 64 &&
              std::numeric_limits<Extended>::max_exponent >= 4096);

/// Calls `visit` with a zero of the C++ type that holds an element, or one part of a complex one.
template <class Visit> void with_part_type(Dtype dtype, Visit visit) {
    switch (real_of(dtype)) {
    case Dtype::int8:
        return visit(int8_t{});
    case Dtype::int16:
        return visit(int16_t{});
    case Dtype::int32:
        return visit(int32_t{});
    case Dtype::int64:
        return visit(int64_t{});
    case Dtype::uint16:
        return visit(uint16_t{});
    case Dtype::uint32:
        return visit(uint32_t{});
    case Dtype::uint64:
        return visit(uint64_t{});
    case Dtype::float32:
        return visit(float{});
    case Dtype::float64:
        return visit(double{});
    default:
        return visit(uint8_t{});
    }
}

} // namespace clweave::arrays
