// The coefficients of windows, as scipy.signal.get_window defines them.
#pragma once

#include <clweave/sdk/array.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace clweave::arrays {

/// Kaiser's divisor, I0(beta), overflows a double soon after.
inline constexpr double largest_beta = 700;
inline constexpr double default_beta = 8.6;
inline constexpr double default_alpha = 0.5;

std::vector<std::string> window_kinds();

struct WindowShape {
    std::string kind; ///< one of window_kinds()
    int64_t length;
    bool symmetric;
    double beta;                  ///< only kaiser reads it
    double alpha = default_alpha; ///< only tukey reads it

    [[nodiscard]] std::vector<double> coefficients(int64_t first, int64_t count) const;
};

std::vector<std::string> window_scalings();

/// What one of window_scalings() divides a window along `axis` of `x` by.
double window_divisor(const WindowShape& shape, const std::string& scaling, const ArrayType& x,
                      size_t axis);

} // namespace clweave::arrays
