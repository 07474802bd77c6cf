// Following the levels of quantised values through an expression.
#pragma once

#include "expr/terms.hpp"

namespace clweave {

Levels levels_of(const Number& constant);

/// Of an operator's or a function's result, which has the type `dtype`.
Levels levels_of(std::string_view operation, const std::vector<Term>& operands, Dtype dtype);

} // namespace clweave
