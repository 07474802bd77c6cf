#include "kernel/position.hpp"

#include "kernel/lengths.hpp"

#include <clweave/sdk/lines.hpp>

namespace clweave {
namespace {

// A short last axis, such as one of channels, stays a plain number.
bool is_plain(const Shape& shape, size_t axis) {
    return axis + 1 == shape.size() && shape[axis] <= 16;
}

std::string length_of(const Shape& shape, size_t axis) {
    return is_plain(shape, axis) ? cat(shape[axis]) : host_length(shape[axis]);
}

// Coordinates are never negative, and unsigned division is the cheaper.
std::string plain_division(const std::string& index, char symbol, int64_t length) {
    return cat("(clw_index)((clw_uindex)", index, ' ', symbol, ' ', length, ')');
}

std::string flatten(const Shape& shape, const std::vector<std::string>& coordinates, size_t first,
                    size_t last) {
    std::string flat;
    for (size_t axis = first; axis < last; ++axis) {
        if (shape[axis] != 1) {
            flat = flat.empty() ? coordinates[axis]
                                : cat('(', flat, " * ", length_of(shape, axis), " + ",
                                      coordinates[axis], ')');
        }
    }
    return flat.empty() ? "0" : flat;
}

void unflatten(const std::string& flat, const Shape& shape, size_t first, size_t last,
               std::vector<std::string>& coordinates) {
    while (shape[first] == 1 && first + 1 < last) {
        ++first;
    }
    for (size_t axis = first; axis < last; ++axis) {
        if (shape[axis] == 1) {
            continue;
        }
        std::string index = flat;
        if (const int64_t stride = element_count(shape, axis + 1, last); stride > 1) {
            index = is_plain(shape, axis + 1) ? plain_division(index, '/', stride)
                                              : index_quotient(index, stride);
        }
        if (axis > first) {
            index = is_plain(shape, axis) ? plain_division(index, '%', shape[axis])
                                          : index_remainder(index, shape[axis]);
        }
        coordinates[axis] = index;
    }
}

} // namespace

Position Position::at(const Shape& shape, std::vector<std::string> coordinates) {
    auto flat = flatten(shape, coordinates, 0, shape.size());
    return {shape, std::move(flat), std::move(coordinates)};
}

Position Position::named(const Shape& shape) {
    return {shape, "i", coordinate_names(shape.size())};
}

Position Position::reshaped(const Shape& to) const {
    if (to == shape) {
        return *this;
    }
    Position result{to, flat, std::vector<std::string>(to.size(), "0")};
    if (element_count(to) == 0) {
        return result;
    }
    // Pair off the shortest runs of axes with equal products.
    for (size_t a = 0, b = 0; b < to.size();) {
        size_t a_end = a;
        size_t b_end = b + 1;
        for (int64_t from = 1, into = to[b]; from != into;) {
            if (from < into) {
                from *= shape.at(a_end++);
            } else {
                into *= to.at(b_end++);
            }
        }
        unflatten(flatten(shape, coordinates, a, a_end), to, b, b_end, result.coordinates);
        a = a_end;
        b = b_end;
    }
    return result;
}

Position Position::broadcast_from(const Shape& from) const {
    std::vector<std::string> kept;
    for (size_t axis = 0; axis < from.size(); ++axis) {
        kept.push_back(from[axis] == 1 ? "0" : coordinates[shape.size() - from.size() + axis]);
    }
    return element_count(from) == element_count(shape) ? Position{from, flat, kept}
                                                       : at(from, kept);
}

std::string Position::arguments() const {
    return coordinates.empty() ? flat : cat(flat, ", ", join(coordinates));
}

std::string index_parameters(size_t rank, std::string_view prefix) {
    std::string text;
    for (const auto& name : coordinate_names(rank, prefix)) {
        text += cat(", clw_index ", name);
    }
    return text;
}

} // namespace clweave
