// The functions and statements that a group's stages become.
#pragma once

#include "kernel/fused_group.hpp"
#include "kernel/position.hpp"

#include <map>

namespace clweave {

/// Writes statements that evaluate arrays at one element.
class ElementWriter {
  public:
    /// `inlined` picks the points to evaluate here; other arrays are read through their getters.
    ElementWriter(const FusedGroup& group, Position position, std::function<bool(int)> inlined)
        : group_(group), position_(std::move(position)), inlined_(std::move(inlined)) {}

    /// Says that `value` is the array's element here.
    void bind(int array, std::string value) { values_[array] = std::move(value); }

    /// The element of an array that has as many elements as the position's shape.
    std::string value(int array);

    /// Hands the array's element to the scatters that it feeds.
    void scatter(int array);

    std::string statements;

  private:
    const FusedGroup& group_;
    Position position_;
    std::function<bool(int)> inlined_;
    std::map<int, std::string> values_;
};

/// Whether `array` starts a frame by scattering `source`.
bool scatters(const FusedGroup& group, int array, int source);

/// The statements that finish a frame at `position`, given its first array's `value`.
/// `target` names where a stored array's element goes. They end by returning the element of the
/// array `returned`, if one is given.
std::string frame_statements(const FusedGroup& group, int frame, const Position& position,
                             const std::string& value,
                             const std::function<std::string(int)>& target,
                             std::optional<int> returned = {});

/// Every stage's functions: clw_getK reads array K, and clw_putK finishes frame K.
std::string stage_functions(const FusedGroup& group);

/// Declares the private array wK, for `width` neighbours of array K.
std::string wide_declaration(const FusedGroup& group, int k, int32_t width);

/// Statements that move wK to or from memory, 16 bytes at a time.
std::string vector_copy(const FusedGroup& group, int k, const std::string& flat, int32_t width,
                        bool store);

/// A function `name`(CLW_PARAMS, c0, ..., p) that fills p with `width` neighbours of an array.
std::string wide_load_function(const FusedGroup& group, int array, const std::string& name,
                               const Shape& view, int32_t width);

} // namespace clweave
