#include "emit/butterfly.hpp"

#include "emit/roots.hpp"

#include <numeric>

namespace fft {

using namespace clweave;

namespace {

// A variable times a constant that is not applied yet. The next sum absorbs it, so that nearly
// every instruction is a fused multiply-add.
struct Scaled {
    std::string name;
    long double factor = 1;

    Scaled operator*(long double by) const { return {name, factor * by}; }
    [[nodiscard]] bool is_unit() const { return std::abs(std::abs(factor) - 1) < 1e-18L; }
};

struct Pair {
    Scaled x;
    Scaled y;

    Pair operator*(long double by) const { return {x * by, y * by}; }
    [[nodiscard]] Pair times_i() const { return {y * -1, x}; }
};

using Pairs = std::vector<Pair>;

class ButterflyWriter {
  public:
    ButterflyWriter(Dtype real, std::string part) : real_(real), part_(std::move(part)) {}

    std::string write(int64_t radix) {
        Pairs values;
        for (int64_t q = 0; q < radix; ++q) {
            values.push_back({define(cat("v[", q, "].x")), define(cat("v[", q, "].y"))});
        }
        values = transform(values);
        for (int64_t q = 0; q < radix; ++q) {
            text_ += cat("    v[", q, "].x = ", product(values[q].x), ", v[", q,
                         "].y = ", product(values[q].y), ";\n");
        }
        return text_;
    }

  private:
    Scaled define(const std::string& value) {
        const auto name = cat('t', count_++);
        text_ += cat("    const ", part_, ' ', name, " = ", value, ";\n");
        return {name};
    }

    [[nodiscard]] std::string product(const Scaled& a) const {
        return a.is_unit() ? cat(a.factor < 0 ? "-" : "", a.name)
                           : cat(literal(real_, static_cast<double>(a.factor)), " * ", a.name);
    }

    Scaled sum(const Scaled& a, const Scaled& b) {
        if (a.factor == 0 || b.factor == 0) {
            return a.factor == 0 ? b : a;
        }
        // Taking out the larger factor leaves a constant below 1, which magnifies no error.
        const long double common =
            a.is_unit() || b.is_unit() ? 1 : std::max(std::abs(a.factor), std::abs(b.factor));
        return define(cat(product(a * (1 / common)), " + ", product(b * (1 / common)))) * common;
    }

    Pair sum(const Pair& a, const Pair& b) { return {sum(a.x, b.x), sum(a.y, b.y)}; }
    Pair turned(const Pair& a, Exact w) { return sum(a * w.real(), a.times_i() * w.imag()); }

    // Outputs k and n - k share their sums over the cosines and over the sines.
    Pairs odd_prime(const Pairs& in) {
        const auto n = std::ssize(in);
        Pairs sums;
        Pairs differences;
        Pairs out(n, in[0]);
        for (int64_t j = 1; j <= n / 2; ++j) {
            sums.push_back(sum(in[j], in[n - j]));
            differences.push_back(sum(in[j], in[n - j] * -1));
            out[0] = sum(out[0], sums.back());
        }
        for (int64_t k = 1; k <= n / 2; ++k) {
            Pair even = in[0];
            Pair odd = in[0] * 0;
            for (int64_t j = 1; j <= n / 2; ++j) {
                even = sum(even, sums[j - 1] * root(j * k, n).real());
                odd = sum(odd, differences[j - 1].times_i() * root(j * k, n).imag());
            }
            out[k] = sum(even, odd);
            out[n - k] = sum(even, odd * -1);
        }
        return out;
    }

    // `outer` transforms of `inner` points, then across them. Coprime sizes need no twiddles (Good
    // and Thomas); others are decimated in time.
    Pairs composite(const Pairs& in, int64_t outer) {
        const auto n = std::ssize(in);
        const int64_t inner = n / outer;
        const bool coprime = std::gcd(outer, inner) == 1;
        std::vector<Pairs> parts(outer);
        for (int64_t a = 0; a < outer; ++a) {
            for (int64_t b = 0; b < inner; ++b) {
                parts[a].push_back(in[(a * (coprime ? inner : 1) + b * outer) % n]);
            }
            parts[a] = transform(parts[a]);
        }
        Pairs out(n);
        for (int64_t k = 0; k < inner; ++k) {
            Pairs across;
            for (int64_t a = 0; a < outer; ++a) {
                across.push_back(coprime ? parts[a][k] : turned(parts[a][k], root(a * k, n)));
            }
            across = transform(across);
            for (int64_t bin = k; bin < n; bin += inner) {
                out[bin] = across[coprime ? bin % outer : bin / inner];
            }
        }
        return out;
    }

    Pairs transform(const Pairs& in) {
        const auto n = std::ssize(in);
        if (n <= 2) {
            return n == 1 ? in : Pairs{sum(in[0], in[1]), sum(in[0], in[1] * -1)};
        }
        int64_t prime = 2;
        while (n % prime != 0) {
            ++prime;
        }
        int64_t power = prime;
        while (n % (power * prime) == 0) {
            power *= prime;
        }
        return prime == n ? odd_prime(in) : composite(in, power == n ? prime : power);
    }

    Dtype real_;
    std::string part_;
    std::string text_;
    int count_ = 0;
};

} // namespace

Butterfly butterfly(int64_t radix, Dtype real, const std::string& complex,
                    const std::string& part) {
    const auto name = cat("butterfly", radix, '_', complex);
    return {name,
            cat("#ifndef HAS_", name, "\n#define HAS_", name, "\nCLW_INLINE void ", name, '(',
                complex, "* v) {\n", ButterflyWriter(real, part).write(radix), "}\n#endif\n")};
}

} // namespace fft
