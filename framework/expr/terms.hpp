// Typed values of the expression language, and the statements that compute them.
#pragma once

#include "expr/number.hpp"

#include <clweave/sdk/fuse.hpp>

#include <set>

namespace clweave {

struct Term {
    Dtype dtype = Dtype::int64;
    /// Literals and indices are weak: they raise an array's kind, never its precision.
    bool weak = false;
    std::string code; ///< a variable; unused for a constant
    std::optional<Number> constant;
    bool is_literal = false; ///< a constant as written, not computed
    /// Weak, but picked by an array's values, as where(x > 127, 256, 0) is. NumPy makes that an
    /// int64 array, so a narrower one must not cut it down.
    bool is_picked = false;
    Levels levels;
    /// A constant that comes from a signal's length. It reaches the kernel as an argument.
    bool is_argument = false;
    /// The complex variable of which this is `abs`, so that its square needs no root.
    std::string magnitude_of;
};

constexpr bool is_narrow_integer(Dtype dtype) { return is_integer(dtype) && size_of(dtype) < 8; }

/// Collects the body of a value point.
class TermWriter {
  public:
    /// Without float64, weak reals are float32. `wide` is clw_stage.wide.
    TermWriter(bool has_float64, bool wide) : has_float64_(has_float64), wide_(wide) {}

    [[nodiscard]] Term constant(const Number& number, bool is_literal = false) const;

    /// A new variable of the type of `like`.
    Term emit(const Term& like, const std::string& code, int32_t cost = 1);

    /// The term's value in `dtype`. A constant that the dtype cannot hold is refused.
    [[nodiscard]] static std::string as(const Term& term, Dtype dtype);

    /// The type, with no value, in which two terms meet.
    [[nodiscard]] Term common(const Term& a, const Term& b) const;

    /// The type that a term has in a floating operation.
    [[nodiscard]] Term floated(const Term& term) const;

    /// A call of one of the functions in kernels/framework/*_math.cl.
    std::string math(std::string_view function, Dtype dtype, const std::string& arguments);

    void fail_if(const std::string& condition, const std::string& message);

    Point finish(const std::string& result);

  private:
    Point point_;
    std::set<Dtype> libraries_;
    int variables_ = 0;
    bool has_float64_;
    bool wide_;
};

/// Applies an operator or a function. Wrong types and unknown functions are errors.
Term apply_operator(TermWriter& writer, const std::string& symbol,
                    const std::vector<Term>& operands);
Term apply_function(TermWriter& writer, const std::string& name, const std::vector<Term>& operands);

} // namespace clweave
