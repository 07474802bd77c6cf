// Element types and their promotion.
#pragma once

#include <clweave/sdk/error.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace clweave {

enum class Dtype : clw_dtype {
    boolean = CLW_BOOL,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float32,
    float64,
    complex64,
    complex128,
    float16 ///< for storage; see CLW_OP_FLOAT16
};

struct DtypeFacts {
    std::string_view name;
    std::string_view opencl;
    int64_t bytes;
};

inline constexpr std::array<DtypeFacts, CLW_FLOAT16 + 1> dtype_facts{{
    {"bool", "uchar", 1},
    {"int8", "char", 1},
    {"int16", "short", 2},
    {"int32", "int", 4},
    {"int64", "long", 8},
    {"uint8", "uchar", 1},
    {"uint16", "ushort", 2},
    {"uint32", "uint", 4},
    {"uint64", "ulong", 8},
    {"float32", "float", 4},
    {"float64", "double", 8},
    {"complex64", "float2", 8},
    {"complex128", "double2", 16},
    {"float16", "ushort", 2},
}};

constexpr const DtypeFacts& facts(Dtype t) { return dtype_facts.at(static_cast<size_t>(t)); }
inline std::string to_string(Dtype t) { return std::string(facts(t).name); }
inline std::string opencl_type(Dtype t) { return std::string(facts(t).opencl); }
constexpr int64_t size_of(Dtype t) { return facts(t).bytes; }

inline std::optional<Dtype> parse_dtype(std::string_view name) {
    for (size_t k = 0; k < dtype_facts.size(); ++k) {
        if (dtype_facts[k].name == name) {
            return static_cast<Dtype>(k);
        }
    }
    return std::nullopt;
}

constexpr bool is_signed(Dtype t) { return t >= Dtype::int8 && t <= Dtype::int64; }
constexpr bool is_unsigned(Dtype t) { return t >= Dtype::uint8 && t <= Dtype::uint64; }
constexpr bool is_integer(Dtype t) { return is_signed(t) || is_unsigned(t); }
constexpr bool is_real(Dtype t) { return t == Dtype::float32 || t == Dtype::float64; }
constexpr bool is_complex(Dtype t) { return t == Dtype::complex64 || t == Dtype::complex128; }
constexpr bool is_floating(Dtype t) { return t >= Dtype::float32; }
constexpr bool is_double(Dtype t) { return t == Dtype::float64 || t == Dtype::complex128; }

/// A set of dtypes: bit d stands for dtype d.
using DtypeSet = uint32_t;
constexpr DtypeSet only(Dtype t) { return 1U << static_cast<unsigned>(t); }
inline constexpr DtypeSet all_types = (1U << CLW_DTYPE_COUNT) - 1;
inline constexpr DtypeSet real_types = only(Dtype::float32) | only(Dtype::float64);
inline constexpr DtypeSet complex_types = only(Dtype::complex64) | only(Dtype::complex128);
inline constexpr DtypeSet floating_types = real_types | complex_types;
inline constexpr DtypeSet integer_types = all_types & ~floating_types & ~only(Dtype::boolean);

/// What `t` becomes in a floating operation: types of at most 16 bits give float32.
constexpr Dtype floating(Dtype t, bool wide = false) {
    if (is_floating(t) && t != Dtype::float16) {
        return t;
    }
    return size_of(t) <= 2 && !wide ? Dtype::float32 : Dtype::float64;
}

constexpr Dtype real_of(Dtype t) {
    if (!is_complex(t)) {
        return t;
    }
    return is_double(t) ? Dtype::float64 : Dtype::float32;
}

constexpr Dtype complex_of(Dtype t) {
    return is_double(floating(t)) ? Dtype::complex128 : Dtype::complex64;
}

/// NumPy's result_type, except that uint64 with a signed type is refused.
inline Dtype promote(Dtype a, Dtype b) {
    if (a > b) {
        std::swap(a, b);
    }
    if (b == Dtype::float16) {
        return promote(a == b ? Dtype::float32 : a, Dtype::float32);
    }
    if (is_floating(b)) {
        const Dtype real = is_double(floating(a)) || is_double(b) ? Dtype::float64 : Dtype::float32;
        return is_complex(b) ? complex_of(real) : real;
    }
    if (!is_signed(a) || !is_unsigned(b)) {
        return b;
    }
    if (b == Dtype::uint64) {
        throw invalid("no integer type holds both uint64 and ", a, "; cast one of them first");
    }
    const Dtype holds_b = b == Dtype::uint8 ? Dtype::int16 : Dtype::int32;
    return std::max(a, b == Dtype::uint32 ? Dtype::int64 : holds_b);
}

} // namespace clweave
