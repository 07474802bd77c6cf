// From the text of an expression to a value point.
#pragma once

#include <clweave/sdk/fuse.hpp>

namespace clweave {

struct ExpressionScope {
    std::vector<std::string> names;
    std::vector<Dtype> dtypes;
    ArrayType output;          ///< gives the indices, `coord` and `rate`
    std::optional<Dtype> cast; ///< the result's dtype, if not its own
    bool has_float64 = true;
    bool wide = false;
    std::vector<Levels> levels; ///< of the inputs
};

/// An error's place has a column within `text`, and no line.
Expression translate_expression(std::string_view text, const ExpressionScope& scope);

} // namespace clweave
