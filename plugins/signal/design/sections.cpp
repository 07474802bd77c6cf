// From an analogue prototype to digital second-order sections.
#include "design/coefficients.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <tuple>

namespace clweave::filters {
namespace {

bool is_real_root(Root root) { return root.imag() == 0; }

Root upper(Root root) { return {root.real(), std::abs(root.imag())}; }

size_t degree(const Roots& roots) {
    return 2 * roots.size() - std::ranges::count_if(roots, is_real_root);
}

/// Moves roots from the prototype's plane to the band's. There, s = (z - 1) / (z + 1).
class BandMap {
  public:
    explicit BandMap(const Band& band) : is_wide_(band.edges.size() == 2) {
        const double low = std::tan(std::numbers::pi / 2 * band.edges.front());
        const double high = std::tan(std::numbers::pi / 2 * band.edges.back());
        inverts_ = band.passes_nyquist();
        scale_ = is_wide_ ? (high - low) / 2 : low;
        centre_squared_ = low * high;
    }

    /// The digital roots for `roots`, and for so many more at infinity.
    [[nodiscard]] Roots digital(const Roots& roots, size_t infinite) const {
        Roots result;
        for (const Root root : roots) {
            add_moved(result, inverts_ ? scale_ / root : scale_ * root);
        }
        for (size_t k = 0; k < infinite; ++k) {
            if (inverts_ || is_wide_) {
                inverts_ ? add_moved(result, 0) : add_bilinear(result, 0);
            }
            if (!inverts_) {
                result.emplace_back(-1);
            }
        }
        return result;
    }

    /// Where the prototype's frequency 0 lies on the unit circle.
    [[nodiscard]] Root reference() const {
        if (is_wide_ && !inverts_) {
            return bilinear({0, std::sqrt(centre_squared_)});
        }
        return inverts_ && !is_wide_ ? -1 : 1;
    }

  private:
    static Root bilinear(Root s) { return (1.0 + s) / (1.0 - s); }
    static void add_bilinear(Roots& roots, Root s) { roots.push_back(upper(bilinear(s))); }

    /// A band with two edges has two roots for each, whose product is the centre's square.
    void add_moved(Roots& roots, Root s) const {
        if (!is_wide_) {
            add_bilinear(roots, s);
            return;
        }
        const Root offset = std::sqrt(s * s - centre_squared_);
        const Root larger = std::abs(s + offset) >= std::abs(s - offset) ? s + offset : s - offset;
        add_bilinear(roots, larger);
        if (!is_real_root(s) || is_real_root(larger)) {
            add_bilinear(roots, centre_squared_ / larger);
        }
    }

    bool is_wide_;
    bool inverts_ = false;
    double scale_ = 0;
    double centre_squared_ = 0;
};

using RootPair = std::array<Root, 2>;

/// Removes the root of least `distance`, with its conjugate or else the next real root.
template <class Distance> RootPair take_pair(Roots& roots, Distance distance) {
    const auto take = [&](bool real_only) {
        const auto best = std::ranges::min_element(roots, {}, [&](Root root) {
            return std::pair(real_only && !is_real_root(root), distance(root));
        });
        const Root root = *best;
        roots.erase(best);
        return root;
    };
    const Root first = take(false);
    return {first, is_real_root(first) ? take(true) : std::conj(first)};
}

/// The order in which SciPy settles ties.
void sort_roots(Roots& roots) {
    std::ranges::sort(roots, {}, [](Root root) {
        return std::tuple(is_real_root(root), root.real(), root.imag());
    });
}

std::array<double, 3> quadratic(const RootPair& roots) {
    return {1, 0 - (roots[0] + roots[1]).real(), (roots[0] * roots[1]).real() + 0};
}

} // namespace

std::vector<double> second_order_sections(const Prototype& prototype, const Band& band) {
    const BandMap map(band);
    Roots zeros = map.digital(prototype.zeros, degree(prototype.poles) - degree(prototype.zeros));
    Roots poles = map.digital(prototype.poles, 0);
    if (degree(poles) % 2 == 1) {
        zeros.emplace_back(0);
        poles.emplace_back(0);
    }
    sort_roots(zeros);
    sort_roots(poles);
    std::vector<double> rows;
    long double gain = prototype.gain_at_zero;
    while (!poles.empty() && !zeros.empty()) {
        const RootPair p = take_pair(poles, [](Root r) { return std::abs(1 - std::abs(r)); });
        const RootPair z = take_pair(zeros, [&](Root r) { return std::abs(r - p[0]); });
        const Root at = map.reference();
        gain *= std::abs((at - p[0]) * (at - p[1]) / ((at - z[0]) * (at - z[1])));
        for (const auto& part : {quadratic(p), quadratic(z)}) {
            rows.insert(rows.begin(), part.begin(), part.end());
        }
    }
    for (size_t k = 0; k < 3; ++k) {
        rows[k] = static_cast<double>(rows[k] * gain);
    }
    return rows;
}

std::vector<double> notch_section(double centre, double quality) {
    const double angle = std::numbers::pi * centre;
    const double gain = 1 / (1 + std::tan(angle / quality / 2));
    const double middle = -2 * gain * std::cos(angle);
    return {gain, middle, gain, 1, middle, 2 * gain - 1};
}

} // namespace clweave::filters
