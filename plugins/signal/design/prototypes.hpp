// Analogue low-pass filters with their edge at 1 rad/s. Ripple and attenuation are in decibels.
#pragma once

#include <complex>
#include <vector>

namespace clweave::filters {

using Root = std::complex<double>;

/// The roots of a real polynomial. One of positive imaginary part stands for its conjugate too.
using Roots = std::vector<Root>;

struct Prototype {
    Roots zeros; ///< the finite ones
    Roots poles;
    double gain_at_zero = 1; ///< the response at frequency 0
};

Prototype butterworth(int order);
Prototype chebyshev1(int order, double ripple);
Prototype chebyshev2(int order, double attenuation);
Prototype elliptic(int order, double ripple, double attenuation);

} // namespace clweave::filters
