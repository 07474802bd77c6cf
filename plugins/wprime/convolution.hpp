// Cyclic convolutions modulo several primes, by number-theoretic transforms on the device.
#pragma once

#include "workspace.hpp"

namespace clweave::wilson {

/// Enough for 2^30 products of 128-bit numbers.
inline constexpr int most_primes = 5;
inline constexpr int field_bits = 62;

/// The largest primes c 2^32 + 1 below 2^62.
const std::vector<Modulus>& field_primes();

/// field.cl with its primes.
std::string field_source();

/// Works on a buffer with one plane of 2^log_size residues for each prime.
class Convolution {
  public:
    Convolution(Workspace& workspace, int primes, int most_log_size);

    [[nodiscard]] Buffer planes() const { return *planes_; }

    /// Keeps the transform of the planes, as the second operand of what follows.
    void keep(int log_size);

    /// Replaces the planes by their convolution with the kept ones, times 2^log_size / R. Element
    /// k of the result is at place -k, and below twice its prime.
    void convolve(int log_size);

  private:
    struct Pass {
        int log_stride;
        int levels;
    };

    [[nodiscard]] std::vector<Pass> outer_passes(int log_size) const;
    void run_outer(const char* direction, int log_size, const Pass& pass);
    void run_to_inner(int log_size, bool keeps);
    void launch(const std::string& name, const std::function<std::string()>& text, int log_size,
                const std::vector<Argument>& more);

    Workspace& workspace_;
    int primes_;
    int radix_bits_;
    int root_bits_;
    Lease roots_;
    Lease planes_;
    Lease spectrum_;
};

} // namespace clweave::wilson
