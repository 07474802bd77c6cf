// Testing a product on the host in the time that reading it takes: for a vector v of weights,
// (alpha a b + beta c) v must equal alpha a (b v) + beta c v. This is Freivalds' check.
#include "identity.hpp"

#include "product.hpp"

#include <clweave/sdk/float16.hpp>
#include <clweave/sdk/self_check.hpp>

namespace clweave::matmul {
namespace {

using Complex = std::complex<double>;

/// `HostValues` gives a float16 as its bits.
Complex number_of(Complex stored, Dtype dtype) {
    return dtype == Dtype::float16 ? widen_float16(static_cast<uint16_t>(stored.real())) : stored;
}

/// The element of an array of the shape `from` that is broadcast to element `index` of `to`.
int64_t broadcast_source(int64_t index, const Shape& from, const Shape& to) {
    int64_t source = 0;
    int64_t stride = 1;
    for (auto own = from.rbegin(), full = to.rbegin(); own != from.rend(); ++own, ++full) {
        source += index % *full % *own * stride;
        stride *= *own;
        index /= *full;
    }
    return source;
}

/// The matrix of an operand that meets one batch, as lines of k elements.
class OperandLines {
  public:
    OperandLines(const Product& p, const Operand& operand, const Trial& trial, int64_t batch)
        : operand_(operand), values_(trial.inputs.at(operand.port)), k_(p.k),
          first_(broadcast_source(batch, operand.batch, p.batch) * operand.lines * p.k) {}

    Complex operator()(int64_t line, int64_t k) const {
        const int64_t place = operand_.along_k ? line * k_ + k : k * operand_.lines + line;
        const Complex z = number_of(values_[first_ + place], operand_.dtype);
        return operand_.conjugate ? std::conj(z) : z;
    }

  private:
    const Operand& operand_;
    const HostValues& values_;
    int64_t k_;
    int64_t first_;
};

Complex addend_at(const Product& p, const Trial& trial, int64_t index) {
    if (!p.c) {
        return 0;
    }
    const int64_t source = broadcast_source(index, p.c->shape, p.result);
    return p.beta * number_of(trial.inputs[2][source], p.c->dtype);
}

bool batch_is_right(const Product& p, const Trial& trial, int64_t batch,
                    const std::vector<Complex>& weights) {
    const OperandLines a(p, p.a, trial, batch);
    const OperandLines b(p, p.b, trial, batch);
    std::vector<Complex> weighted_b(p.k);
    double b_energy = 0;
    for (int64_t k = 0; k < p.k; ++k) {
        for (int64_t column = 0; column < p.n(); ++column) {
            weighted_b[k] += p.alpha * b(column, k) * weights[column];
            b_energy += std::norm(p.alpha * b(column, k));
        }
    }
    for (int64_t row = 0; row < p.m(); ++row) {
        Complex residue = 0;
        double a_energy = 0;
        double c_energy = 0;
        for (int64_t k = 0; k < p.k; ++k) {
            residue -= a(row, k) * weighted_b[k];
            a_energy += std::norm(a(row, k));
        }
        for (int64_t column = 0; column < p.n(); ++column) {
            const int64_t index = (batch * p.m() + row) * p.n() + column;
            const Complex addend = addend_at(p, trial, index);
            residue += (trial.outputs[0][index] - addend) * weights[column];
            c_energy += std::norm(addend);
        }
        const double size = std::sqrt(a_energy * b_energy) + std::sqrt(c_energy);
        if (!is_rounding(std::abs(residue), size * (p.allows_tf32 ? 100 : 1), p.dtype)) {
            return false;
        }
    }
    return true;
}

Verdict test_product(const Stage& stage, const Trial& trial) {
    const Product p = product_of(stage);
    std::vector<Complex> weights;
    for (int64_t column = 0; column < p.n(); ++column) {
        // Squares in radians fall all round the circle, in no pattern that a tile could share.
        const auto root = static_cast<double>(column % 1'000'003);
        weights.push_back(std::polar(1.0, root * root));
    }
    for (int64_t batch = 0; batch < p.batches(); ++batch) {
        if (!batch_is_right(p, trial, batch, weights)) {
            return Verdict::wrong;
        }
    }
    return Verdict::right;
}

std::string product_job(const char* a, const char* b, const char* dtype) {
    return cat("[{op: random, shape: ", a, ", dtype: ", dtype, ", id: a}, {op: random, shape: ", b,
               ", dtype: ", dtype, ", seed: 1, id: b}, {op: matmul, in: [a, b]}]");
}

} // namespace

void add_self_check(Plugin& plugin) {
    add_identity<test_product>(plugin, "matmul");
    add_identity<test_product>(plugin, "matmul_unpacked");
    add_identity<test_product>(plugin, "matmul_gram");
    add_device_test(plugin, "a matrix product", product_job("[67, 45]", "[45, 71]", "float32"));
    add_device_test(plugin, "a complex matrix times a vector",
                    product_job("[37, 300]", "[300]", "complex64"));
}

} // namespace clweave::matmul
