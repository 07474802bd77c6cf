#include "kernel/offsets.hpp"

#include "kernel/position.hpp"

namespace clweave {
namespace {

bool uses_coordinate(const Point& point, size_t axis) {
    return point.form == CLW_POINT_GATHER || uses_flat_index(point) ||
           mentions(point, cat('i', axis));
}

} // namespace

std::vector<size_t> PointSide::cut_axes() const {
    std::vector<size_t> axes;
    const Shape& shape = group[array()].type.shape;
    for (size_t axis = 0; side < group[k].wholes.size() && axis < shape.size(); ++axis) {
        if (shape[axis] != group[k].wholes[side][axis] && uses_coordinate(*group[k].point, axis)) {
            axes.push_back(axis);
        }
    }
    return axes;
}

std::string PointSide::to_whole() const {
    std::string text;
    for (const size_t axis : cut_axes()) {
        text += cat('i', axis, " += (clw_index)", FusedOffset{array(), axis}.name(), ";\n");
    }
    if (text.empty()) {
        return text;
    }
    const Shape& whole = group[k].wholes[side];
    return cat(text, "i = ", Position::at(whole, coordinate_names(whole.size())).flat, ";\n");
}

std::vector<std::string> PointSide::to_chunk(std::vector<std::string> coordinates) const {
    for (const size_t axis : cut_axes()) {
        coordinates[axis] =
            cat('(', coordinates[axis], " - (clw_index)", FusedOffset{array(), axis}.name(), ')');
    }
    return coordinates;
}

std::string PointSide::holds(const std::vector<std::string>& coordinates) const {
    std::vector<std::string> tests;
    for (const size_t axis : cut_axes()) {
        tests.push_back(cat("(clw_uindex)", coordinates[axis], " < (clw_uindex)",
                            FusedOffset{array(), axis, true}.name()));
    }
    return join(tests, " && ");
}

std::set<FusedOffset> FusedGroup::offsets() const {
    std::set<FusedOffset> all;
    for (int k = 0; k < size(); ++k) {
        const FusedArray& array = arrays[k];
        if (array.wholes.empty() || array.point->form == CLW_POINT_RESHAPE) {
            continue;
        }
        const bool gathers = array.point->form == CLW_POINT_GATHER;
        for (size_t side = 0; side < (gathers ? array.wholes.size() : 1); ++side) {
            const PointSide at{*this, k, side};
            for (const size_t axis : at.cut_axes()) {
                all.insert({at.array(), axis});
                if (gathers && side == 0 && array.role == FusedArray::pushed) {
                    all.insert({k, axis, true});
                }
            }
        }
    }
    return all;
}

} // namespace clweave
