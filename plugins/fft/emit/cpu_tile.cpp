// A tile's Stockham stages, as vector loops on one work-item of a CPU.
#include "emit/butterfly.hpp"
#include "emit/tile_code.hpp"
#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {
namespace {

// The bytes by which fetching runs ahead of loading, at the least.
constexpr int64_t fetch_distance = 4096;
// A larger tile would push the present one out of the second cache.
constexpr int64_t largest_fetched_tile = 128 << 10;

std::string lane(int64_t e) { return cat(".s", "0123456789abcdef"[e]); }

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
                mixed[0].push_back(cat("t[", a | (e & block), ']', lane(e & ~block)));
                mixed[1].push_back(cat("t[", a | (e & block), ']', lane(e | block)));
            }
            text += cat("swapped = (", vector, ")(", join(mixed[0]), ");\nt[", a | block, "] = (",
                        vector, ")(", join(mixed[1]), ");\nt[", a, "] = swapped;\n");
        }
    }
    return text;
}

class CpuWriter {
  public:
    CpuWriter(const Tile& tile, const Twist& twist)
        : tile_(tile), signal_(tile.signal), width_(std::min(tile.width, tile.vector)) {
        code.declarations = common_code(tile.real);
        vector_ = vector_type(tile.vector);
        load();
        if (tile.uses_chirp()) {
            convolve_with_chirp();
        } else {
            stages();
        }
        store(twist);
        write_body();
    }

    TileCode code;

  private:
    void write_body() {
        // An odd number of cache lines between the planes keeps them out of each other's sets.
        const int64_t line = 64 / size_of(tile_.real);
        const int64_t elements = ceil_div(tile_.padded + 1, tile_.vector / 2) * (tile_.vector / 2);
        // Columns wait in a slot for each group. A group that ends in the other slot takes the one
        // that the group before has left.
        const bool waits = has_columns(tile_.columns_out);
        code.body = render(kernels::cpu_body,
                           {{"vector", vector_},
                            {"lanes", tile_.vector},
                            {"width", width_},
                            {"tile_width", tile_.width},
                            {"plane", (ceil_div(elements * width_, line) / 2 * 2 + 5) * line},
                            {"across", vector_type(width_)},
                            {"slots", waits ? tile_.width / width_ + 1 : 1},
                            {"ping", waits ? "slots + (group + 1) * slot" : "slots"},
                            {"pong", !waits            ? "spare"
                                     : data_ == "pong" ? "slots + group * slot"
                                                       : "slots"},
                            {"later", tile_.width * ceil_div(fetch_distance, tile_bytes())},
                            {"load_columns", load_columns_},
                            {"steps", steps_},
                            {"store_columns", store_columns_}});
    }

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

    // Adds a step from the present slot to the other, or to itself.
    void step(std::string_view text, std::vector<Hole> holes, bool in_place = false) {
        holes.emplace_back("from", data_);
        if (!in_place) {
            std::swap(data_, spare_);
        }
        holes.emplace_back("to", data_);
        steps_ += render(text, holes);
    }

    // Sets element k of every row, for k in [first, last), from element `source`.
    void copy_elements(int64_t first, int64_t last, const std::string& source, const char* sign) {
        const auto to = cat('(', data_, ", k) = ");
        const auto from = cat('(', data_, ", ", source, ')');
        steps_ += cat("for (int k = ", first, "; k < ", last, "; ++k) RE", to, "RE", from, ", IM",
                      to, sign, "IM", from, ";\n");
    }

    void tangle(int64_t length) {
        step(kernels::cpu_tangle, {{"half", signal_.points()},
                                   {"length", length},
                                   {"table", code.constants.add_roots(length, signal_.length)}});
    }

    [[nodiscard]] bool has_columns(bool in_memory) const { return in_memory && width_ > 1; }

    [[nodiscard]] int64_t tile_bytes() const {
        return tile_.width * signal_.points() * size_of(complex_of(tile_.real));
    }

    // The cache lines of the next tile that each turn of one loop fetches.
    [[nodiscard]] int64_t fetches(int64_t turns) const {
        if (tile_.columns_out || tile_bytes() > largest_fetched_tile) {
            return 0;
        }
        const int64_t loops = std::ssize(tile_.schedule.radices) * (tile_.uses_chirp() ? 2 : 1) +
                              (width_ > 1 ? 2 : 0);
        return ceil_div(width_ * signal_.points() * size_of(complex_of(tile_.real)),
                        64 * loops * turns);
    }

