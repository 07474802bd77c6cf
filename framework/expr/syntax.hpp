// Parsing the expression language, which has Python's precedence.
#pragma once

#include "expr/number.hpp"

#include <vector>

namespace clweave {

inline constexpr size_t longest_expression = 16384;
inline constexpr int deepest_expression = 200;

struct Syntax {
    enum Kind { number, name, operation, call };

    Kind kind = number;
    std::string text; ///< the name, the operator or the function
    Number value;
    std::vector<Syntax> operands;
    int offset = 0; ///< of `text` in the expression
    int depth = 1;

    /// An error that points here: its place has a column within the expression, and no line.
    [[nodiscard]] Error locate(const Error& error) const {
        return error.at(Place{"", 0, offset + 1, static_cast<int>(text.size()), ""});
    }
};

Syntax parse_expression(std::string_view text);

/// pi, nan, inf, true and false.
std::optional<Number> named_constant(std::string_view name);

/// The value of arithmetic on numbers alone, as in a numeric option.
Number evaluate_constant(std::string_view text);

} // namespace clweave
