// Straight-line code for the transform of a few points.
#pragma once

#include <clweave/sdk/dtype.hpp>

namespace fft {

struct Butterfly {
    std::string name;       ///< of a function that transforms an array of `radix` values in place
    std::string definition; ///< guarded against being defined twice
};

/// `complex` is a type with members x and y, of the scalar or vector type `part`.
Butterfly butterfly(int64_t radix, clweave::Dtype real, const std::string& complex,
                    const std::string& part);

} // namespace fft
