#include "sampling.hpp"

#include "convolution.hpp"
#include "kernels.hpp"

namespace clweave::wilson {
namespace {

constexpr int least_log_size = 8;
constexpr int most_log_size = 30;
/// Blocks of up to 2^8 factors are multiplied out directly.
constexpr int first_log_degree = 8;
/// A piece starts from nothing, at the cost of two more windows.
constexpr uint64_t windows_in_piece = 32;

/// See spread.cl.
enum class Operand : int32_t { reciprocals, first_values, later_values, paired_values };

/// constants_t in shift.cl.
struct ShiftConstants {
    Modulus modulus;
    Wide r_squared = 0;
    Wide minus_q = 0;
    std::array<Wide, most_primes> cofactors{};
    std::array<std::array<Wide, most_primes>, most_log_size + 1> scales{};
};

/// The primes' product must be four times any sum of half a transform's products.
int primes_needed(Wide modulus, int log_size) {
    return static_cast<int>(ceil_div(2 * bit_length(modulus) + log_size + 2, field_bits));
}

int64_t number_bytes(Wide modulus) { return ring_of(modulus) == Ring::wide ? 16 : 8; }

/// The product of the first `primes` primes, all but number `without`.
Wide product_of_primes(const Modulus& modulus, int primes, int without) {
    Wide product = 1;
    for (int k = 0; k < primes; ++k) {
        product = k == without ? product : modulus.product(field_primes()[k].value(), product);
    }
    return product;
}

/// The factors for a number's low and high words that give its residue times a form's value.
Wide word_scales(const Modulus& prime, Wide form) { return form | prime.to_form(form) << 64; }

ShiftConstants shift_constants(const Modulus& modulus, int primes) {
    ShiftConstants constants{modulus, modulus.to_form(modulus.one()),
                             modulus.negate(product_of_primes(modulus, primes, -1))};
    for (int k = 0; k < primes; ++k) {
        const Modulus& prime = field_primes()[k];
        constants.cofactors[k] = product_of_primes(modulus, primes, k);
        constants.scales[0][k] = word_scales(prime, prime.one());
        // This undoes the convolution's 2^s / R, and divides by the cofactor for recombine.cl.
        Wide scale = prime.product(prime.invert(product_of_primes(prime, primes, k)), prime.one());
        for (int log_size = 1; log_size <= most_log_size; ++log_size) {
            scale = prime.product(scale, (prime.value() + 1) / 2);
            constants.scales[log_size][k] = word_scales(prime, prime.to_form(scale));
        }
    }
    return constants;
}

/// One transform, with its share of the kernels around it, as measured on PoCL and an H100.
double transform_seconds(const Device& device, int primes, int log_size) {
    const bool is_cpu = device.kind == CLW_DEVICE_CPU;
    const double per_butterfly = is_cpu ? 2.5e-9 : 0.5e-9;
    const double launches = is_cpu ? 200e-6 : 80e-6;
    const double butterflies = std::ldexp(primes * log_size, log_size - 1);
    return launches + butterflies * per_butterfly / static_cast<double>(device.compute_units);
}

/// The runs of 1, 2, ..., 2^log_size that tabulate.cl gives to its work-items.
std::vector<Factors> table_runs(Wide modulus, int log_size) {
    const uint64_t length = uint64_t{1} << (log_size / 2 - 1);
    std::vector<Factors> runs;
    for (uint64_t first = 1; first <= uint64_t{1} << log_size; first += length) {
        runs.push_back({first, length, modulus});
    }
    return runs;
}

/// Range products for a modulus with no prime factor up to the transform's size.
class Sampler {
  public:
    /// `run_products` are those of table_runs, for any multiple of the modulus.
    Sampler(Workspace& workspace, const Modulus& modulus, int log_size,
            const std::vector<Wide>& run_products)
        : workspace_(workspace), queue_(workspace.queue), modulus_(modulus), log_size_(log_size),
          primes_(primes_needed(modulus.value(), log_size)),
          group_(group_size(workspace.device, 128, 256)),
          convolution_(workspace, primes_, log_size),
          constants_(queue_, std::vector{shift_constants(modulus, primes_)}),
          factorials_(queue_, array_bytes()),
          inverses_(queue_, array_bytes()), values_{Lease(queue_, array_bytes()),
                                                    Lease(queue_, array_bytes())} {
        tabulate(run_products);
    }

