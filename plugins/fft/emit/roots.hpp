// Roots of unity and Bluestein's chirp, in extended precision on the host.
#pragma once

#include <clweave/sdk/code.hpp>

#include <complex>

namespace fft {

using Exact = std::complex<long double>;

/// exp(-2 pi i m / n), exactly so at the quarter turns.
Exact root(int64_t m, int64_t n);

/// exp(-pi i k^2 / n) for k from 0 to n - 1.
std::vector<Exact> chirp(int64_t n);

/// The conjugate chirp is wrapped around to `padded` points, transformed, and divided by `padded`;
/// this is the conjugate of that.
std::vector<Exact> chirp_spectrum(int64_t n, int64_t padded);

/// A kernel's one table of complex constants.
class Constants {
  public:
    /// Returns the index of the first.
    int64_t add(const std::vector<Exact>& values);

    /// root(k, n) for k from 0 to count - 1.
    int64_t add_roots(int64_t count, int64_t n);

    [[nodiscard]] clweave::Table table(clweave::Dtype complex) const {
        return clweave::Table::rounded(complex, parts_);
    }

  private:
    std::vector<long double> parts_;
};

/// Points are compiled without fused multiply-adds and transforms with them. If they shared the
/// common functions, the bits of both would depend on whether they share a kernel.
inline constexpr const char* for_points = "point_";

/// kernels/fft/common.cl for one precision.
std::string common_code(clweave::Dtype real, const char* prefix = "");

/// The type of the argument of root_macro's function.
std::string root_integer(int64_t n);

/// Defines name(m) in a kernel as root(m, n).
std::string root_macro(const std::string& name, clweave::Dtype real, int64_t n,
                       const char* prefix = "");

} // namespace fft
