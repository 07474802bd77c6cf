#include "systems.hpp"

#include "kernels.hpp"
#include "passes.hpp"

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
          moves_(builder.scratch(Dtype::int32, systems.count() * 3 * panel)),
          is_cpu_(builder.device().kind == CLW_DEVICE_CPU),
          most_items_(is_cpu_ ? 1 : power_below(builder.device().max_group_size)),
          group_size_(std::min<int64_t>(most_items_, 128)) {
        load_ =
            add(builder, "load", kernels::solver_blocks_load, group_size_, systems.load_hooks());
        store_ = add(builder, "store", kernels::solver_blocks_store, group_size_,
                     {systems.result_hook()});
        add_panel_kernels(builder);
        update_ = add_for_strips(builder, "update", kernels::solver_blocks_update, 256);
        if (!systems.is_cholesky) {
            back_ = add_for_strips(builder, "back", kernels::solver_blocks_back, 512);
        }
        builder.note("panels of ", panel, " columns");
    }

    void operator()(Queue& queue) const {
        launch(queue, load_, height_ * width_ / tile_columns);
        for (int64_t first = 0; first < height_; first += panel) {
            queue.launch(height_ - first <= rows_in_registers_ ? registers_ : panel_,
                         {systems_.count()}, {scratch_, height_, width_, first, moves_, failed_});
            if (first + panel < width_) {
                queue.launch(update_, {strips_from(first + panel)},
                             {scratch_, height_, width_, first, moves_});
            }
        }
        if (!systems_.is_cholesky) {
            queue.launch(back_, {strips_from(height_)}, {scratch_, height_, width_});
        }
        launch(queue, store_, systems_.n * systems_.columns);
    }

  private:
    static constexpr int64_t panel = 16;
    static constexpr int64_t tile_columns = 4;
    static constexpr int64_t strip = 8;

    Kernel add(Builder& builder, const char* name, std::string_view text, int64_t items,
               const std::vector<Hook>& hooks = {}) const {
        const auto blocks = render(kernels::solver_blocks,
                                   {{"panel", panel},
                                    {"tile_rows", is_cpu_ ? 64 / size_of(systems_.dtype) : 4},
                                    {"tile_columns", tile_columns}});
        return builder.kernel({cat("solver_blocks_", name),
                               cat(systems_.definitions(), blocks, text),
                               {items},
                               hooks});
    }

    /// One for the panels that fit a GPU's registers, and one for any others.
    void add_panel_kernels(Builder& builder) {
        const int64_t rows = power_below(2 * height_ - 1);
        if (const int64_t lanes = std::min({rows, most_items_, int64_t{512}}); lanes >= panel) {
            const int64_t each = std::min(rows / lanes, 16 / size_of(systems_.dtype));
            rows_in_registers_ = lanes * each;
            const auto text =
                render(kernels::solver_blocks_registers, {{"lanes", lanes}, {"rows", each}});
            registers_ = add(builder, "registers", text, lanes);
        }
        if (height_ > rows_in_registers_) {
            const int64_t lanes = std::min({power_below(height_), most_items_, int64_t{1024}});
            panel_ = add(builder, "panel", render(kernels::solver_blocks_panel, {{"lanes", lanes}}),
                         lanes);
        }
    }

    Kernel add_for_strips(Builder& builder, const char* name, std::string_view text,
                          int64_t most_lanes) const {
        const int64_t lanes =
            std::min({std::max<int64_t>(power_below(height_) / 4, 32), most_lanes, most_items_});
        const auto shared = render(
            kernels::solver_blocks_strip,
            {{"lanes", lanes}, {"strip", strip}, {"unroll", is_cpu_ ? "" : "_Pragma(\"unroll\")"}});
        return add(builder, name, cat(shared, text), lanes);
    }

    [[nodiscard]] int64_t strips_from(int64_t column) const {
        return systems_.count() * ceil_div(width_ - column, strip);
    }

    /// With so many work-items for each system.
    void launch(Queue& queue, Kernel kernel, int64_t each) const {
        const int64_t items = systems_.count() * each;
        queue.launch(kernel, {ceil_div(items, group_size_)}, {scratch_, height_, width_, items});
    }

    Systems systems_;
    Buffer failed_;
    int64_t height_;
    int64_t width_;
    Buffer scratch_;
    Buffer moves_;
    bool is_cpu_;
    int64_t most_items_;
    int64_t group_size_;
    int64_t rows_in_registers_ = 0;
    Kernel load_{};
    Kernel registers_{};
    Kernel panel_{};
    Kernel update_{};
    Kernel back_{};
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
