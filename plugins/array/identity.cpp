// Testing a reduction by doing it again on the host; see abi/self_check.h.
#include "operations.hpp"

#include <clweave/sdk/self_check.hpp>

namespace clweave::arrays {
namespace {

/// The values that meet in one result, taken in order.
class HostTotal {
  public:
    void add(std::complex<double> x) {
        const auto is_below = [](std::complex<double> a, std::complex<double> b) {
            return std::pair(a.real(), a.imag()) < std::pair(b.real(), b.imag());
        };
        if (count_ == 0 || is_below(x, least_.first)) {
            least_ = {x, count_};
        }
        if (count_ == 0 || is_below(most_.first, x)) {
            most_ = {x, count_};
        }
        sum_ += x;
        size_ += std::abs(x.real()) + std::abs(x.imag());
        ++count_;
    }

    [[nodiscard]] Verdict judge(const std::string& fn, std::complex<double> got, Dtype dtype,
                                int64_t divisor) const {
        const auto& [extreme, index] = fn.ends_with("min") ? least_ : most_;
        bool is_right = false;
        if (fn == "sum" || fn == "mean") {
            const auto scale = static_cast<double>(fn == "mean" ? divisor : 1);
            is_right = is_rounding(std::abs(got * scale - sum_), size_, dtype);
        } else if (fn == "min" || fn == "max") {
            is_right = got == extreme;
        } else if (fn == "argmin" || fn == "argmax") {
            is_right = got == static_cast<double>(index);
        } else {
            return Verdict::undecided;
        }
        return is_right ? Verdict::right : Verdict::wrong;
    }

  private:
    int64_t count_ = 0;
    std::complex<double> sum_;
    double size_ = 0;
    std::pair<std::complex<double>, int64_t> least_;
    std::pair<std::complex<double>, int64_t> most_;
};

/// Runs of `rows` rows of [outer, count, inner] each give one result.
struct HostReduction {
    int64_t outer;
    int64_t count;
    int64_t inner;
    int64_t rows;
    int64_t divisor;
    int64_t words = 1; ///< of each result

    [[nodiscard]] Verdict judge(const Stage& stage, const Trial& trial) const {
        const std::string& fn = stage.text("fn");
        const int64_t runs = ceil_div(count, rows);
        // An index follows its value. After a complex128, a word of padding follows the index.
        const int64_t judged = std::min<int64_t>(words - 1, 2);
        for (int64_t run = 0; run < outer * runs; ++run) {
            std::vector<HostTotal> totals(inner);
            const int64_t first = run % runs * rows;
            for (int64_t row = first; row < std::min(first + rows, count); ++row) {
                for (int64_t k = 0; k < inner; ++k) {
                    totals[k].add(trial.inputs[0][(run / runs * count + row) * inner + k]);
                }
            }
            for (int64_t k = 0; k < inner; ++k) {
                const auto got = trial.outputs[0][(run * inner + k) * words + judged];
                const Verdict verdict = totals[k].judge(fn, got, stage.output().dtype, divisor);
                if (verdict != Verdict::right) {
                    return verdict;
                }
            }
        }
        return Verdict::right;
    }
};

// A stage that has kernels of its own reduces neighbouring axes, but for those of length 1.
Verdict test_reduction(const Stage& stage, const Trial& trial) {
    const ArrayType& x = stage.input();
    size_t end = stage.value("axis").is_text() ? x.rank() : 0;
    for (const int64_t given : stage.integers("axis")) {
        end = std::max(end, x.shape[x.axis(given)] > 1 ? x.axis(given) + 1 : 0);
    }
    const int64_t count = x.count() / stage.output().count();
    const int64_t inner = element_count(x.shape, end);
    return HostReduction{stage.output().count() / inner, count, inner, count, count}.judge(stage,
                                                                                           trial);
}

// An index is counted from the start of its run.
Verdict test_runs(const Stage& stage, const Trial& trial) {
    const Shape& shape = stage.input().shape;
    const int64_t words = element_count(stage.output().shape, 3);
    return HostReduction{shape[0], shape[1], shape[2], stage.integer("rows"), 1, words}.judge(
        stage, trial);
}

// Random words are no totals of argmin or argmax.
Verdict test_totals(const Stage& stage, const Trial& trial) {
    const Shape& shape = stage.input().shape;
    return element_count(shape, 3) > 1
               ? Verdict::undecided
               : HostReduction{shape[0], shape[1], shape[2], shape[1], stage.integer("divisor")}
                     .judge(stage, trial);
}

std::string functions_job() {
    std::vector<double> want;
    for (double x = 1; want.size() < 50; ++x) {
        want.push_back(std::sin(x) * std::exp(-x / 32) + std::log(x) / std::sqrt(x));
    }
    return cat("[{op: generate, shape: 50, expr: i + 1, dtype: float32}, ",
               "{op: map, expr: sin(x) * exp(-x / 32) + log(x) / sqrt(x), id: got}, ",
               "{op: constant, values: [", join(want), "], dtype: float32, id: want}, ",
               "{op: check, in: [got, want]}]");
}

} // namespace

void add_self_check(Plugin& plugin) {
    add_identity<test_reduction>(plugin, "reduce");
    add_identity<test_runs>(plugin, "reduce_leaves");
    add_identity<test_runs>(plugin, "reduce_segments");
    add_identity<test_totals>(plugin, "reduce_finish");
    add_identity<test_totals>(plugin, "reduce_totals");
    add_device_test(plugin, "elementary functions", functions_job());
    add_device_test(plugin, "means of columns, fused with a square",
                    "[{op: random, shape: [300, 21]}, {op: map, expr: x * x}, "
                    "{op: reduce, fn: mean, axis: 0}]");
    add_device_test(plugin, "argmax of int8",
                    "[{op: generate, shape: [3, 999], expr: i * 37 % 101, dtype: int8}, "
                    "{op: reduce, fn: argmax, axis: 1}]");
}

} // namespace clweave::arrays
