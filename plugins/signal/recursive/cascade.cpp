#include "recursive/cascade.hpp"

#include <cfloat>
#include <numeric>

namespace clweave::filters {
namespace {

// Squaring a matrix whose poles lie close together loses many digits, so it is done with 113 bits.
#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif

/// Row-major and square.
using Matrix = std::vector<Quad>;

Cascade cascade_of(const std::vector<ArrayType>& coefficients) {
    if (coefficients.size() == 1) {
        return {coefficients[0].count() / 6, 2};
    }
    return {1, std::max(coefficients[0].count(), coefficients[1].count()) - 1};
}

/// The rows of `sos`, or b and a as one row, padded to the same length.
std::vector<double> read_rows(Queue& queue, const std::vector<std::pair<Buffer, int64_t>>& ports,
                              const Cascade& cascade) {
    std::vector<double> rows;
    for (const auto& [buffer, count] : ports) {
        auto values = queue.read<double>(buffer, 0, count);
        values.resize(std::max(count, cascade.order + 1));
        rows.insert(rows.end(), values.begin(), values.end());
    }
    return rows;
}

/// Divides each row by its a[0], and negates its a.
std::vector<double> normalised(std::vector<double> rows, const Cascade& cascade, bool is_sos) {
    const int64_t half = cascade.order + 1;
    for (int64_t section = 0; section < cascade.sections; ++section) {
        double* row = &rows[section * 2 * half];
        const double first = row[half];
        if (is_sos && first != 1) {
            throw invalid("a section is b0, b1, b2, 1, a1, a2, and one has ", first,
                          " in place of the 1; divide the section by that");
        }
        if (first == 0) {
            throw invalid("a[0] is 0, and the filter is divided by it; drop the leading zeros");
        }
        for (int64_t k = 0; k < 2 * half; ++k) {
            row[k] /= k < half ? first : -first;
        }
    }
    return rows;
}

/// Takes one sample through the cascade, as recurrence.cl does.
void take_sample(const Cascade& cascade, const double* b, Quad x, Quad* state) {
    for (int64_t section = 0; section < cascade.sections; ++section) {
        const double* a = b + cascade.order + 1;
        const Quad y = b[0] * x + state[0];
        for (int64_t k = 1; k <= cascade.order; ++k) {
            state[k - 1] = b[k] * x + a[k] * y + (k < cascade.order ? state[k] : 0);
        }
        x = y;
        b += 2 * (cascade.order + 1);
        state += cascade.order;
    }
}

Matrix transition_matrix(const Cascade& cascade, const std::vector<double>& rows) {
    const int64_t n = cascade.states();
    Matrix matrix(n * n);
    for (int64_t column = 0; column < n; ++column) {
        std::vector<Quad> state(n);
        state[column] = 1;
        take_sample(cascade, rows.data(), 0, state.data());
        for (int64_t row = 0; row < n; ++row) {
            matrix[row * n + column] = state[row];
        }
    }
    return matrix;
}

/// An unstable filter's powers stop at the largest double. Unlike infinity, that leaves a state of
/// zeros at zero, so the silence before the signal is not spoilt.
Matrix squared(const Matrix& matrix, int64_t n) {
    Matrix square(matrix.size());
    for (int64_t entry = 0; entry < n * n; ++entry) {
        for (int64_t k = 0; k < n && matrix[entry] != 0; ++k) {
            square[entry / n * n + k] += matrix[entry] * matrix[entry % n * n + k];
        }
    }
    for (Quad& entry : square) {
        entry = std::clamp<Quad>(entry, -DBL_MAX, DBL_MAX);
    }
    return square;
}

/// The coefficients, and then each level's matrix.
std::vector<double> with_matrices(const Cascade& cascade, std::vector<double> filter) {
    Matrix matrix = transition_matrix(cascade, filter);
    int64_t power = 1;
    for (int64_t level = 0; level < tree_levels; ++level) {
        for (; power < node_length(level); power *= 2) {
            matrix = squared(matrix, cascade.states());
        }
        for (const Quad entry : matrix) {
            filter.push_back(static_cast<double>(entry));
        }
        for (const Quad entry : matrix) {
            filter.push_back(static_cast<double>(entry - static_cast<double>(entry)));
        }
    }
    return filter;
}

std::vector<double> steady_states(const Cascade& cascade, const std::vector<double>& rows) {
    std::vector<double> states(cascade.states());
    Quad x = 1;
    for (int64_t section = 0; section < cascade.sections; ++section) {
        const double* b = &rows[section * 2 * (cascade.order + 1)];
        const double* a = b + cascade.order + 1;
        const Quad y = x * std::accumulate(b, a, Quad{0}) /
                       -std::accumulate(a, a + cascade.order + 1, Quad{0});
        Quad state = 0;
        for (int64_t k = cascade.order; k > 0; --k) {
            state += b[k] * x + a[k] * y;
            states[section * cascade.order + k - 1] = static_cast<double>(state);
        }
        x = y;
    }
    return states;
}

Outputs infer_cascade(const Stage& stage) {
    const Cascade cascade = cascade_of(stage.inputs);
    const int64_t size = cascade.matrix_at(cascade.can_be_carried() ? tree_levels : 0);
    return std::vector<ArrayType>{{Dtype::float64, {size}}, {Dtype::float64, {cascade.states()}}};
}

/// The coefficients may be computed by earlier stages, so they are read back when the stage runs.
Enqueue prepare_cascade(const Stage& stage, Builder& builder) {
    const Cascade cascade = cascade_of(stage.inputs);
    std::vector<std::pair<Buffer, int64_t>> ports;
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        ports.emplace_back(builder.input(port), stage.input(port).count());
    }
    builder.note("prepares the filter on the host");
    return [cascade, ports, filter_port = builder.output(0), steady_port = builder.output(1),
            known = std::vector<double>(), filter = std::vector<double>()](Queue& queue) mutable {
        const auto rows = normalised(read_rows(queue, ports, cascade), cascade, ports.size() == 1);
        if (rows != known) {
            filter = cascade.can_be_carried() ? with_matrices(cascade, rows) : rows;
            known = rows;
        }
        queue.write(filter_port, 0, filter);
        if (cascade.states() > 0) {
            queue.write(steady_port, 0, steady_states(cascade, rows));
        }
    };
}

} // namespace

CascadeArrays add_cascade(Subgraph& graph, const std::vector<Array>& coefficients) {
    std::vector<Array> inputs;
    std::vector<ArrayType> types;
    for (const Array array : coefficients) {
        inputs.push_back(cast_to(graph, array, Dtype::float64));
        types.push_back(graph.type(array));
    }
    const Array filter = graph.add("cascade", inputs);
    return {cascade_of(types), filter, Array{static_cast<int32_t>(filter) + 1}};
}

void add_cascade_operation(Plugin& plugin) {
    plugin.operation("cascade", "Prepares a recursive filter for the kernels.")
        .flags(CLW_OP_PRIVATE)
        .input("b", only(Dtype::float64), "The numerator, or second-order sections")
        .input("a", only(Dtype::float64), "The denominator", CLW_PORT_OPTIONAL)
        .output("filter")
        .output("steady")
        .infer(infer_cascade)
        .prepare(prepare_cascade);
}

} // namespace clweave::filters
