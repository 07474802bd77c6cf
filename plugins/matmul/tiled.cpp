#include "kernels.hpp"
#include "methods.hpp"

namespace clweave::matmul {
namespace {

/// See tiled.cl.
struct Tiling {
    int64_t lanes_m, lanes_n;
    int64_t item_m, item_n;
    int64_t depth;

    [[nodiscard]] int64_t rows() const { return lanes_m * item_m; }
    [[nodiscard]] int64_t columns() const { return lanes_n * item_n; }
    [[nodiscard]] int64_t group() const { return lanes_m * lanes_n; }
    [[nodiscard]] bool large() const { return item_m * item_n > 16; }
};

/// Between equal costs, the earlier one is the default.
std::vector<Tiling> all_tilings(Dtype dtype) {
    std::vector<Tiling> list;
    if (size_of(dtype) == 4) {
        list = {{16, 16, 8, 8, 16}, {16, 16, 8, 8, 8}, {8, 16, 16, 8, 8}, {8, 16, 16, 8, 16},
                {16, 8, 8, 16, 8},  {16, 8, 8, 8, 16}, {8, 16, 8, 8, 16}, {16, 16, 16, 8, 8}};
    } else if (size_of(dtype) == 8) {
        list = {{16, 16, 8, 4, 8}, {16, 8, 8, 8, 8}};
    }
    const int64_t depth = size_of(dtype) == 4 ? 16 : 8;
    for (const auto& [lanes_m, lanes_n] :
         {std::pair{16, 16}, {32, 8}, {8, 32}, {8, 8}, {16, 4}, {4, 16}, {4, 4}}) {
        list.push_back({lanes_m, lanes_n, 4, 4, depth});
    }
    list.push_back({8, 8, 4, 4, 2 * depth});
    list.push_back({1, 1, 4, 4, 4});
    return list;
}

int64_t tile_count(const Product& p, const Tiling& t) {
    return p.batches() * ceil_div(p.m(), t.rows()) * ceil_div(p.n(), t.columns());
}

/// A second level of sums doubles their registers, so large tiles go without it where they can.
bool has_two_levels(const Product& p, const Device& device, const Tiling& t) {
    return !t.large() || (!is_double(p.dtype) && has_modest_result(p, device));
}

bool tiling_fits(const Product& p, const Device& device, const Tiling& t) {
    const int64_t local = 2 * t.depth * ((t.rows() + t.columns()) * size_of(p.dtype) + 32);
    const int64_t sum_bytes =
        t.item_m * t.item_n * size_of(p.dtype) * (has_two_levels(p, device, t) ? 2 : 1);
    return t.group() <= device.max_group_size && local <= device.local_bytes && sum_bytes <= 512 &&
           (!t.large() || tile_count(p, t) >= device.compute_units);
}

/// Instructions for one k, padding and idle lanes included. A load from local memory counts as 2
/// multiply-adds, and one from device memory as 16. Items gain nothing from more than 8 lines.
double tiling_cost(Product p, const Device& device, const Tiling& t) {
    // A narrow tile saves little on a long side, and would be one more program to build.
    for (int64_t* lines : {&p.a.lines, &p.b.lines}) {
        *lines = *lines > 32 ? ceil_div(*lines, 64) * 64 : *lines;
    }
    const auto share = [](int64_t a, int64_t b) {
        return static_cast<double>(a) / static_cast<double>(b);
    };
    const double each = 1 + share(2, std::min<int64_t>(t.item_m, 8)) +
                        share(2, std::min<int64_t>(t.item_n, 8)) +
                        share(16, std::min<int64_t>(t.rows(), 128)) +
                        share(16, std::min<int64_t>(t.columns(), 128));
    return each * static_cast<double>(tile_count(p, t) * t.rows() * t.columns()) *
           share(std::max(t.group(), device.simd_width), t.group());
}

Enqueue build_tiled(Builder& builder, const Product& whole, const Product& p, const Tiling& t) {
    const Device& device = builder.device();
    const int64_t wanted = device.compute_units * 512 / (tile_count(whole, t) * t.group());
    const Slices slices = slice_k(whole, {wanted, 128, 4096, t.depth});
    const int64_t chain = has_two_levels(whole, device, t) ? ceil_div(64 / p.parts(), t.depth) : 0;
    // A display's watchdog ends a long launch, so a unit gets 2^32 multiply-adds at a time.
    const int64_t waves = ceil_div(int64_t{1} << 32, t.rows() * t.columns() * slices.length);
    const auto source = render(kernels::tiled, {{"lanes_m", t.lanes_m},
                                                {"lanes_n", t.lanes_n},
                                                {"item_m", t.item_m},
                                                {"item_n", t.item_n},
                                                {"depth", t.depth},
                                                {"chain", chain}});
    return build_passes(builder, p, slices,
                        {{.kernel = {"matmul_tiled", source, {t.group()}},
                          .groups = tile_count(p, t) * slices.count,
                          .run_a = p.strip(),
                          .run_b = p.strip(),
                          .run_out = p.strip(),
                          .groups_at_once = waves * device.compute_units}});
}

} // namespace

Method tiled_method(const Product& p, const Device& device) {
    std::vector<Tiling> tilings = all_tilings(p.dtype);
    std::erase_if(tilings, [&](const Tiling& t) { return !tiling_fits(p, device, t); });
    if (tilings.empty()) {
        return {};
    }
    const auto cost = [&](const Tiling& t) { return tiling_cost(p, device, t); };
    std::ranges::stable_sort(tilings, {}, cost);
    const Tiling best = tilings[0];
    std::erase_if(tilings, [&](const Tiling& t) { return cost(t) > 1.6 * cost(best); });

    Method method{cat("tiled ", best.rows(), 'x', best.columns()), {}};
    for (const Tiling& t : tilings) {
        method.variants.push_back(
            {cat("tiles of ", t.rows(), 'x', t.columns(), 'x', t.depth, " in local memory, ",
                 t.item_m, 'x', t.item_n, " for each item"),
             ceil_div(p.n(), t.columns()) * p.batches() / p.a.matrices(),
             ceil_div(p.m(), t.rows()) * p.batches() / p.b.matrices(),
             [p, t](Builder& builder, const Product& part) {
                 return build_tiled(builder, p, part, t);
             }});
    }
    return method;
}

} // namespace clweave::matmul