    /// The range must be whole blocks, each half the transform's size.
    Wide product(const Factors& range) {
        const uint32_t degree = 1U << (log_size_ - 1);
        const uint64_t blocks = range.count / degree;
        double_up(range.first);
        extend(Operand::paired_values, degree, log_size_);
        uint64_t done = std::min(blocks, uint64_t{2} * degree);
        Wide form = fold(0, static_cast<uint32_t>(done));
        for (; done < blocks && form != 0; done += degree) {
            extend(Operand::later_values, degree, log_size_);
            const auto count = static_cast<uint32_t>(std::min<uint64_t>(degree, blocks - done));
            form = modulus_.multiply(form, fold(degree, degree + count));
        }
        return modulus_.from_form(form);
    }

  private:
    [[nodiscard]] int64_t array_bytes() const {
        return number_bytes(modulus_.value()) << log_size_;
    }

    void launch(const char* name, std::string_view text, int64_t group, int64_t items,
                const std::vector<Argument>& arguments) {
        const Kernel kernel = workspace_.kernel(name, modulus_.ring(), group, [&] {
            const std::vector<Hole> holes{{"most_primes", most_primes},
                                          {"scale_rows", most_log_size + 1}};
            return cat(field_source(), render(kernels::shift, holes), text);
        });
        queue_.launch(kernel, {ceil_div(items, group)}, arguments);
    }

    void tabulate(const std::vector<Wide>& run_products) {
        const auto runs = static_cast<uint32_t>(run_products.size());
        std::vector<Wide> forms;
        std::vector<Wide> seeds(size_t{2} * runs);
        Wide running = modulus_.one();
        for (size_t run = 0; run < runs; ++run) {
            seeds[2 * run] = running;
            forms.push_back(modulus_.to_form(run_products[run]));
            running = modulus_.multiply(running, forms[run]);
        }
        running = modulus_.to_form(modulus_.invert(modulus_.from_form(running)));
        for (size_t run = runs; run-- > 0;) {
            seeds[2 * run + 1] = running;
            running = modulus_.multiply(running, forms[run]);
        }
        const Lease stored(queue_, seeds);
        launch("tabulate", kernels::tabulate, group_size(workspace_.device, 8, 64), runs,
               {*constants_, *stored, runs, (1U << log_size_) / runs, *factorials_, *inverses_});
    }

    /// Stores g_d(0) to g_d(d - 1) as the last values.
    void start(uint64_t first, uint64_t degree) {
        std::vector<Factors> blocks;
        for (uint64_t x = 0; x < degree; ++x) {
            blocks.push_back({first + x * degree, degree, modulus_.value()});
        }
        std::vector<uint64_t> words;
        for (const Wide value : direct_products(workspace_, blocks)) {
            const Wide form = modulus_.to_form(value);
            words.push_back(low_word(form));
            if (modulus_.ring() == Ring::wide) {
                words.push_back(high_word(form));
            }
        }
        queue_.write(*values_[last_], 0, words);
    }

    /// Leaves a whole transform of values whose pairs are blocks of half that size.
    void double_up(uint64_t first) {
        const int start_log = std::min(first_log_degree, log_size_ - 2);
        start(first, uint64_t{1} << start_log);
        for (int log = start_log; log + 2 <= log_size_; ++log) {
            spread(Operand::reciprocals, 0, log + 2);
            convolution_.keep(log + 2);
            extend(log == start_log ? Operand::first_values : Operand::paired_values, 1U << log,
                   log + 2);
            workspace_.progress.advance(3 * transform_seconds(workspace_.device, primes_, log + 2));
        }
    }

    void spread(Operand operand, uint32_t degree, int log_size) {
        launch("spread", kernels::spread, group_, int64_t{1} << log_size,
               {*constants_, *factorials_, *inverses_, convolution_.planes(), primes_, log_size,
                degree, *values_[1 - last_], static_cast<int32_t>(operand), *values_[last_]});
    }

    /// From `degree` samples among the last values to 2^log_size values.
    void extend(Operand samples, uint32_t degree, int log_size) {
        spread(samples, degree, log_size);
        convolution_.convolve(log_size);
        last_ = 1 - last_;
        const Wide lead = modulus_.power(modulus_.to_form(degree), degree);
        launch("recombine", kernels::recombine, group_, (int64_t{1} << log_size) - degree,
               {*constants_, *factorials_, *inverses_, convolution_.planes(), primes_, log_size,
                degree, *values_[last_], low_word(lead), high_word(lead)});
    }

