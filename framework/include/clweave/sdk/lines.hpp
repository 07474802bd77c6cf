// Taking the lines of an array in the order of its memory, where a permutation of axes is fused in.
#pragma once

#include <clweave/sdk/text.hpp>

#include <numeric>

namespace clweave {

/// See clw_builder.get_run.
struct MemoryRun {
    int64_t step = 1;
    int64_t length = 1;
};

/// OpenCL C that divides an index by a length, which the host may make an argument.
inline std::string index_quotient(const std::string& index, int64_t length) {
    return length == 1 ? cat('(', index, ')')
                       : cat("clw_index_quotient(", length, ", ", index, ')');
}

inline std::string index_remainder(const std::string& index, int64_t length) {
    return length == 1 ? "0" : cat("clw_index_remainder(", length, ", ", index, ')');
}

/// An array [outer, count, inner] has outer * inner lines along `count`. Numbered as
/// [any, abreast, apart], those that differ only in the middle digit are neighbours in memory.
/// `abreast` is 1 where the neighbours are instead the elements of one line.
struct LineOrder {
    int64_t abreast = 1;
    int64_t apart = 1;

    static LineOrder of(MemoryRun run, int64_t outer, int64_t count, int64_t inner) {
        if (run.step == inner) {
            return {};
        }
        if (const int64_t slab = count * inner; run.step % slab == 0) {
            return {std::gcd(run.length, outer / (run.step / slab)), run.step / count};
        }
        return run.step > 1 && inner % run.step == 0
                   ? LineOrder{std::gcd(run.length, inner / run.step), run.step}
                   : LineOrder{inner};
    }

    bool operator==(const LineOrder&) const = default;

    /// OpenCL C for the number of a line, from its middle digit and its other two as one number.
    [[nodiscard]] std::string line(const std::string& others, const std::string& middle) const {
        if (apart == 1) {
            return cat('(', times(others, abreast), " + ", middle, ')');
        }
        const auto above = cat(times(index_quotient(others, apart), abreast), " + ", middle);
        return cat('(', times(above, apart), " + ", index_remainder(others, apart), ')');
    }

    /// The same for the line that comes at this place, if the middle digit runs fastest.
    [[nodiscard]] std::string line(const std::string& place) const {
        return line(index_quotient(place, abreast), index_remainder(place, abreast));
    }

  private:
    // A count of channels or a frame's size stays a constant. Other lengths change with the file.
    static std::string times(const std::string& index, int64_t length) {
        return length <= 32 || length > INT32_MAX || (length & (length - 1)) == 0
                   ? cat('(', index, ") * ", length)
                   : cat('(', index, ") * clw_length(", length, ')');
    }
};

} // namespace clweave
