// Pieces of OpenCL C: exact constants, conversions and tables.
#pragma once

#include <clweave/abi/compute.h>
#include <clweave/sdk/array.hpp>

#include <cmath>
#include <cstddef>
#include <cstring>

namespace clweave {

/// A constant of a floating type, rounded once and written in hex.
inline std::string literal(Dtype dtype, double real, double imag = 0) {
    if (is_complex(dtype)) {
        return cat("((", opencl_type(dtype), ")(", literal(real_of(dtype), real), ", ",
                   literal(real_of(dtype), imag), "))");
    }
    const double value = is_double(dtype) ? real : static_cast<double>(static_cast<float>(real));
    if (!std::isfinite(value)) {
        const char* infinity = value < 0 ? "-INFINITY" : "INFINITY";
        return cat("((", opencl_type(dtype), ')', std::isnan(value) ? "NAN" : infinity, ')');
    }
    std::array<char, 32> digits{};
    char* end =
        std::to_chars(digits.begin(), digits.end(), std::abs(value), std::chars_format::hex).ptr;
    const auto text = cat("0x", std::string(digits.data(), end), is_double(dtype) ? "" : "f");
    return std::signbit(value) ? cat("(-", text, ')') : text;
}

/// `value` in another type, as NumPy's promotion does it: an integer wraps.
inline std::string converted(const std::string& value, Dtype from, Dtype to) {
    const auto type = opencl_type(to);
    if (from == to) {
        return value;
    }
    if (to == Dtype::boolean) {
        const auto zero = cat('(', opencl_type(real_of(from)), ")0");
        return cat("(uchar)", is_complex(from) ? "any" : "", "((", value, ") != ", zero, ')');
    }
    if (is_complex(to)) {
        return is_complex(from)
                   ? cat("convert_", type, '(', value, ')')
                   : cat("((", type, ")(", converted(value, from, real_of(to)), ", 0))");
    }
    return cat("((", type, ")(", value, is_complex(from) ? ").x)" : "))");
}

/// The variable `name` cast to another type: an integer saturates, and NaN gives 0.
inline std::string saturated(const std::string& name, Dtype from, Dtype to) {
    if (!is_integer(to) || from == to) {
        return converted(name, from, to);
    }
    const auto real = is_complex(from) ? cat(name, ".x") : name;
    const auto cast = cat("convert_", opencl_type(to), "_sat(", real, ')');
    return is_floating(from) ? cat("(isnan(", real, ") ? (", opencl_type(to), ")0 : ", cast, ')')
                             : cast;
}

/// "i0", "i1", ...
inline std::vector<std::string> coordinate_names(size_t rank, std::string_view prefix = "i") {
    std::vector<std::string> names;
    for (size_t axis = 0; axis < rank; ++axis) {
        names.push_back(cat(prefix, axis));
    }
    return names;
}

/// Constant data for the device.
struct Table {
    Dtype dtype = Dtype::float32;
    std::vector<std::byte> data;

    Table() = default;

    /// `values` must already have the layout of `element`.
    template <class T>
    Table(Dtype element, const std::vector<T>& values)
        : dtype(element), data(values.size() * sizeof(T)) {
        if (!data.empty()) {
            std::memcpy(data.data(), values.data(), data.size());
        }
    }

    /// Rounds numbers, or their real and imaginary parts in turn, to a floating dtype.
    template <class T> static Table rounded(Dtype element, const std::vector<T>& parts) {
        return is_double(element) ? Table(element, std::vector<double>(parts.begin(), parts.end()))
                                  : Table(element, std::vector<float>(parts.begin(), parts.end()));
    }

    [[nodiscard]] int64_t count() const { return std::ssize(data) / size_of(dtype); }
};

/// Borrows the table's data.
inline clw_table to_c(const Table& table) {
    return {sizeof(clw_table), static_cast<clw_dtype>(table.dtype), table.count(),
            table.data.data()};
}

/// A name in a kernel template, and what stands in its place.
struct Hole {
    std::string name;
    std::string code;

    Hole(std::string hole, std::string text) : name(std::move(hole)), code(std::move(text)) {}
    Hole(std::string hole, const char* text) : name(std::move(hole)), code(text) {}
    Hole(std::string hole, Dtype dtype) : Hole(std::move(hole), opencl_type(dtype)) {}
    Hole(std::string hole, float x) : Hole(std::move(hole), literal(Dtype::float32, x)) {}
    Hole(std::string hole, double x) : Hole(std::move(hole), literal(Dtype::float64, x)) {}
    template <std::integral T>
    Hole(std::string hole, T n)
        : Hole(std::move(hole), std::cmp_less(+n, 0) ? cat('(', n, ')') : cat(+n)) {}
};

} // namespace clweave
