#include "expr/expression.hpp"

#include "expr/levels.hpp"
#include "expr/syntax.hpp"

#include <clweave/sdk/suggest.hpp>

#include <bit>

namespace clweave {
namespace {

// The array whose dtype would spoil an operation with an index. A sum is the same whether its
// operands wrap or its result does, but i % x is not.
std::optional<size_t> narrow_side(const std::string& operation, const std::vector<Term>& operands) {
    static const std::set<std::string_view> sensitive{"//", "%", "**", "<<", ">>", "min", "max"};
    if (operands.size() != 2 || !sensitive.contains(operation)) {
        return std::nullopt;
    }
    const size_t side = operands[0].weak ? 1 : 0;
    const Term& index = operands[1 - side];
    const bool is_index =
        index.weak && !index.constant && !index.is_picked && index.dtype == Dtype::int64;
    return is_index && is_narrow_integer(operands[side].dtype) ? std::optional(side) : std::nullopt;
}

class Translator {
  public:
    explicit Translator(const ExpressionScope& scope)
        : scope_(scope), writer_(scope.has_float64, scope.wide) {}

    Expression translate(const Syntax& tree) {
        Term result = visit(tree);
        const Dtype dtype = scope_.cast.value_or(own_dtype(result));
        if (is_complex(result.dtype) && !is_complex(dtype)) {
            throw invalid("the expression is complex and the dtype is ", dtype,
                          "; use a complex dtype, or take real() or abs()");
        }
        if (is_floating(result.dtype) && is_integer(dtype)) {
            if (result.constant && result.constant->whole) {
                const bool is_argument = result.is_argument;
                result = writer_.constant(Number::of(*result.constant->whole));
                result.is_argument = is_argument;
            } else {
                result = writer_.emit(result, TermWriter::as(result, result.dtype), 0);
                return {dtype, writer_.finish(saturated(result.code, result.dtype, dtype)),
                        lengths_};
            }
        }
        return {dtype, writer_.finish(TermWriter::as(result, dtype)), lengths_,
                result.levels.in(dtype)};
    }

  private:
    // A weak real result takes the inputs' precision, as it would by meeting one of them.
    [[nodiscard]] Dtype own_dtype(const Term& result) const {
        if (!result.weak || !is_floating(result.dtype) || scope_.dtypes.empty()) {
            return result.dtype;
        }
        const bool any_double = std::ranges::any_of(
            scope_.dtypes, [&](Dtype input) { return is_double(floating(input, scope_.wide)); });
        const Dtype real = any_double ? Dtype::float64 : Dtype::float32;
        return is_complex(result.dtype) ? complex_of(real) : real;
    }

    Term visit(const Syntax& node) {
        std::vector<Term> operands;
        for (const Syntax& operand : node.operands) {
            operands.push_back(visit(operand));
        }
        try {
            Term term = node.kind == Syntax::number ? writer_.constant(node.value, true)
                        : node.kind == Syntax::name ? lookup(node.text)
                                                    : apply(node, operands);
            if (term.constant) {
                term.levels = levels_of(*term.constant);
            } else if (!operands.empty()) {
                term.levels = levels_of(node.text, operands, term.dtype);
            }
            return term;
        } catch (const Error& error) {
            throw node.locate(error);
        }
    }

    Term apply(const Syntax& node, const std::vector<Term>& operands) {
        const auto& a = operands.front().constant;
        const auto& b = operands.back().constant;
        if (a && b && operands.size() <= 2) {
            const bool unary = operands.size() == 1;
            if (const auto folded =
                    unary ? fold_constants(node.text, *a) : fold_constants(node.text, *a, *b)) {
                Term term =
                    writer_.constant(*folded, unary && node.text == "-" && operands[0].is_literal);
                term.is_argument = operands.front().is_argument || operands.back().is_argument;
                return term;
            }
        }
        const auto applied = [&](const std::vector<Term>& terms) {
            return node.kind == Syntax::call ? apply_function(writer_, node.text, terms)
                                             : apply_operator(writer_, node.text, terms);
        };
        const auto side = narrow_side(node.text, operands);
        if (!side) {
            return applied(operands);
        }
        const Term& array = operands[*side];
        std::vector<Term> widened = operands;
        widened[*side] = writer_.emit({Dtype::int64}, TermWriter::as(array, Dtype::int64), 0);
        return writer_.emit(array, TermWriter::as(applied(widened), array.dtype), 0);
    }

