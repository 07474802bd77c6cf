#include "systems.hpp"

#include "kernels.hpp"

#include <bit>

namespace clweave::matmul {
namespace {

/// The number of the b that belongs to `system`.
std::string side_number(const Systems& systems) {
    if (element_count(systems.side_batch) == systems.count()) {
        return "system";
    }
    std::string sum = "0";
    const size_t skipped = systems.batch.size() - systems.side_batch.size();
    for (size_t axis = 0; axis < systems.side_batch.size(); ++axis) {
        if (const int64_t length = systems.side_batch[axis]; length != 1) {
            sum += cat(" + (system) / ", element_count(systems.batch, skipped + axis + 1),
                       skipped + axis == 0 ? "" : cat(" % ", length), " * ",
                       element_count(systems.side_batch, axis + 1));
        }
    }
    return sum;
}

/// How the columns of b are taken: `block` at a time, and `share` for each factoring.
struct ColumnPlan {
    int64_t block;
    int64_t share;
    int64_t shares;

    explicit ColumnPlan(const Systems& systems)
        : block(std::min<int64_t>(systems.columns, 8)), share(block * ceil_div(256, block)),
          shares(ceil_div(systems.columns, share)) {}
};

std::vector<Hook> all_hooks(const Systems& systems) {
    auto hooks = systems.load_hooks();
    hooks.push_back(systems.result_hook());
    return hooks;
}

Enqueue plan_serial(Builder& builder, const Systems& systems, Buffer failed) {
    const ColumnPlan columns(systems);
    const Kernel kernel = builder.kernel(
        {"solver_serial",
         systems.definitions() +
             render(kernels::solver_serial, {{"block", columns.block}, {"share", columns.share}}),
         {1},
         all_hooks(systems)});
    builder.note("a matrix to a work-item");
    return [=, groups = systems.count() * columns.shares](Queue& queue) {
        queue.launch(kernel, {groups}, {failed});
    };
}

/// The fewest matrices for a work-group that keep nine tenths of its lanes busy, or else as many as
/// fit. 0 if none does.
int64_t matrices_in_group(const Systems& systems, const Device& device) {
    constexpr int64_t fewest_items = 64;
    const int64_t n = systems.n;
    const int64_t local_bytes = (n * (n | 1) + 2 * (n + 3) + 16) * size_of(systems.dtype);
    const int64_t most = std::min(std::min<int64_t>(device.max_group_size, 256) / n,
                                  std::min<int64_t>(device.local_bytes, 48 << 10) / local_bytes);
    for (int64_t count = ceil_div(fewest_items, n); count < most; ++count) {
        if (10 * count * n >= 9 * ceil_div(count * n, device.simd_width) * device.simd_width) {
            return count;
        }
    }
    return most;
}

Enqueue plan_lanes(Builder& builder, const Systems& systems, int64_t matrices, Buffer failed) {
    const ColumnPlan columns(systems);
    const Kernel kernel = builder.kernel(
        {"solver_lanes",
         systems.definitions() +
             render(kernels::solver_lanes,
                    {{"systems", matrices}, {"block", columns.block}, {"share", columns.share}}),
         {matrices * systems.n},
         all_hooks(systems)});
    builder.note("a row to a work-item");
    return [=, count = systems.count()](Queue& queue) {
        queue.launch(kernel, {ceil_div(count, matrices) * columns.shares}, {failed, count});
    };
}

/// Right-looking elimination of [a, b], and then substitution from the last panel back.
class LargeSystems {
  public:
    LargeSystems(Builder& builder, const Systems& systems, Buffer failed)
        : systems_(systems), failed_(failed), height_(ceil_div(systems.n, panel) * panel),
          width_(height_ + (systems.is_cholesky
                                ? 0
                                : ceil_div(systems.columns, tile_columns) * tile_columns)),
          scratch_(
              builder.scratch(systems.dtype, element_count({systems.count(), height_, width_}))),
          pivots_(builder.scratch(Dtype::int32, systems.count() * panel)) {
        const bool is_cpu = builder.device().kind == CLW_DEVICE_CPU;
        const auto most_items = std::bit_floor<uint64_t>(builder.device().max_group_size);
        const auto lanes = static_cast<int64_t>(
            is_cpu
                ? 1
                : std::min(std::bit_floor<uint64_t>(std::min<int64_t>(height_, 1024)), most_items));
        group_size_ = is_cpu ? 1 : static_cast<int64_t>(std::min<uint64_t>(most_items, 128));
        tile_rows_ = is_cpu ? 64 / size_of(systems.dtype) : 4;
        const auto prefix =
            systems.definitions() +
            render(kernels::solver_blocks,
                   {{"panel", panel}, {"tile_rows", tile_rows_}, {"tile_columns", tile_columns}});
        const auto add = [&](const char* name, std::string_view text, int64_t items,
                             const std::vector<Hook>& hooks = {}) {
            return builder.kernel({cat("solver_blocks_", name), cat(prefix, text), {items}, hooks});
        };
        load_ = add("load", kernels::solver_blocks_load, group_size_, systems.load_hooks());
        store_ = add("store", kernels::solver_blocks_store, group_size_, {systems.result_hook()});
        update_ = add("update", kernels::solver_blocks_update, group_size_);
        panel_ = add("panel", render(kernels::solver_blocks_panel, {{"lanes", lanes}}), lanes);
        if (!systems.is_cholesky) {
            triangle_ = add("triangle",
                            render(kernels::solver_blocks_triangle,
                                   {{"unroll", is_cpu ? "" : "#pragma unroll"}}),
                            group_size_);
        }
        builder.note("panels of ", panel, " columns");
    }

