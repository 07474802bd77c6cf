#include "plan/plan.hpp"

#include "emit/ring.hpp"
#include "plan/stack.hpp"

#include <clweave/sdk/tune.hpp>

namespace fft {
namespace {

// A work-group of the ring waits at times, so another must fit beside it.
constexpr int64_t ring_items = 256;

int64_t local_bytes(const Tile& tile) {
    return tile.width * tile.row_capacity() * size_of(complex_of(tile.real));
}

bool fits_twice(const Tile& tile, const Device& device) {
    return 2 * local_bytes(tile) <= local_room(device);
}

class Planner {
  public:
    Planner(const Transform& transform, const Device& device, const Settings& settings)
        : t_(transform), device_(device), settings_(settings),
          value_bytes_(size_of(transform.complex())) {}

    [[nodiscard]] std::optional<Plan> plan() const {
        if (t_.row != 0) {
            return as_matrix();
        }
        const Signal& signal = t_.signal;
        const bool columns = t_.whole_inner > 1;
        const bool divisible = is_smooth(signal.length) && signal.lines == 1 &&
                               (signal.kind != Kind::to_real || signal.is_paired());
        if (settings_.least_passes < 2 || !divisible) {
            // A smooth length has the choice of two passes, which beats a tile of very few columns.
            const int64_t least =
                divisible && columns ? std::min(t_.whole_inner, least_columns(signal, t_.real)) : 1;
            if (auto single = plan_tile({signal, t_.real, columns, columns}, device_, settings_);
                single && single->width >= least) {
                single->columns = t_.inner;
                return Plan{t_, settings_, {*single}};
            }
        }
        for (int64_t count = std::max<int64_t>(settings_.least_passes, 2); divisible && count <= 16;
             ++count) {
            if (auto made = passes(count)) {
                const auto three = count == 2 && reads_narrowly(*made) ? passes(3) : std::nullopt;
                return three && three->suits_ring ? three : made;
            }
        }
        return std::nullopt;
    }

  private:
    [[nodiscard]] bool allows(int64_t block) const {
        return allows_ring(device_, settings_, t_.real, block);
    }

    // A pass that reads lone sectors takes longer than two that share a ring.
    [[nodiscard]] bool reads_narrowly(const Plan& plan) const {
        const Tile& first = plan.passes[0];
        return first.width == least_columns(first.signal, t_.real) && !settings_.segment_bytes &&
               settings_.least_passes < 2 && settings_.launches == Launches::automatic;
    }

    // Long rows leave short columns, which have wide tiles and often need no exchange.
    [[nodiscard]] std::optional<Plan> as_matrix() const {
        Settings shape;
        shape.group_size = ring_items;
        shape.staging = Staging::direct;
        shape.twiddles = settings_.twiddles;
        auto rows = plan_tile({{Kind::complex, t_.row}, t_.real, false, false, 0, 0, t_.inverse},
                              device_, shape);
        if (!rows || device_.kind == CLW_DEVICE_CPU) {
            return std::nullopt;
        }
        const Signal down{Kind::complex, t_.signal.length / t_.row};
        const bool holds_column =
            device_.nvidia_capability != 0 && down.length * value_bytes_ <= 256;
        shape.most_points = std::max<int64_t>(rows->schedule.slots, holds_column ? down.length : 1);
        auto columns = plan_tile({down, t_.real, true, true}, device_, shape);
        if (!columns || columns->width < least_columns(down, t_.real)) {
            return std::nullopt;
        }
        while (2 * columns->items() <= rows->items() &&
               (columns->schedule.radices.size() == 1 || fits_twice(*columns, device_))) {
            columns->width *= 2;
        }
        rows->columns = down.length;
        columns->columns = t_.row;
        Plan plan{t_, settings_, {t_.inverse ? *rows : *columns, t_.inverse ? *columns : *rows}};
        plan.passes[0].twist = t_.signal.length;
        // Heavier passes lose more by sharing a launch than the cache saves.
        plan.suits_ring =
            allows(t_.signal.length) && rows->schedule.slots <= 16 && columns->schedule.lanes == 1;
        return plan;
    }

    // From real, the first pass has real columns and halves the data. To real, the passes transform
    // the pairs.
    [[nodiscard]] int64_t divided_length() const {
        return t_.signal.kind == Kind::from_real ? t_.signal.length : t_.signal.points();
    }

    [[nodiscard]] Factors even_lengths(int64_t count) const {
        Factors lengths = even_split(divided_length(), count);
        // As pairs, the first pass is half as long, so it takes the longest even length.
        if (const auto even = std::find_if(lengths.rbegin(), lengths.rend(),
                                           [](int64_t n) { return n % 2 == 0; });
            t_.signal.kind == Kind::from_real && even != lengths.rend()) {
            std::swap(lengths.front(), *even);
        }
        return lengths;
    }