    // The elements by which columns are fetched early.
    [[nodiscard]] int64_t ahead(int64_t length) const {
        return std::min(ceil_div(fetch_distance, tile_.width * size_of(complex_of(tile_.real))),
                        length);
    }

    void declare_transposition(int64_t lanes) {
        const auto vector = vector_type(lanes);
        declare(render(kernels::cpu_transpose,
                       {{"vector", vector}, {"swaps", transpose_code(lanes, vector)}}));
    }

    std::vector<Hole> row_holes(int64_t length) {
        declare_transposition(tile_.vector);
        return {{"length", length},
                {"vector", vector_},
                {"spare", spare_},
                {"fetches", fetches(ceil_div(length, tile_.vector / 2))}};
    }

    void load() {
        const int64_t length = signal_.inputs();
        if (has_columns(tile_.columns_in)) {
            load_columns_ =
                render(kernels::cpu_load_columns, {{"length", length}, {"ahead", ahead(length)}});
        } else if (width_ > 1) {
            auto holes = row_holes(length);
            holes.emplace_back("to", data_);
            steps_ += render(kernels::cpu_load_rows, holes);
        } else {
            steps_ += render(kernels::cpu_load, {{"length", length}, {"to", data_}});
        }
        if (signal_.kind == Kind::to_real) {
            // A real signal has no imaginary part in its first bin or its Nyquist bin.
            steps_ += cat("IM(", data_, ", 0) = IM(", data_, ", ",
                          signal_.is_paired() ? signal_.points() : 0, ") = 0;\n");
        }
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
        const int64_t length = signal_.outputs();
        const Hole low("low", interleaved(0));
        const Hole high("high", interleaved(tile_.vector / 2));
        if (has_columns(tile_.columns_out)) {
            store_columns_ =
                render(kernels::cpu_store_columns, {{"length", length},
                                                    {"ahead", ahead(length)},
                                                    {"first_slot", data_ == "ping" ? 1 : 0},
                                                    low,
                                                    high});
        } else if (width_ > 1) {
            auto holes = row_holes(length);
            holes.emplace_back("from", data_);
            steps_ += render(kernels::cpu_store_rows, holes);
        } else {
            steps_ += render(kernels::cpu_store, {{"length", length}, {"from", data_}, low, high});
        }
    }

    // A run from the vectors x and y, starting at one of their lanes.
    [[nodiscard]] std::string interleaved(int64_t first) const {
        std::vector<std::string> parts;
        for (int64_t e = first; e < first + tile_.vector / 2; ++e) {
            parts.push_back(cat('x', lane(e), ", y", lane(e)));
        }
        return cat("((vector_t)(", join(parts), "))");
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
        int64_t stride = width_;
        int64_t butterflies = tile_.padded;
        for (const int64_t radix : tile_.schedule.radices) {
            butterflies /= radix;
            const int64_t lanes = lanes_within(stride > 1 ? stride : std::min(radix, butterflies));
            const bool transposes = stride == 1 && lanes > 1;
            const auto vector = vector_type(lanes);
            const auto made = butterfly(radix, tile_.real, "split_" + vector, vector);
            declare(made.definition);
            const int64_t turns =
                transposes ? ceil_div(butterflies, lanes) : butterflies * ceil_div(stride, lanes);
            std::vector<Hole> holes{
                {"radix", radix},
                {"butterflies", butterflies},
                {"lanes", lanes},
                {"vector", vector},
                {"butterfly", made.name},
                {"fetches", fetches(turns)},
                {"twiddles", add_twiddles(radix, butterflies, transposes ? lanes : 1)}};
            if (transposes) {
                declare_transposition(lanes);
            } else {
                holes.emplace_back("stride", stride);
            }
            // The last stage writes what it has just read, unless its vectors overlap.
            step(transposes ? kernels::cpu_first_stage : kernels::cpu_stage, holes,
                 butterflies == 1 && stride % lanes == 0);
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
    int64_t width_; ///< of a group
    std::string vector_;
    std::string load_columns_;
    std::string steps_;
    std::string store_columns_;
    std::string data_ = "ping";
    std::string spare_ = "pong";
};

} // namespace

TileCode cpu_tile_code(const Tile& tile, const Twist& twist) { return CpuWriter(tile, twist).code; }

} // namespace fft
