// The coefficients of windows, as scipy.signal.get_window defines them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clweave::arrays {

/// Kaiser's divisor, I0(beta), overflows a double soon after.
inline constexpr double largest_beta = 700;

std::vector<std::string> window_kinds();

/// `kind` is one of window_kinds(); only kaiser reads `beta`.
std::vector<double> window_coefficients(const std::string& kind, int64_t length, bool symmetric,
                                        double beta);

} // namespace clweave::arrays