    // The last pass writes the results of 128 bytes of the first pass's bins side by side, so a
    // ring's block must hold all that follows from these. The first pass takes the rest.
    [[nodiscard]] std::optional<Factors> lengths_around_ring() const {
        const int64_t n = divided_length();
        const int64_t longest_first = t_.signal.kind == Kind::from_real ? 2048 : 1024;
        const int64_t least = std::max(even_split(n, 3)[0], n * 128 / (ring_block_bytes / 2));
        for (const int64_t first : divisors(n)) {
            if (first >= std::min(least, longest_first) && first <= longest_first &&
                (first % 2 == 0 || t_.signal.kind != Kind::from_real) && t_.whole_inner == 1 &&
                allows(n / first * 128 / value_bytes_)) {
                const Factors rest = even_split(n / first, 2);
                return Factors{first, rest[0], rest[1]};
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Plan> passes(int64_t count) const {
        const auto for_ring = count == 3 ? lengths_around_ring()
                              : count == 2 && allows(t_.signal.length * t_.whole_inner)
                                  ? std::optional(even_lengths(count))
                                  : std::nullopt;
        if (auto made = for_ring ? tiles(*for_ring, true) : std::nullopt) {
            if (balance_tiles({&made->passes[count - 2], &made->passes.back()}, device_,
                              settings_)) {
                return made;
            }
        }
        return tiles(even_lengths(count), false);
    }

    // An inverse that mirrors the forward transform starts with the tiles that the other ends with,
    // so the two can share a pass. Columns of over 512 points are too narrow to be read first.
    [[nodiscard]] bool is_mirrored(const Factors& lengths) const {
        return t_.inverse && t_.signal.kind == Kind::complex && lengths.size() == 2 &&
               t_.whole_inner == 1 && device_.kind != CLW_DEVICE_CPU &&
               t_.signal.length * value_bytes_ <= ring_block_bytes &&
               (lengths[1] <= 512 || lengths[1] == lengths[0]);
    }

    [[nodiscard]] std::optional<Plan> tiles(Factors lengths, bool for_ring) const {
        const bool mirrored = is_mirrored(lengths);
        if (mirrored) {
            std::ranges::reverse(lengths);
        }
        int64_t rest = divided_length();
        const Signal first{t_.signal.kind == Kind::from_real ? Kind::from_real : Kind::complex,
                           lengths[0]};
        const int64_t slab = rest / first.length * first.bins() * t_.inner;
        const int64_t ring_length = lengths.size() == 2 ? t_.signal.length : rest / first.length;
        Plan plan{t_, settings_, {}, for_ring};
        for (const int64_t length : lengths) {
            const size_t later = lengths.size() - plan.passes.size() - 1;
            const Signal signal = plan.passes.empty() ? first : Signal{Kind::complex, length};
            const bool in_ring = for_ring && later < 2 && length < t_.signal.points();
            auto made = plan_tile({signal, t_.real, later > 0 || t_.whole_inner > 1, true,
                                   in_ring ? ring_length : 0, 0, mirrored},
                                  device_, settings_);
            if (!made || made->width < least_columns(signal, t_.real)) {
                return std::nullopt;
            }
            made->twist = later > 0 ? rest : 0;
            made->columns = slab / signal.bins();
            rest /= length;
            plan.passes.push_back(*made);
        }
        return plan;
    }

    const Transform& t_;
    const Device& device_;
    Settings settings_;
    int64_t value_bytes_;
};

} // namespace

// The ring pays where a few blocks fit in a second-level cache of tens of MiB. Its waits need
// forward progress and release order, which only NVIDIA's PTX promises.
bool allows_ring(const Device& device, const Settings& settings, Dtype real, int64_t block) {
    if (device.kind == CLW_DEVICE_CPU || settings.launches == Launches::one_for_each_pass) {
        return false;
    }
    const bool large_cache = device.nvidia_capability == 80 ||
                             (device.nvidia_capability >= 89 && device.compute_units >= 60);
    return settings.launches == Launches::one_for_both ||
           (large_cache && block * size_of(complex_of(real)) <= ring_block_bytes &&
            has_ring_ptx(device, real));
}

bool balance_tiles(const std::vector<Tile*>& tiles, const Device& device,
                   const Settings& settings) {
    int64_t largest = 0;
    for (Tile* tile : tiles) {
        const int64_t narrowest =
            tile->columns_out ? 2 * least_columns(tile->signal, tile->real) : 1;
        while (!settings.segment_bytes && tile->items() > ring_items && tile->width > narrowest) {
            tile->width /= 2;
            tile->split = local_bytes(*tile) > local_room(device);
        }
        largest = std::max(largest, tile->items());
    }
    // A smaller tile should not leave half of the work-group idle.
    for (Tile* tile : tiles) {
        while (2 * tile->items() <= std::min(ring_items, device.max_group_size) &&
               3 * tile->items() <= 2 * largest && fits_twice(*tile, device)) {
            tile->width *= 2;
        }
    }
    return largest <= ring_items || settings.launches == Launches::one_for_both;
}

std::optional<Plan> make_plan(const Transform& transform, const Device& device,
                              const Settings& settings) {
    auto plan = Planner(transform, device, settings).plan();
    Settings untuned;
    untuned.cpu_tile_bytes = settings.cpu_tile_bytes;
    return plan ? plan : Planner(transform, device, untuned).plan();
}

Plan plan_to_run(const Transform& transform, const Device& device) {
    Settings settings = parse_settings(tuning(device, tuning_key(transform)));
    settings.cpu_tile_bytes = std::min(settings.cpu_tile_bytes, lone_tile_bytes());
    const auto plan = make_plan(transform, device, settings);
    if (!plan && device.kind == CLW_DEVICE_CPU) {
        throw failure("a transform of ", transform.signal.length,
                      " points does not fit a stack of ", stack_bytes() >> 10,
                      " KiB; raise the limit with 'ulimit -s 8192'");
    }
    return plan.value();
}

} // namespace fft
