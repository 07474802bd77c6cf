// A tile's Stockham stages, as vector loops on one work-item of a CPU.
#include "emit/butterfly.hpp"
#include "emit/tile_code.hpp"
#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {
namespace {

// Transposes t[0] to t[lanes - 1] by swapping ever smaller blocks.
std::string transpose_code(int64_t lanes, const std::string& vector) {
    std::string text;
    for (int64_t block = lanes / 2; block > 0; block /= 2) {
        for (int64_t a = 0; a < lanes; ++a) {
            if ((a & block) != 0) {
                continue;
            }
            std::array<std::vector<std::string>, 2> mixed;
            for (int64_t e = 0; e < lanes; ++e) {
                mixed[0].push_back(cat("t[", a | (e & block), "].s", e & ~block));
                mixed[1].push_back(cat("t[", a | (e & block), "].s", e | block));
            }
            text += cat("swapped = (", vector, ")(", join(mixed[0]), ");\nt[", a | block, "] = (",
                        vector, ")(", join(mixed[1]), ");\nt[", a, "] = swapped;\n");
        }
    }
    return text;
}

class CpuWriter {
  public:
    CpuWriter(const Tile& tile, const Twist& twist) : tile_(tile), signal_(tile.signal) {
        code.declarations = common_code(tile.real);
        load();
        if (tile.uses_chirp()) {
            convolve_with_chirp();
        } else {
            stages();
        }
        store(twist);
        // An odd number of cache lines between the four planes keeps them out of each other's sets.
        const int64_t line = 64 / size_of(tile.real);
        const int64_t plane = (ceil_div((tile.padded + 1) * tile.width, line) / 2 * 2 + 5) * line;
        code.body =
            render(kernels::cpu_body, {{"width", tile.width}, {"plane", plane}, {"steps", steps_}});
    }

    TileCode code;

  private:
    void declare(const std::string& text) {
        if (code.declarations.find(text) == std::string::npos) {
            code.declarations += text;
        }
    }

    std::string vector_type(int64_t lanes) {
        auto name = cat(opencl_type(tile_.real), lanes > 1 ? cat(lanes) : "");
        declare(render(kernels::cpu_vector, {{"vector", name}, {"real", tile_.real}}));
        return name;
    }

    [[nodiscard]] int64_t lanes_within(int64_t count) const {
        return power_below(std::min(count, tile_.vector));
    }

    // Adds a step from the present array to the other.
    void step(std::string_view text, std::vector<Hole> holes) {
        holes.emplace_back("from", data_);
        holes.emplace_back("to", spare_);
        steps_ += render(text, holes);
        std::swap(data_, spare_);
    }

    // Sets element k of every row, for k in [first, last), from element `source`.
    void copy_elements(int64_t first, int64_t last, const std::string& source, const char* sign) {
        steps_ += cat("for (int k = ", first, "; k < ", last,
                      "; ++k) for (int row = 0; row < width; ++row) {\n", data_,
                      "[k * width + row] = ", data_, "[(", source, ") * width + row];\n", data_,
                      "[k * width + row + imag] = ", sign, data_, "[(", source,
                      ") * width + row + imag];\n}\n");
    }

    void tangle(int64_t length) {
        step(kernels::cpu_tangle, {{"half", signal_.points()},
                                   {"length", length},
                                   {"table", code.constants.add_roots(length, signal_.length)}});
    }

    void load() {
        steps_ += render(kernels::cpu_load, {{"length", signal_.inputs()},
                                             {"lanes", tile_.vector},
                                             {"vector", vector_type(tile_.vector)},
                                             {"to", data_}});
        if (signal_.kind == Kind::to_real && signal_.is_paired()) {
            tangle(signal_.points());
        } else if (signal_.kind == Kind::to_real) {
            copy_elements(signal_.bins(), signal_.length, cat(signal_.length, " - k"), "-");
        }
    }

    void store(const Twist& twist) {
        if (signal_.kind == Kind::from_real && signal_.is_paired()) {
            copy_elements(signal_.points(), signal_.points() + 1, "0", "");
            tangle(signal_.bins());
        }
        if (tile_.twist != 0) {
            steps_ += render(kernels::cpu_twist, {{"integer", root_integer(tile_.twist)},
                                                  {"column", twist.column},
                                                  {"length", signal_.outputs()},
                                                  {"root", twist.root},
                                                  {"data", data_}});
        }
        steps_ += render(kernels::cpu_store, {{"length", signal_.outputs()},
                                              {"lanes", tile_.vector},
                                              {"vector", vector_type(tile_.vector)},
                                              {"from", data_}});
    }

    // For each vector of butterflies and each output after the first: real parts, then imaginary.
    int64_t add_twiddles(int64_t radix, int64_t butterflies, int64_t lanes) {
        std::vector<long double> parts;
        for (int64_t at = 0; at < butterflies; at += lanes) {
            for (int64_t q = 1; q < radix; ++q) {
                parts.resize(parts.size() + 2 * lanes);
                for (int64_t e = 0; e < lanes; ++e) {
                    const Exact w =
                        root((std::min(at, butterflies - lanes) + e) * q, butterflies * radix);
                    parts[parts.size() - 2 * lanes + e] = w.real();
                    parts[parts.size() - lanes + e] = w.imag();
                }
            }
        }
        std::vector<Exact> packed;
        for (size_t k = 0; k < parts.size(); k += 2) {
            packed.emplace_back(parts[k], parts[k + 1]);
        }
        return code.constants.add(packed);
    }

    void stages() {
        int64_t stride = tile_.width;
        int64_t butterflies = tile_.padded;
        for (const int64_t radix : tile_.schedule.radices) {
            butterflies /= radix;
            const int64_t lanes = lanes_within(stride > 1 ? stride : std::min(radix, butterflies));
            const bool transposes = stride == 1 && lanes > 1;
            const auto vector = vector_type(lanes);
            const auto made = butterfly(radix, tile_.real, "split_" + vector, vector);
            declare(made.definition);
            step(transposes ? kernels::cpu_first_stage : kernels::cpu_stage,
                 {{"radix", radix},
                  {"butterflies", butterflies},
                  {"lanes", lanes},
                  {"vector", vector},
                  {"butterfly", made.name},
                  {"twiddles", add_twiddles(radix, butterflies, transposes ? lanes : 1)},
                  transposes ? Hole("transpose", transpose_code(lanes, vector))
                             : Hole("stride", stride)});
            stride *= radix;
        }
    }

    void multiply(int64_t length, int64_t padded, int64_t table, bool conjugate) {
        steps_ += render(kernels::cpu_multiply, {{"length", length},
                                                 {"padded", padded},
                                                 {"table", table},
                                                 {"conjugate", conjugate},
                                                 {"data", data_}});
    }

    // The inverse is the forward transform between two conjugations.
    void convolve_with_chirp() {
        const int64_t n = signal_.points();
        const int64_t table = code.constants.add(chirp(n));
        multiply(n, tile_.padded, table, false);
        stages();
        multiply(tile_.padded, tile_.padded, code.constants.add(chirp_spectrum(n, tile_.padded)),
                 true);
        stages();
        multiply(n, n, table, true);
    }

    const Tile& tile_;
    Signal signal_;
    std::string steps_;
    std::string data_ = "ping";
    std::string spare_ = "pong";
};

} // namespace

TileCode cpu_tile_code(const Tile& tile, const Twist& twist) { return CpuWriter(tile, twist).code; }

} // namespace fft
