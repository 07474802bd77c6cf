#include "design/prototypes.hpp"

#include <numbers>
#include <utility>

namespace clweave::filters {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;

/// The e for which 1 + e² is so many decibels.
double ripple_factor(double decibels) {
    return std::sqrt(std::expm1(decibels / 10 * std::numbers::ln10));
}

/// Pair k of an order's poles lies at this fraction of a quarter period; 1 is the real pole.
double pole_position(int k, int order) { return (2.0 * k + 1) / order; }

/// Poles on the left half of an ellipse with these half axes.
Roots poles_on_ellipse(int order, double width, double height) {
    Roots poles;
    for (int k = 0; k < order / 2; ++k) {
        const double angle = quarter_turn * pole_position(k, order);
        poles.emplace_back(-width * std::sin(angle), height * std::cos(angle));
    }
    if (order % 2 == 1) {
        poles.emplace_back(-width);
    }
    return poles;
}

Roots chebyshev_poles(int order, double factor) {
    const double spread = std::asinh(1 / factor) / order;
    return poles_on_ellipse(order, std::sinh(spread), std::cosh(spread));
}

/// An even order starts at the bottom of a ripple.
double rippled_gain(int order, double ripple) {
    return order % 2 == 0 ? std::pow(10, -ripple / 20) : 1;
}

/// An elliptic modulus and its complement, sqrt(1 - k²). Each is kept, as either may be near 1.
struct Modulus {
    double k;
    double complement;
};

double arithmetic_geometric_mean(double a, double b) {
    for (int round = 0; round < 40; ++round) {
        b = std::sqrt(std::exchange(a, (a + b) / 2) * b);
    }
    return a;
}

/// The modulus whose ratio of quarter periods K'/K is that of `from` over `order`, by its nome.
Modulus solve_degree_equation(Modulus from, int order) {
    const double ratio = arithmetic_geometric_mean(1, from.complement) /
                         arithmetic_geometric_mean(1, from.k) / order;
    const double nome = std::exp(-std::numbers::pi * ratio);
    Modulus result{4 * std::sqrt(nome), 1};
    for (double odd = nome; odd > 1e-18 && result.complement > 0; odd *= nome * nome) {
        result.k *= std::pow((1 + odd * nome) / (1 + odd), 4);
        result.complement *= std::pow((1 - odd) / (1 + odd), 4);
    }
    return result;
}

/// Landen's descending moduli, down to where elliptic functions are circular ones.
std::vector<double> landen_moduli(Modulus modulus) {
    std::vector<double> moduli;
    while (modulus.k > 1e-150 && moduli.size() < 40) {
        const double sum = 1 + modulus.complement;
        modulus = {std::pow(modulus.k / sum, 2), 2 * std::sqrt(modulus.complement) / sum};
        moduli.push_back(modulus.k);
    }
    return moduli;
}

/// Jacobi's cd at `u` quarter periods.
Root jacobi_cd(Root u, Modulus modulus) {
    const auto moduli = landen_moduli(modulus);
    Root w = std::cos(u * quarter_turn);
    for (auto k = moduli.rbegin(); k != moduli.rend(); ++k) {
        w = (1 + *k) * w / (1.0 + *k * w * w);
    }
    return w;
}

/// The v for which sn at jv quarter periods is jt.
double inverse_imaginary_sn(double t, Modulus modulus) {
    double before = modulus.k;
    for (const double k : landen_moduli(modulus)) {
        t *= 2 / ((1 + k) * (1 + std::hypot(1, std::exchange(before, k) * t)));
    }
    return std::asinh(t) / quarter_turn;
}

} // namespace

Prototype butterworth(int order) { return {{}, poles_on_ellipse(order, 1, 1)}; }

Prototype chebyshev1(int order, double ripple) {
    return {{}, chebyshev_poles(order, ripple_factor(ripple)), rippled_gain(order, ripple)};
}

Prototype chebyshev2(int order, double attenuation) {
    Prototype result;
    for (const Root pole : chebyshev_poles(order, 1 / ripple_factor(attenuation))) {
        result.poles.push_back(pole / std::norm(pole));
    }
    for (int k = 0; k < order / 2; ++k) {
        result.zeros.emplace_back(0, 1 / std::cos(quarter_turn * pole_position(k, order)));
    }
    return result;
}

Prototype elliptic(int order, double ripple, double attenuation) {
    const double factor = ripple_factor(ripple);
    const double k = factor / ripple_factor(attenuation);
    const Modulus discrimination{k, std::sqrt((1 - k) * (1 + k))};
    const Modulus selectivity = solve_degree_equation(discrimination, order);
    const double shift = inverse_imaginary_sn(1 / factor, discrimination) / order;
    Prototype result{.gain_at_zero = rippled_gain(order, ripple)};
    for (int pair = 0; pair < order / 2; ++pair) {
        const double u = pole_position(pair, order);
        const Root turned = jacobi_cd({u, -shift}, selectivity);
        result.zeros.emplace_back(0, 1 / (selectivity.k * jacobi_cd(u, selectivity).real()));
        result.poles.emplace_back(-turned.imag(), turned.real());
    }
    if (order % 2 == 1) {
        result.poles.emplace_back(-jacobi_cd({1, -shift}, selectivity).imag());
    }
    return result;
}

} // namespace clweave::filters
