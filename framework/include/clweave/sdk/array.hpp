// Shapes, axes and the types of arrays.
#pragma once

#include <clweave/sdk/dtype.hpp>

#include <vector>

namespace clweave {

using Shape = std::vector<int64_t>;
inline constexpr int64_t unknown = CLW_UNKNOWN;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

/// "[2, ?, 3]"
inline std::string shape_text(const Shape& shape) {
    std::vector<std::string> lengths;
    for (const int64_t length : shape) {
        lengths.push_back(length == unknown ? "?" : cat(length));
    }
    return cat('[', join(lengths), ']');
}

inline bool is_known(const Shape& shape) { return std::ranges::count(shape, unknown) == 0; }

/// The product of the lengths in [first, last), or `unknown`. Refuses 2^58 and more.
inline int64_t element_count(const Shape& shape, size_t first = 0, size_t last = CLW_MAX_RANK) {
    constexpr int64_t most = (int64_t{1} << 58) - 1;
    int64_t count = 1;
    bool known = true;
    bool empty = false;
    for (size_t axis = first; axis < std::min(last, shape.size()); ++axis) {
        known = known && shape[axis] != unknown;
        empty = empty || shape[axis] == 0;
        if (shape[axis] > most / count) {
            throw invalid("the shape ", shape_text(shape), " has 2^58 elements or more");
        }
        count *= std::max<int64_t>(shape[axis], 1);
    }
    if (empty) {
        return 0;
    }
    return known ? count : unknown;
}

/// Where an axis's elements lie; see clw_array.
struct Axis {
    std::string unit;
    double start = 0;
    double step = 1;
    double period = 0;
    double centre = 0;
    bool operator==(const Axis&) const = default;
};

struct ArrayType {
    Dtype dtype = Dtype::float32;
    Shape shape;
    std::vector<Axis> axes; ///< one for each length
    double rate = 0;        ///< samples a second of the signal behind this array, or 0
    int64_t bound = 0;      ///< the most that an unknown length can be; 0 for a stream

    ArrayType() = default;
    ArrayType(Dtype element, Shape lengths)
        : dtype(element), shape(std::move(lengths)), axes(shape.size()) {}

    [[nodiscard]] size_t rank() const { return shape.size(); }
    [[nodiscard]] bool known() const { return is_known(shape); }
    [[nodiscard]] int64_t count() const { return element_count(shape); }
    [[nodiscard]] int64_t bytes() const { return count() * size_of(dtype); }

    [[nodiscard]] ArrayType with(Dtype element) const {
        ArrayType result = *this;
        result.dtype = element;
        return result;
    }

    /// Resolves an axis that may count from the end; an error points at `option`.
    [[nodiscard]] size_t axis(int64_t index, const std::string& option = "axis") const {
        const auto n = static_cast<int64_t>(rank());
        if (index < -n || index >= n) {
            throw invalid("axis ", index, " is out of range for the shape ", shape_text(shape),
                          n == 0 ? "; reshape the scalar to [1] first"
                                 : cat("; use ", -n, " to ", n - 1))
                .at(option);
        }
        return static_cast<size_t>(index < 0 ? index + n : index);
    }

    /// The length of an axis that the operation cannot do without.
    [[nodiscard]] int64_t needed_length(size_t index) const {
        if (shape.at(index) == unknown) {
            throw invalid(
                "needs the length of axis ", index, " of ", shape_text(shape),
                ", which is unknown until the run; cut it into frames or reduce it first");
        }
        return shape[index];
    }
};

/// "float32[2, 3]"
inline std::string to_string(const ArrayType& type) {
    return cat(type.dtype, shape_text(type.shape));
}

/// NumPy's broadcasting. An unknown length that meets a known one is checked when it is known.
inline Shape broadcast(const Shape& a, const Shape& b) {
    Shape result = a.size() >= b.size() ? a : b;
    const Shape& other = a.size() >= b.size() ? b : a;
    for (size_t k = 0; k < other.size(); ++k) {
        int64_t& length = result[result.size() - other.size() + k];
        if (length == 1 || (length == unknown && other[k] != 1)) {
            length = other[k];
        } else if (other[k] != 1 && other[k] != unknown && other[k] != length) {
            throw invalid("the shapes ", shape_text(a), " and ", shape_text(b),
                          " do not broadcast; from the last axis back, lengths must be equal or 1")
                .at("in");
        }
    }
    return result;
}

/// The broadcast shape of `inputs`. Each axis's unit comes from the first input that has one.
inline ArrayType broadcast(const std::vector<ArrayType>& inputs, Dtype dtype) {
    Shape shape;
    for (const auto& input : inputs) {
        shape = broadcast(shape, input.shape);
    }
    ArrayType result(dtype, shape);
    for (const auto& input : inputs) {
        for (size_t k = 0; k < input.rank(); ++k) {
            const size_t axis = result.rank() - input.rank() + k;
            if (input.shape[k] == shape[axis] && result.axes[axis] == Axis{}) {
                result.axes[axis] = input.axes[k];
            }
        }
        result.rate = result.rate != 0 ? result.rate : input.rate;
    }
    return result;
}

inline clw_array to_c(const ArrayType& type) {
    if (type.rank() > CLW_MAX_RANK) {
        throw invalid("the result would have ", type.rank(), " axes; the limit is 8");
    }
    clw_array c{};
    c.struct_size = sizeof c;
    c.dtype = static_cast<clw_dtype>(type.dtype);
    c.rank = static_cast<int32_t>(type.rank());
    c.bound = type.bound;
    c.rate = type.rate;
    for (size_t k = 0; k < type.rank(); ++k) {
        const Axis axis = k < type.axes.size() ? type.axes[k] : Axis{};
        c.shape[k] = type.shape[k];
        c.start[k] = axis.start;
        c.step[k] = axis.step;
        c.period[k] = axis.period;
        c.centre[k] = axis.centre;
        axis.unit.copy(c.unit[k], CLW_UNIT_BYTES - 1);
    }
    return c;
}

inline ArrayType from_c(const clw_array& c) {
    if (c.rank < 0 || c.rank > CLW_MAX_RANK || c.dtype < 0 || c.dtype > CLW_FLOAT16) {
        throw failure("an array has rank ", c.rank, " and dtype number ", c.dtype);
    }
    ArrayType type(static_cast<Dtype>(c.dtype), Shape(c.shape, c.shape + c.rank));
    type.bound = c.bound;
    type.rate = c.rate;
    for (size_t k = 0; k < type.rank(); ++k) {
        const std::string unit(c.unit[k], std::find(c.unit[k], c.unit[k] + CLW_UNIT_BYTES, '\0'));
        type.axes[k] = {unit, c.start[k], c.step[k] != 0 ? c.step[k] : 1, c.period[k], c.centre[k]};
    }
    return type;
}

} // namespace clweave