    void operator()(Queue& queue) const {
        launch(queue, load_, height_ * width_ / tile_columns, {});
        for (int64_t first = 0; first < height_; first += panel) {
            const int64_t next = first + panel;
            queue.launch(panel_, {systems_.count()},
                         {scratch_, height_, width_, first, pivots_, failed_});
            if (!systems_.is_cholesky) {
                launch(queue, triangle_, width_ - next, {first, next, pivots_, int32_t{1}});
            }
            update(queue, first, next, height_, next);
        }
        for (int64_t first = height_ - panel; first >= 0 && !systems_.is_cholesky; first -= panel) {
            launch(queue, triangle_, width_ - height_, {first, height_, pivots_, int32_t{0}});
            update(queue, first, 0, first, height_);
        }
        launch(queue, store_, systems_.n * systems_.columns, {});
    }

  private:
    static constexpr int64_t panel = 16;
    static constexpr int64_t tile_columns = 4;

    /// With so many work-items for each system.
    void launch(Queue& queue, Kernel kernel, int64_t each, std::vector<Argument> arguments) const {
        const int64_t items = each * systems_.count();
        arguments.insert(arguments.begin(), {scratch_, height_, width_, items});
        queue.launch(kernel, {ceil_div(items, group_size_)}, arguments);
    }

    void update(Queue& queue, int64_t first, int64_t top, int64_t bottom, int64_t left) const {
        const int64_t down = (bottom - top) / tile_rows_;
        const int64_t across = (width_ - left) / tile_columns;
        launch(queue, update_, down * across, {first, top, left, down, across});
    }

    Systems systems_;
    Buffer failed_;
    int64_t height_;
    int64_t width_;
    Buffer scratch_;
    Buffer pivots_;
    int64_t group_size_ = 1;
    int64_t tile_rows_ = 1;
    Kernel load_{};
    Kernel panel_{};
    Kernel triangle_{};
    Kernel update_{};
    Kernel store_{};
};

} // namespace

std::string Systems::definitions() const {
    return render(
        kernels::solver,
        {{"element", dtype},
         {"real", real_of(dtype)},
         {"is_cholesky", is_cholesky},
         {"is_double", is_double(dtype)},
         {"is_complex", is_complex(dtype)},
         {"n", n},
         {"columns", columns},
         {"matrix_at", converted("load0(system, i, j)", matrix_dtype, dtype)},
         {"side_at", converted(cat("load1(", side_number(*this), ", i, j)"), side_dtype, dtype)}});
}

std::vector<Hook> Systems::load_hooks() const {
    std::vector hooks{load_hook(0, {count(), n, n})};
    if (!is_cholesky) {
        hooks.push_back(load_hook(1, {element_count(side_batch), n, columns}));
    }
    return hooks;
}

std::optional<Enqueue> plan_small_systems(Builder& builder, const Systems& systems, Buffer failed) {
    if (builder.device().kind == CLW_DEVICE_CPU) {
        return systems.n <= 64 ? std::optional(plan_serial(builder, systems, failed))
                               : std::nullopt;
    }
    // A row takes at most 128 registers, and the unrolled code grows as n squared.
    const bool row_fits = systems.n <= 96 && systems.n * size_of(systems.dtype) <= 512;
    const int64_t matrices = row_fits ? matrices_in_group(systems, builder.device()) : 0;
    return matrices > 0 ? std::optional(plan_lanes(builder, systems, matrices, failed))
                        : std::nullopt;
}

Enqueue plan_large_systems(Builder& builder, const Systems& systems, Buffer failed) {
    return LargeSystems(builder, systems, failed);
}

} // namespace clweave::matmul
