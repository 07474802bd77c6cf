// The operations solve and cholesky.
#include "systems.hpp"

#include <numeric>

namespace clweave::matmul {
namespace {

bool has_sides(const Stage& stage) { return stage.inputs.size() == 2; }
bool has_vector(const Stage& stage) { return has_sides(stage) && stage.input(1).rank() == 1; }

/// All but the last two axes.
ArrayType leading_axes(ArrayType type) {
    type.shape.resize(std::max<size_t>(type.rank(), 2) - 2);
    type.axes.resize(type.rank());
    return type;
}

bool are_unequal(int64_t a, int64_t b) { return a != b && a != unknown && b != unknown; }

void require_square(const ArrayType& a) {
    if (a.rank() < 2 || are_unequal(a.shape.back(), a.shape[a.rank() - 2])) {
        throw invalid("needs square matrices on the last two axes of a, but its shape is ",
                      shape_text(a.shape))
            .at("in");
    }
    if (leading_axes(a).count() > UINT32_MAX) {
        throw invalid("a has ", leading_axes(a).count(), " matrices; the limit is 2^32 - 1")
            .at("in");
    }
}

ArrayType infer_cholesky(const Stage& stage) {
    require_square(stage.input());
    return stage.input().with(stage.floating(stage.input().dtype));
}

ArrayType infer_solve(const Stage& stage) {
    const ArrayType& a = stage.input(0);
    const ArrayType& b = stage.input(1);
    require_square(a);
    const size_t rows = leading_axes(b).rank();
    if (b.rank() == 0 || are_unequal(b.shape[rows], a.shape.back())) {
        throw invalid("b must be a vector of ", a.shape.back(),
                      " elements, or matrices of as many ", "rows, but its shape is ",
                      shape_text(b.shape),
                      b.rank() > 1 && b.shape.back() == a.shape.back()
                          ? "; for a batch of vectors, add a last axis with {op: stack, axis: -1}"
                          : "")
            .at("in");
    }
    ArrayType result = broadcast({leading_axes(a), leading_axes(b)},
                                 promote(stage.floating(a.dtype), stage.floating(b.dtype)));
    result.shape.push_back(a.shape.back());
    result.axes.push_back(a.axes.back());
    if (!has_vector(stage)) {
        result.shape.push_back(b.shape.back());
        result.axes.push_back(b.axes.back());
    }
    if (std::ranges::count(result.shape, unknown) > 1) {
        throw invalid("the result ", shape_text(result.shape),
                      " would have two lengths that are unknown until the run; reduce one first")
            .at("in");
    }
    const auto is_stream = [](const ArrayType& x) { return !x.known() && x.bound == 0; };
    result.bound = result.known() || is_stream(a) || is_stream(b) ? 0 : std::max(a.bound, b.bound);
    return result;
}

size_t batch_rank(const Stage& stage) {
    return stage.output().rank() - (has_vector(stage) ? 1 : 2);
}

/// A matrix that several b share is factored once, with those side by side as its columns.
void expand_solve(const Stage& stage, Subgraph& graph) {
    const Shape& result = stage.output().shape;
    const size_t rows = batch_rank(stage);
    Shape own = leading_axes(stage.input(0)).shape;
    own.insert(own.begin(), rows - own.size(), 1);
    if (stage.output().count() == 0 || std::equal(own.begin(), own.end(), result.begin())) {
        return;
    }
    Shape order(result.size()); // the shared axes go after the rows
    std::iota(order.begin(), order.end(), 0);
    const auto shared = std::stable_partition(order.begin(), order.end(), [&](size_t axis) {
        return axis < rows ? own[axis] == result[axis] : axis == rows;
    });
    Shape full = stage.input(1).shape;
    full.insert(full.begin(), result.size() - full.size(), 1);
    Shape merged = full;
    merged.back() = 1;
    for (const int64_t axis : Shape(shared, order.end())) {
        merged[axis] = std::cmp_less(axis, rows) ? 1 : merged[axis];
        merged.back() *= result[axis];
    }
    Shape moved(result.size());
    Shape back(result.size());
    for (size_t k = 0; k < order.size(); ++k) {
        moved[k] = result[order[k]];
        back[order[k]] = static_cast<int64_t>(k);
    }
    const auto reshaped = [&](Array x, const Shape& shape) {
        return graph.add("reshape", {x}, options({{"shape", shape}}));
    };
    const auto transposed = [&](Array x, const Shape& axes) {
        return graph.add("transpose", {x}, options({{"axes", axes}}));
    };
    const Array sides = reshaped(transposed(reshaped(Subgraph::input(1), full), order), merged);
    graph.output(
        transposed(reshaped(graph.add("solve", {Subgraph::input(0), sides}), moved), back));
}

Systems systems_of(const Stage& stage) {
    const Shape& result = stage.output().shape;
    const ArrayType& b = stage.inputs.back();
    return {.is_cholesky = !has_sides(stage),
            .dtype = stage.output().dtype,
            .matrix_dtype = stage.input().dtype,
            .side_dtype = b.dtype,
            .batch = {result.begin(), result.begin() + static_cast<ptrdiff_t>(batch_rank(stage))},
            .side_batch = leading_axes(b).shape,
            .n = stage.input().shape.back(),
            .columns = has_vector(stage) ? 1 : result.back()};
}

void split_systems(const Stage& stage, Piece& piece) {
    const size_t rows = batch_rank(stage);
    const int64_t n = stage.input().shape.back();
    piece.output.set(rows, 0, n);
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        const Shape batch = leading_axes(stage.input(port)).shape;
        for (size_t axis = 0; axis < batch.size(); ++axis) {
            if (batch[axis] != 1) {
                piece.follow(port, axis, rows - batch.size() + axis);
            }
        }
    }
    if (!has_sides(stage)) {
        piece.output.set(rows + 1, 0, n);
    } else if (!has_vector(stage)) {
        piece.follow(1, stage.input(1).rank() - 1, rows + 1);
    }
    // About eight multiplications take the time of copying one element.
    const auto elements = static_cast<double>(piece.inputs[0].count() + piece.output.count());
    const int64_t passes = 1 + n / 8;
    piece.work = elements * static_cast<double>(passes * size_of(stage.output().dtype));
}

/// `number` counts the matrices of a chunk, which lies at `region` of the result.
Error unsolvable(const Systems& systems, size_t matrix_batch_rank, int64_t number,
                 const Region& region) {
    Shape index;
    for (size_t axis = systems.batch.size(); index.size() < matrix_batch_rank;) {
        --axis;
        index.insert(index.begin(), region.start[axis] + number % systems.batch[axis]);
        number /= systems.batch[axis];
    }
    return failure("the matrix ", index.empty() ? "" : cat("at index ", shape_text(index), ' '),
                   systems.is_cholesky ? "is not positive definite" : "is singular",
                   "; if it is a covariance, add a small value to its diagonal")
        .at("in");
}

Enqueue prepare_systems(const Stage& stage, Builder& builder) {
    const Systems systems = systems_of(stage);
    const Buffer failed = builder.scratch(Dtype::uint32, 1);
    const auto small = plan_small_systems(builder, systems, failed);
    return [=, launches = small ? *small : plan_large_systems(builder, systems, failed),
            rank = stage.input().rank() - 2](Queue& queue) {
        queue.zero(failed);
        launches(queue);
        if (const uint32_t code = queue.read<uint32_t>(failed, 0, 1)[0]; code != 0) {
            throw unsolvable(systems, rank, UINT32_MAX - code, queue.region());
        }
    };
}

Streaming systems_streaming(const Stage& stage) {
    const ArrayType& a = stage.input();
    if (has_sides(stage)) {
        stream_across(stage.input(1), {leading_axes(stage.input(1)).rank()});
    }
    return stream_across(a, {a.rank() - 2, a.rank() - 1});
}

Operation& add_solver(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_LATER_BUILT_IN)
        .input("a", all_types, "Square matrices on the last two axes")
        .stream(systems_streaming)
        .anchor()
        .split(split_systems)
        .prepare(prepare_systems);
}

} // namespace

void add_solvers(Plugin& plugin) {
    add_solver(plugin, "solve",
               "Finds x with a @ x = b, as numpy.linalg.solve. A singular matrix fails the run.")
        .input("b", all_types,
               "A vector if it is 1-D, and otherwise matrices; the axes before the last two "
               "broadcast with a's")
        .infer(infer_solve)
        .expand(expand_solve)
        .example("[{op: random, shape: [9, 5, 5], id: a}, {op: random, shape: [9, 5, 3], seed: 1, "
                 "id: b}, {op: solve, in: [a, b]}]");
    add_solver(
        plugin, "cholesky",
        "The lower triangular L with L @ conj(L).T = a, as numpy.linalg.cholesky. It reads "
        "only the lower triangle of a. A matrix that is not positive definite fails the run.")
        .infer(infer_cholesky)
        .example(
            "[{op: generate, shape: [9, 5, 5], expr: 1 + (i1 == i2) * (i0 + 1)}, {op: cholesky}]");
}

} // namespace clweave::matmul
