#include "plan/plan.hpp"

#include "emit/ring.hpp"
#include "plan/stack.hpp"

#include <clweave/sdk/tune.hpp>

namespace fft {
namespace {

// A work-group of the ring waits at times, so another must fit beside it.
constexpr int64_t ring_items = 256;

class Planner {
  public:
    Planner(const Transform& transform, const Device& device, const Settings& settings)
        : t_(transform), device_(device), settings_(settings), cpu_(device.kind == CLW_DEVICE_CPU),
          value_bytes_(size_of(transform.complex())),
          slab_bytes_(transform.signal.length * transform.inner *
                      column_bytes(transform.signal, transform.real)) {}

    [[nodiscard]] std::optional<Plan> plan() const {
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
                return Plan{{*single}};
            }
        }
        for (int64_t count = std::max<int64_t>(settings_.least_passes, 2); divisible && count <= 16;
             ++count) {
            if (auto made = passes(count)) {
                return made;
            }
        }
        return std::nullopt;
    }

  private:
    // From real, the first pass has real columns and halves the data. To real, the passes transform
    // the pairs.
    [[nodiscard]] std::optional<Plan> passes(int64_t count) const {
        const bool from_real = t_.signal.kind == Kind::from_real;
        int64_t rest = from_real ? t_.signal.length : t_.signal.points();
        Factors lengths = even_split(rest, count);
        // As pairs, the first pass is half as long, so it takes the longest even length.
        if (const auto even = std::find_if(lengths.rbegin(), lengths.rend(),
                                           [](int64_t n) { return n % 2 == 0; });
            from_real && even != lengths.rend()) {
            std::swap(lengths.front(), *even);
        }
        const Signal first{from_real ? Kind::from_real : Kind::complex, lengths[0]};
        Plan plan{{}, rest / first.length * first.bins() * t_.inner};
        for (const int64_t length : lengths) {
            const bool last = plan.passes.size() + 1 == lengths.size();
            const Signal signal = plan.passes.empty() ? first : Signal{Kind::complex, length};
            const bool in_ring = length < t_.signal.points() && suits_ring();
            auto made = plan_tile({signal, t_.real, !last || t_.whole_inner > 1, true,
                                   in_ring ? t_.signal.length : 0},
                                  device_, settings_);
            if (!made || made->width < least_columns(signal, t_.real)) {
                return std::nullopt;
            }
            made->twist = last ? 0 : rest;
            made->columns = plan.slab / signal.bins();
            rest /= length;
            plan.passes.push_back(*made);
        }
        // Between its launches, a CPU keeps a few MiB in its last cache.
        plan.scratch_slabs =
            cpu_ ? std::clamp<int64_t>(device_.compute_units * (2 << 20) / slab_bytes_, 1, t_.outer)
                 : t_.outer;
        if (count == 2 && suits_ring()) {
            balance(plan.passes[0], plan.passes[1]);
            if (settings_.launches == Launches::automatic &&
                std::max(plan.passes[0].items(), plan.passes[1].items()) > ring_items) {
                Settings apart = settings_;
                apart.launches = Launches::one_for_each_pass;
                return Planner(t_, device_, apart).passes(count);
            }
            if (outgrows_cache() || settings_.launches == Launches::one_for_both) {
                plan.ring = ring(plan.passes[0], plan.passes[1]);
                plan.scratch_slabs = std::min(plan.ring->blocks * plan.ring->block_slabs, t_.outer);
            }
        }
        return plan;
    }

    [[nodiscard]] bool outgrows_cache() const {
        return t_.signal.length * t_.whole_inner * column_bytes(t_.signal, t_.real) *
                   t_.whole_outer >=
               128 << 20;
    }

    // The ring pays where a few slabs fit in a second-level cache of tens of MiB, and the array
    // does not. Its waits need forward progress and release order, which only NVIDIA's PTX
    // promises. A smaller batch gets the same tiles, so that every block of a stream rounds alike.
    [[nodiscard]] bool suits_ring() const {
        if (cpu_ || settings_.launches == Launches::one_for_each_pass) {
            return false;
        }
        const bool large_cache = device_.nvidia_capability == 80 ||
                                 (device_.nvidia_capability >= 89 && device_.compute_units >= 60);
        const int64_t slab = t_.signal.length * t_.whole_inner;
        return settings_.launches == Launches::one_for_both ||
               (large_cache && slab * value_bytes_ <= 8 << 20 && has_ring_ptx(device_, t_.real));
    }

    // The passes share a work-group, of which the smaller tile should not leave half idle.
    void balance(Tile& a, Tile& b) const {
        for (Tile* tile : {&a, &b}) {
            if (!settings_.segment_bytes && tile->items() > ring_items &&
                tile->width > 2 * least_columns(tile->signal, t_.real)) {
                tile->width /= 2;
            }
        }
        Tile& small = a.items() < b.items() ? a : b;
        const Tile& large = a.items() < b.items() ? b : a;
        while (2 * small.items() <= std::min(ring_items, device_.max_group_size) &&
               3 * small.items() <= 2 * large.items() &&
               2 * small.width * small.row_capacity() * small.value_bytes() <=
                   local_room(device_)) {
            small.width *= 2;
        }
    }

    [[nodiscard]] Ring ring(const Tile& a, const Tile& b) const {
        const int64_t lag_bytes = settings_.ring_lag_bytes.value_or(512 << 10);
        // Enough for the work-groups in flight, within a ring of about 32 MiB.
        const int64_t slack_bytes = settings_.ring_slack_bytes.value_or(
            std::max<int64_t>((26 << 20) - slab_bytes_ * 3 / 2, 0));
        Ring made{std::max<int64_t>(lag_bytes / slab_bytes_, 1)};
        made.uses_ptx = has_ring_ptx(device_, t_.real);
        made.discards = made.uses_ptx && !settings_.writes_ring_back && t_.whole_inner == 1 &&
                        b.padded * value_bytes_ % 128 == 0;
        made.tiles = std::max(ceil_div(made.block_slabs * a.columns, a.width),
                              ceil_div(made.block_slabs * b.columns, b.width));
        const int64_t tile_bytes = ceil_div(made.block_slabs * slab_bytes_, made.tiles);
        made.lag = made.tiles + lag_bytes / tile_bytes;
        made.blocks = 1 + ceil_div(made.lag + slack_bytes / tile_bytes, made.tiles);
        return made;
    }

    const Transform& t_;
    const Device& device_;
    Settings settings_;
    bool cpu_;
    int64_t value_bytes_;
    int64_t slab_bytes_;
};

} // namespace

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