    static Term index(const std::string& name) {
        return {Dtype::int64, true, cat("((long)", name, ')')};
    }

    // A short axis is likely one of channels, and a short power of two a frame.
    [[nodiscard]] Term length(int64_t n) const {
        constexpr int64_t few_channels = 32;
        constexpr int64_t longest_round = 1 << 15;
        Term term = writer_.constant(Number::of(Int128{n}));
        term.is_argument =
            n > (std::has_single_bit(static_cast<uint64_t>(n)) ? longest_round : few_channels);
        return term;
    }

    Term lookup(const std::string& name) {
        const ArrayType& output = scope_.output;
        if (const auto at = std::ranges::find(scope_.names, name); at != scope_.names.end()) {
            const auto port = at - scope_.names.begin();
            return {.dtype = scope_.dtypes[port],
                    .code = cat("in", port),
                    .levels = scope_.levels.at(port)};
        }
        if (const auto number = named_constant(name)) {
            return writer_.constant(*number);
        }
        std::vector<std::string> known = scope_.names;
        for (size_t axis = 0; axis < output.rank(); ++axis) {
            if (name == known.emplace_back(cat('i', axis))) {
                return index(name);
            }
            if (name == known.emplace_back(cat('n', axis))) {
                lengths_ |= 1U << axis;
                // With an unknown length only the type counts: the stage is typed again later.
                return output.shape[axis] == unknown ? index("i") : length(output.shape[axis]);
            }
        }
        if (name == "i") {
            // An axis's length is a factor of the stride of every axis before it.
            for (size_t axis = 1; axis < output.rank(); ++axis) {
                lengths_ |= element_count(output.shape, 0, axis) != 1 ? 1U << axis : 0;
            }
            return index(name);
        }
        if (name == "rate") {
            return real(sample_rate());
        }
        if (name == "coord" && output.rank() > 0) {
            return coordinate(output.axes.back(), index(cat('i', output.rank() - 1)));
        }
        known.insert(known.end(), {"i", "rate", "pi", "nan", "inf"});
        if (output.rank() > 0) {
            known.emplace_back("coord");
        }
        const auto choices = suggest(name, known);
        const bool may_be_an_id = !choices.ends_with('?') && !scope_.names.empty();
        throw invalid("unknown name '", name, "'", choices,
                      may_be_an_id ? cat("; or name an input so, with in: {", name, ": ID}") : "");
    }

    [[nodiscard]] Term real(double x) const { return writer_.constant(Number::of(x)); }

    // Without a rate, time counts in samples, as with SciPy's fs = 1.
    [[nodiscard]] double sample_rate() const {
        return scope_.output.rate != 0 ? scope_.output.rate : 1;
    }

    Term coordinate(const Axis& axis, const Term& k) {
        const auto op = [&](const char* symbol, const Term& a, const Term& b) {
            return apply_operator(writer_, symbol, {a, b});
        };
        Term position = op("+", real(axis.start), op("*", k, real(axis.step)));
        if (axis.period != 0) {
            // The margin keeps a position at exactly half the period negative, however it rounded.
            const double margin = scope_.has_float64 ? 1e-12 : 1e-7;
            const Term turns =
                apply_function(writer_, "floor",
                               {op("+", op("/", position, real(axis.period)), real(0.5 + margin))});
            position = op("-", position, op("*", turns, real(axis.period)));
        }
        return axis.unit == "Hz" && axis.centre != 0 ? op("+", position, real(axis.centre))
                                                     : position;
    }

    const ExpressionScope& scope_;
    TermWriter writer_;
    uint32_t lengths_ = 0; ///< see clw_expression
};

} // namespace

Expression translate_expression(std::string_view text, const ExpressionScope& scope) {
    return Translator(scope).translate(parse_expression(text));
}

} // namespace clweave
