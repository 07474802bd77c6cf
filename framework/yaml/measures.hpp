// The names by which arithmetic measures a stage's first input, such as `rate`, `n` and `n0`.
#pragma once

#include <clweave/sdk/array.hpp>
#include <clweave/sdk/value.hpp>

namespace clweave {

/// Whether the value, or an item of it, is arithmetic on numbers and at least one measure.
/// An expression with any other name, such as `x * rate`, is not.
bool has_measures(const Value& value);

/// The value with each measure in such arithmetic replaced by its number. `input` is null for a
/// stage that has none. An error's place has a column within the text, and no line.
Value with_measures(const Value& value, const ArrayType* input);

} // namespace clweave