    /// The form of the product of the last values from `first` up to `end`; this ends a window.
    Wide fold(uint32_t first, uint32_t end) {
        const int64_t group = group_size(workspace_.device, 1, 256);
        const int64_t share =
            std::max<int64_t>(ceil_div(end - first, 8 * workspace_.device.compute_units), 1024);
        const int64_t groups = ceil_div(end - first, share);
        const Lease parts(queue_, groups * int64_t{sizeof(Wide)});
        launch("fold", kernels::fold, group, groups * group,
               {*constants_, *values_[last_], first, end, static_cast<uint32_t>(share), *parts});
        Wide form = modulus_.one();
        for (const Wide part : queue_.read<Wide>(*parts, 0, groups)) {
            form = modulus_.multiply(form, part);
        }
        workspace_.progress.advance(2 * transform_seconds(workspace_.device, primes_, log_size_));
        return form;
    }

    Workspace& workspace_;
    Queue& queue_;
    Modulus modulus_;
    int log_size_;
    int primes_;
    int64_t group_;
    Convolution convolution_;
    Lease constants_;
    Lease factorials_;
    Lease inverses_;
    std::array<Lease, 2> values_;
    size_t last_ = 0;
};

Wide factors_in_piece(int log_size) { return Wide{windows_in_piece} << 2 * (log_size - 1); }

Wide rough_product(Workspace& workspace, const Factors& range, int log_size,
                   const std::vector<Wide>& run_products) {
    const Modulus modulus(range.modulus);
    const uint64_t n = range.count;
    const uint64_t tail = n % (uint64_t{1} << (log_size - 1));
    Wide product = direct_products(workspace, {{range.first + n - tail, tail, modulus.value()}})[0];
    Sampler sampler(workspace, modulus, log_size, run_products);
    for (uint64_t done = 0; done < n - tail && product != 0;) {
        const uint64_t count =
            low_word(std::min<Wide>(n - tail - done, factors_in_piece(log_size)));
        product =
            modulus.product(product, sampler.product({range.first + done, count, modulus.value()}));
        done += count;
    }
    return product;
}

SamplingPlan plan_of_size(const Device& device, uint64_t n, Wide modulus, int log_size) {
    const int primes = primes_needed(modulus, log_size);
    const double windows = std::ceil(std::ldexp(static_cast<double>(n), -2 * (log_size - 1)));
    const double pieces = std::ceil(windows / windows_in_piece);
    double seconds =
        2 * std::max(windows - pieces, 1.0) * transform_seconds(device, primes, log_size);
    for (int log = std::min(first_log_degree + 2, log_size); log <= log_size; ++log) {
        seconds += pieces * 3 * transform_seconds(device, primes, log);
    }
    // The host spends about a microsecond on each run of the tables.
    seconds += std::ldexp(1e-6, (log_size + 3) / 2);
    // Two sets of planes and four arrays; then the roots, seeds, tasks and constants.
    const int64_t large = (int64_t{16} * primes + 4 * number_bytes(modulus)) << log_size;
    return {log_size, seconds, large + (int64_t{256} << log_size / 2) + (32 << 10)};
}

} // namespace

SamplingPlan plan_sampling(const Workspace& workspace, uint64_t n, Wide modulus) {
    const Device& device = workspace.device;
    // A quarter is left for the host's pool, which may hand out more than is asked for.
    const int64_t room = workspace.queue.free_bytes() / 4 * 3;
    // A pass over 2^22 points for each compute unit is still a short launch.
    const int longest = std::min(21 + bit_length(device.compute_units), most_log_size);
    SamplingPlan best = plan_of_size(device, n, modulus, least_log_size);
    for (int log = least_log_size + 1; log <= longest && n >> 2 * (log - 1) != 0; ++log) {
        const SamplingPlan plan = plan_of_size(device, n, modulus, log);
        const int64_t largest_buffer = int64_t{8} * primes_needed(modulus, log) << log;
        if (plan.seconds < best.seconds && plan.bytes <= room &&
            largest_buffer <= device.max_buffer_bytes) {
            best = plan;
        }
    }
    return best;
}

// The modulus is smooth * rough, where the primes of `smooth` are those up to the size L. Only they
// lack inverses, and they need none: n >= L^2 / 4 >= 64 L, so n! has more of each than 128 bits
// hold, and n! divides the product of any n consecutive numbers.
Wide sampled_product(Workspace& workspace, const Factors& range, const SamplingPlan& plan) {
    const auto [first, n, modulus] = range;
    const auto run_products = direct_products(workspace, table_runs(modulus, plan.log_size));
    const Modulus rough(coprime_part(modulus, Modulus(modulus).product(run_products)));
    if (rough.value() <= n) {
        return 0;
    }
    const Wide smooth = modulus / rough.value();
    const Wide product =
        rough_product(workspace, {first, n, rough.value()}, plan.log_size, run_products);
    return smooth * rough.product(product, rough.invert(smooth));
}

} // namespace clweave::wilson
