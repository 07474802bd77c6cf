// A run is one vector of complex values: neighbouring elements of a row, or the same element of
// neighbouring columns.
#include "emit/cpu_runs.hpp"

#include "emit/tile_code.hpp"
#include "kernels.hpp"

namespace fft {
namespace {

class RunWriter {
  public:
    RunWriter(const Transform& transform, const Tile& tile, const PassPlace& place)
        : t_(transform), tile_(tile), place_(place), run_(tile.vector / 2),
          vector_(cat(opencl_type(tile.real), tile.vector)),
          is_alone_(place.is_first && place.is_last) {}

    [[nodiscard]] std::string loads(Hook* hook) const {
        const Signal& signal = tile_.signal;
        const int64_t span = !tile_.columns_in ? signal.inputs()
                             : place_.is_first ? tile_.columns
                                               : place_.between_run;
        if (span < run_ || (place_.is_first && !is_alone_ && t_.signal.kind == Kind::to_real)) {
            return "";
        }
        const auto text = [&](const std::string& load, const std::string& soon) {
            return render(kernels::cpu_load_run, holes(tile_.columns_in, span, load, soon));
        };
        if (!place_.is_first) {
            return text(cat("return *(global const unaligned_", vector_, "*)", place_.between, ';'),
                        cat("clw_prefetch", place_.between, ';'));
        }
        const auto input = opencl_type(t_.input);
        hook->width = static_cast<int32_t>(run_);
        if (signal.kind != Kind::from_real || !signal.is_paired()) {
            const auto values = vector_of(
                [&](int64_t j) { return converted(cat("x[", j, ']'), t_.input, t_.complex()); });
            return text(cat(input, " x[", run_, "];\nload0_wide(", at("k"), ", x);\nreturn ",
                            values, t_.inverse ? " * " + each("(cplx)(1, -1)") : "", ';'),
                        cat("load0_soon(", at("k"), ");"));
        }
        if (tile_.columns_in) {
            return text(cat(input, " x[", run_, "], y[", run_, "];\nload0_wide(o, 2 * k, c, x);\n",
                            "load0_wide(o, 2 * k + 1, c, y);\nreturn ", vector_of([](int64_t j) {
                                return cat("(real)x[", j, "], (real)y[", j, ']');
                            }),
                            ';'),
                        "load0_soon(o, 2 * k, c), load0_soon(o, 2 * k + 1, c);");
        }
        hook->width *= 2;
        return text(cat(input, " x[", 2 * run_, "];\nload0_wide(o, 2 * k, x);\nreturn ",
                        vector_of([](int64_t j) {
                            return cat("(real)x[", 2 * j, "], (real)x[", 2 * j + 1, ']');
                        }),
                        ';'),
                    "load0_soon(o, 2 * k);");
    }

    [[nodiscard]] std::string stores(Hook* hook) const {
        const Signal& signal = t_.signal;
        const bool pairs = signal.kind == Kind::to_real && signal.is_paired();
        const int64_t span = !tile_.columns_out ? tile_.signal.outputs()
                             : place_.is_last   ? tile_.columns
                                                : place_.between_run;
        if (span < run_ || (place_.is_last && !is_alone_ && signal.kind == Kind::from_real) ||
            (place_.is_last && pairs && t_.inner > 1)) {
            return "";
        }
        const auto text = [&](const std::string& store, const std::string& soon) {
            auto all = holes(tile_.columns_out, span, store, soon);
            all.emplace_back("streams", streams(span));
            return render(kernels::cpu_store_run, all);
        };
        if (!place_.is_last) {
            return text(cat("*(global unaligned_", vector_, "*)", place_.between, " = value;"),
                        cat("clw_prefetch", place_.between, ';'));
        }
        hook->width = static_cast<int32_t>(pairs ? 2 * run_ : run_);
        const bool complex = signal.kind != Kind::to_real;
        std::vector<std::string> results;
        for (int64_t e = 0; e < tile_.vector; e += pairs ? 1 : 2) {
            results.push_back(
                cat("y.s", std::string_view("0123456789abcdef").substr(e, complex ? 2 : 1)));
        }
        const auto where = pairs ? cat("o, 2 * ((clw_index)k * ", tile_.columns, " + c)") : at("k");
        return text(cat("const ", vector_, " y = ", leaving(), ";\nconst ",
                        complex ? "cplx" : "real", " results[] = {", join(results),
                        "};\nstore0_stream(", where, ", results, streams);"),
                    cat("store0_soon(", where, ");"));
    }

  private:
    [[nodiscard]] std::string at(const char* k) const {
        return cat("o, ", k, tile_.columns_out ? ", c" : "");
    }

    [[nodiscard]] std::string vector_of(const std::function<std::string(int64_t)>& value) const {
        std::vector<std::string> values;
        for (int64_t j = 0; j < run_; ++j) {
            values.push_back(value(j));
        }
        return cat('(', vector_, ")(", join(values), ')');
    }

    [[nodiscard]] std::string each(const std::string& value) const {
        return vector_of([&](int64_t /*j*/) { return value; });
    }

    // The bits of fft::leaving, zeros' signs included.
    [[nodiscard]] std::string leaving() const {
        const double scale = result_scale(t_);
        if (scale == 1 && !t_.inverse) {
            return "value";
        }
        return cat("value * ", each(literal(t_.complex(), scale, t_.inverse ? -scale : scale)),
                   " + ", each(literal(t_.complex(), scale == 1 ? -0.0 : 0.0, 0)));
    }

    // Whether the result goes past the caches, which takes whole cache lines. A large array would
    // be gone from them before the next kernel wants it, and this saves reading each line first.
    [[nodiscard]] std::string streams(int64_t span) const {
        constexpr int64_t cached_bytes = 32 << 20;
        const int64_t value_bytes = size_of(t_.complex());
        return place_.is_last && span * value_bytes % 64 == 0
                   ? cat("limit >= ", cached_bytes / (tile_.signal.outputs() * value_bytes))
                   : "false";
    }

    // Whether a run ends in the span where it starts. A lone pass's span may be an argument.
    [[nodiscard]] std::string ends_within(int64_t span) const {
        return is_alone_ ? cat("clw_index_remainder(", span, ", first + (row) + ", run_ - 1,
                               ") >= ", run_ - 1)
                         : cat("(clw_uindex)(first + (row)) % ", span, " <= ", span - run_);
    }

    // Memory holds `span` values side by side.
    [[nodiscard]] std::vector<Hole> holes(bool columns, int64_t span, const std::string& move,
                                          const std::string& soon) const {
        return {{"pass", place_.name},
                {"vector", vector_},
                {"slab", place_.slab},
                {"column", place_.column},
                {"move", move},
                {"soon", soon},
                {"is_run", !columns || span % run_ == 0 ? "true" : ends_within(span)}};
    }

    const Transform& t_;
    const Tile& tile_;
    const PassPlace& place_;
    int64_t run_;
    std::string vector_;
    bool is_alone_;
};

} // namespace

std::string cpu_runs(const Transform& transform, const Tile& tile, const PassPlace& place,
                     std::vector<Hook>& hooks) {
    const auto hook = [&](bool is_output) {
        const auto found = std::ranges::find(hooks, is_output, &Hook::is_output);
        return found == hooks.end() ? nullptr : &*found;
    };
    if (tile.width == 1 && tile.columns_out) {
        return "";
    }
    const RunWriter writer(transform, tile, place);
    return writer.loads(hook(false)) + writer.stores(hook(true));
}

} // namespace fft
