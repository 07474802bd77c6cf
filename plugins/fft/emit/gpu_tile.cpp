// A tile's Stockham stages, in the registers and local memory of a GPU.
#include "emit/butterfly.hpp"
#include "emit/gpu_registers.hpp"
#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {
namespace {

class GpuWriter {
  public:
    GpuWriter(const Tile& tile, const Twist& twist, bool as_row)
        : tile_(tile), signal_(tile.signal), radices_(tile.schedule.radices), as_row_(as_row),
          v_(tile, code) {
        code.declarations = common_code(tile.real);
        if (radices_.empty()) {
            radices_.push_back(1);
        }
        load();
        if (tile.uses_chirp()) {
            convolve_with_chirp();
        } else {
            stages();
        }
        if (tile.relays) {
            transform_again();
        }
        store(twist);
    }

    TileCode code;

  private:
    [[nodiscard]] std::string function(const char* name) const {
        return cat(name, '_', opencl_type(tile_.real));
    }
    [[nodiscard]] Layout of_radix(int64_t radix, bool across) const {
        return {radix, tile_.padded / radix, across};
    }

    void tangle(int64_t count, const Layout& next, int64_t length) {
        const int64_t half = signal_.points();
        if (v_.can_pair(next)) {
            const int64_t roots = code.constants.add_roots(half / 2 + 1, signal_.length);
            v_.in_pairs(half, count, next, length,
                        cat(function("tangle_both"), "(&low, &high, table0[", roots, " + k]);"));
            return;
        }
        // The transform of the pairs is periodic, so its element `half` is its element 0.
        const auto wrapped = [&](const std::string& k) {
            return count > half ? k : cat('(', k, " == ", half, " ? 0 : ", k, ')');
        };
        const auto both =
            v_.gather(count, next, length, {wrapped("k"), wrapped(cat(half, " - k"))});
        v_.each(length,
                cat(v_.name, "[j] = ", function("tangle"), '(', both[0], "[j], ", both[1],
                    "[j], table0[", code.constants.add_roots(length, signal_.length), " + k]);"));
    }

    void load() {
        const int64_t count = signal_.inputs();
        const Layout first = of_radix(radices_.front(), tile_.columns_in && !tile_.staged_in);
        const Layout entry =
            tile_.staged_in ? of_radix(radices_.front(), tile_.columns_out) : first;
        const bool direct = !as_row_ && !tile_.staged_in && signal_.kind != Kind::to_real;
        v_.start(direct ? first : Layout{1, count, tile_.columns_in, tile_.staged_in});
        v_.each(count, cat(v_.name, "[j] = LOAD(row, k);"));
        if (signal_.kind != Kind::to_real) {
            v_.move(entry, count);
        } else if (signal_.is_paired()) {
            tangle(count, entry, signal_.points());
        } else {
            v_.gather(count, entry, signal_.length, {cat("min(k, ", signal_.length, " - k)")});
            v_.each(signal_.length,
                    cat("if (k >= ", count, ") ", v_.name, "[j].y = -", v_.name, "[j].y;"));
        }
    }

    void stages() {
        int64_t span = 1;
        for (size_t s = 0; s < radices_.size(); ++s) {
            stage(radices_[s], span);
            if (s + 1 < radices_.size()) {
                v_.exchange(span, of_radix(radices_[s + 1], tile_.columns_out));
            }
            span *= radices_[s];
        }
    }

    // Once a plane's columns are done, its lines are interleaved, and each starts afresh.
    void stage(int64_t radix, int64_t joined) {
        const int64_t step = joined < signal_.lines ? 1 : signal_.lines;
        const int64_t span = joined / step;
        std::vector<Exact> twiddles;
        for (int64_t at = span; span > 1 && at < radix * span; ++at) {
            twiddles.push_back(root(at / span * (at % span), span * radix));
        }
        const auto made = butterfly(radix, tile_.real, opencl_type(complex_of(tile_.real)),
                                    opencl_type(tile_.real));
        if (code.declarations.find(made.definition) == std::string::npos) {
            code.declarations += made.definition;
        }
        code.body += render(kernels::gpu_stage, {{"radix", radix},
                                                 {"span", span},
                                                 {"step", step},
                                                 {"turns", v_.slots(v_.layout) / radix},
                                                 {"map", v_.layout.map()},
                                                 {"lanes", tile_.schedule.lanes},
                                                 {"powers", tile_.powers},
                                                 {"real", tile_.real},
                                                 {"twiddles", code.constants.add(twiddles)},
                                                 {"v", v_.name},
                                                 {"butterfly", made.name}});
    }

    void multiply(int64_t length, int64_t table, bool conjugate) {
        const auto value = cat(v_.name, "[j]");
        v_.each(length, cat(value, " = ", function("times"), '(',
                            conjugate ? cat("(cplx)(", value, ".x, -", value, ".y)") : value,
                            ", table0[", table, " + k]);"));
    }

    // The inverse is the forward transform between two conjugations. With its radices reversed, it
    // starts from the layout in which the first transform ends.
    void convolve_with_chirp() {
        const int64_t n = signal_.points();
        const int64_t table = code.constants.add(chirp(n));
        multiply(n, table, false);
        stages();
        multiply(tile_.padded, code.constants.add(chirp_spectrum(n, tile_.padded)), true);
        std::ranges::reverse(radices_);
        stages();
        multiply(n, table, true);
    }

    // With its radices reversed, a second transform starts from the layout in which the first ends.
    void transform_again() {
        v_.each(tile_.padded, cat(v_.name, "[j] = RELAY(row, k, ", v_.name, "[j]);"));
        std::ranges::reverse(radices_);
        stages();
    }

    void apply_twist(const Twist& twist) {
        // After a tangle, a lane's slots are `lanes` apart, like the outputs of one long butterfly.
        const Layout& held = v_.layout;
        const Layout now =
            held.radix > 1 ? held : Layout{v_.slots(held), tile_.schedule.lanes, held.across};
        code.body += cat("const int row = row_", now.map(), ";\n",
                         render(kernels::gpu_twist, {{"integer", root_integer(tile_.twist)},
                                                     {"column", twist.column},
                                                     {"radix", now.radix},
                                                     {"root", twist.root},
                                                     {"butterflies", now.butterflies},
                                                     {"turns", v_.slots(now) / now.radix},
                                                     {"map", now.map()},
                                                     {"lanes", tile_.schedule.lanes},
                                                     {"real", tile_.real},
                                                     {"v", v_.name}}));
    }

    void store(const Twist& twist) {
        const int64_t count = signal_.outputs();
        const Layout exit{1, count, tile_.columns_out, tile_.staged_out};
        if (signal_.kind == Kind::from_real && signal_.is_paired()) {
            tangle(signal_.points(), exit, count);
        } else if (signal_.lines > 1) {
            v_.transpose(signal_.lines, exit);
        } else if (as_row_ || tile_.staged_out) {
            v_.move(exit, count);
        }
        if (tile_.twist != 0) {
            apply_twist(twist);
        }
        v_.each(count, cat("STORE(row, k, ", v_.name, "[j]);"));
    }

    const Tile& tile_;
    Signal signal_;
    Factors radices_;
    bool as_row_;
    Registers v_;
};

} // namespace

TileCode gpu_tile_code(const Tile& tile, const Twist& twist, bool as_row) {
    return GpuWriter(tile, twist, as_row).code;
}

} // namespace fft
