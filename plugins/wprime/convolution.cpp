#include "convolution.hpp"

#include "kernels.hpp"

namespace clweave::wilson {
namespace {

constexpr int root_order_bits = 32;

/// A root of unity of order 2^bits, in Montgomery's form. Each is the square of the next.
Wide root_of_unity(const Modulus& prime, int bits) {
    const uint64_t order = low_word(prime.value()) - 1;
    Wide non_square = 2;
    while (prime.power(prime.to_form(non_square), order / 2) == prime.one()) {
        ++non_square;
    }
    return prime.power(prime.to_form(non_square), order >> bits);
}

/// Appends r(k << shift) of butterflies.cl, for each k below 2^bits.
void append_roots(std::vector<uint64_t>& table, const Modulus& prime, int shift, int bits) {
    const size_t start = table.size();
    table.push_back(low_word(prime.one()));
    for (int bit = 0; bit < bits; ++bit) {
        const Wide root = root_of_unity(prime, shift + bit + 2);
        for (size_t k = 0; k < size_t{1} << bit; ++k) {
            table.push_back(low_word(prime.multiply(table[start + k], root)));
        }
    }
}

std::vector<uint64_t> root_tables(int primes, int root_bits) {
    std::vector<uint64_t> table;
    for (int k = 0; k < primes; ++k) {
        append_roots(table, field_primes()[k], 0, root_bits);
        append_roots(table, field_primes()[k], root_bits, root_bits);
    }
    return table;
}

int64_t planes_bytes(int primes, int log_size) {
    return primes * int64_t{sizeof(uint64_t)} << log_size;
}

} // namespace

const std::vector<Modulus>& field_primes() {
    static const std::vector<Modulus> primes = [] {
        std::vector<Modulus> found;
        for (uint64_t q = (uint64_t{1} << field_bits) + 1; found.size() < most_primes;) {
            q -= uint64_t{1} << root_order_bits;
            if (passes_miller_rabin(q)) {
                found.emplace_back(q);
            }
        }
        return found;
    }();
    return primes;
}

std::string field_source() {
    std::vector<std::string> literals;
    for (const Modulus& prime : field_primes()) {
        literals.push_back(cat(low_word(prime.value()), "UL"));
    }
    return render(kernels::field, {{"primes", join(literals)}});
}

// Sixteen values and their roots fit a GPU's registers; a CPU's cache has ways for only eight.
Convolution::Convolution(Workspace& workspace, int primes, int most_log_size)
    : workspace_(workspace), primes_(primes), radix_bits_(workspace.is_cpu() ? 3 : 4),
      root_bits_(most_log_size / 2), roots_(workspace.queue, root_tables(primes, root_bits_)),
      planes_(workspace.queue, planes_bytes(primes, most_log_size)),
      spectrum_(workspace.queue, planes_bytes(primes, most_log_size)) {}

void Convolution::keep(int log_size) { run_to_inner(log_size, true); }

void Convolution::convolve(int log_size) {
    run_to_inner(log_size, false);
    const auto passes = outer_passes(log_size);
    std::for_each(passes.rbegin(), passes.rend(),
                  [&](const Pass& pass) { run_outer("backward", log_size, pass); });
}

// The first pass takes the odd levels, so that all others are full.
std::vector<Convolution::Pass> Convolution::outer_passes(int log_size) const {
    std::vector<Pass> passes;
    for (int left = log_size; left > radix_bits_; left -= passes.back().levels) {
        passes.push_back({left - radix_bits_, (left - 1) % radix_bits_ + 1});
    }
    return passes;
}

void Convolution::run_outer(const char* direction, int log_size, const Pass& pass) {
    const auto text = [&] { return render(kernels::outer_pass, {{"direction", direction}}); };
    launch(cat(direction, "_pass"), text, log_size, {pass.log_stride, pass.levels});
}

void Convolution::run_to_inner(int log_size, bool keeps) {
    for (const Pass& pass : outer_passes(log_size)) {
        run_outer("forward", log_size, pass);
    }
    const auto text = [] { return std::string(kernels::inner_pass); };
    launch("inner_pass", text, log_size, {*spectrum_, keeps ? 1 : 0});
}

void Convolution::launch(const std::string& name, const std::function<std::string()>& text,
                         int log_size, const std::vector<Argument>& more) {
    const int64_t group = group_size(workspace_.device, 128, 128);
    const Kernel kernel = workspace_.kernel(name, Ring::narrow, group, [&] {
        return cat(field_source(), render(kernels::butterflies, {{"radix_bits", radix_bits_}}),
                   text());
    });
    std::vector<Argument> arguments{*planes_, *roots_, root_bits_, log_size};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const int64_t items = int64_t{1} << (log_size - radix_bits_);
    workspace_.queue.launch(kernel, {ceil_div(items, group), primes_}, arguments);
}

} // namespace clweave::wilson
