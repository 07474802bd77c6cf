// check: a sink that fails the run unless two arrays agree.
#include "elements.hpp"
#include "operations.hpp"

#include <span>

namespace clweave::arrays {
namespace {

struct Number {
    Extended real = 0;
    Extended imag = 0;
};

void decode(Dtype dtype, const std::byte* data, int64_t first, std::span<Number> numbers) {
    with_part_type(dtype, [&]<class T>(T part) {
        const std::byte* next = data + first * size_of(dtype);
        const auto take = [&] {
            std::memcpy(&part, next, sizeof part);
            next += sizeof part;
            return static_cast<Extended>(part);
        };
        for (Number& number : numbers) {
            number.real = take();
            number.imag = is_complex(dtype) ? take() : 0;
        }
    });
}

Extended squared_norm(Extended real, Extended imag) { return real * real + imag * imag; }

std::string integer_text(Extended n) {
    return n < 0 ? cat(static_cast<int64_t>(n)) : cat(static_cast<uint64_t>(n));
}

std::string three_digits(Extended x) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.begin(), text.end(), x, std::chars_format::general, 3).ptr};
}

std::string position_text(int64_t index, const Shape& shape) {
    Shape position(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
        position[axis] = index % shape[axis];
        index /= shape[axis];
    }
    return shape_text(position);
}

class Check final : public Sink {
  public:
    explicit Check(const Stage& stage)
        : got_(stage.input(0)), want_(stage.input(1)), tolerance_(stage.real("tolerance")),
          exact_(!is_floating(got_.dtype) && !is_floating(want_.dtype)) {}

    void write(const std::vector<Block>& inputs) override {
        if (got_.shape != want_.shape) {
            return;
        }
        constexpr int64_t batch = 512;
        std::vector<Number> got(batch);
        std::vector<Number> want(batch);
        for_each_run(inputs[0].region, got_.shape, [&](int64_t index, int64_t at, int64_t count) {
            for (int64_t done = 0; done < count; done += batch) {
                const auto size = static_cast<size_t>(std::min(batch, count - done));
                decode(got_.dtype, inputs[0].data, at + done, {got.data(), size});
                decode(want_.dtype, inputs[1].data, at + done, {want.data(), size});
                if (exact_) {
                    count_differences({got.data(), size}, want, index + done);
                } else {
                    add_squares({got.data(), size}, want);
                }
            }
        });
    }

    void finish() override {
        if (got_.shape != want_.shape) {
            throw failure("the shapes differ: got ", shape_text(got_.shape), ", want ",
                          shape_text(want_.shape));
        }
        if (differences_ != 0) {
            throw failure(differences_, " of ", got_.count(), " values differ; the first is at ",
                          position_text(first_.index, got_.shape), ": got ",
                          integer_text(first_.got), ", want ", integer_text(first_.want));
        }
        const Extended error = error_ == 0 ? 0 : std::sqrt(error_ / norm_);
        if (std::isnan(error)) {
            throw failure("the relative L2 error is NaN, as an input holds NaN or an infinity; "
                          "the tolerance is ",
                          tolerance_);
        }
        if (error > tolerance_) {
            throw failure("the relative L2 error is ", three_digits(error),
                          ", above the tolerance ", tolerance_,
                          norm_ == 0 ? "; every wanted value is 0" : "");
        }
    }

  private:
    void count_differences(std::span<const Number> got, std::span<const Number> want,
                           int64_t index) {
        for (size_t k = 0; k < got.size(); ++k, ++index) {
            if (got[k].real != want[k].real && (differences_++ == 0 || index < first_.index)) {
                first_ = {index, got[k].real, want[k].real};
            }
        }
    }

    void add_squares(std::span<const Number> got, std::span<const Number> want) {
        Extended error = 0;
        Extended norm = 0;
        for (size_t k = 0; k < got.size(); ++k) {
            error += squared_norm(got[k].real - want[k].real, got[k].imag - want[k].imag);
            norm += squared_norm(want[k].real, want[k].imag);
        }
        error_ += error;
        norm_ += norm;
    }

    struct Difference {
        int64_t index = 0;
        Extended got = 0;
        Extended want = 0;
    };

    ArrayType got_;
    ArrayType want_;
    double tolerance_;
    bool exact_;
    Extended error_ = 0; ///< sum of |got - want|^2
    Extended norm_ = 0;  ///< sum of |want|^2
    int64_t differences_ = 0;
    Difference first_;
};

} // namespace

void add_check(Plugin& plugin) {
    plugin
        .operation("check", "Fails the run, and so keeps every output from being written, where "
                            "the shapes differ or the relative L2 error is above the tolerance or "
                            "NaN. Two integer or bool arrays must be equal.")
        .input("got", all_types, "The result to judge, which is passed on")
        .input("want", all_types, "The right answer, in any dtype")
        .option<double>("tolerance", 1e-5, "Largest allowed norm(got - want) / norm(want)",
                        not_negative)
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .sink([](const Stage& stage) { return std::make_unique<Check>(stage); });
}

} // namespace clweave::arrays
