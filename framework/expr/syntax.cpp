#include "expr/syntax.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

namespace clweave {
namespace {

constexpr int comparison_level = 1;
constexpr int unary_level = 8;

// Higher binds tighter; 0 is no binary operator.
int precedence(std::string_view token) {
    static const std::map<std::string_view, int> levels{
        {"<", 1}, {"<=", 1}, {">", 1}, {">=", 1}, {"==", 1}, {"!=", 1},
        {"|", 2}, {"^", 3},  {"&", 4}, {"<<", 5}, {">>", 5}, {"+", 6},
        {"-", 6}, {"*", 7},  {"/", 7}, {"//", 7}, {"%", 7},  {"**", 9}};
    const auto found = levels.find(token);
    return found == levels.end() ? 0 : found->second;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

class Parser {
  public:
    explicit Parser(std::string_view text) : text_(text) { advance(); }

    Syntax parse() {
        Syntax tree = binary(comparison_level);
        if (!token_.empty()) {
            throw unexpected("an operator");
        }
        return tree;
    }

  private:
    [[nodiscard]] char at(size_t index) const { return index < text_.size() ? text_[index] : '\0'; }

    [[nodiscard]] bool at_number() const {
        return is_digit(at(start_)) || (at(start_) == '.' && is_digit(at(start_ + 1)));
    }

    // A number runs on through letters, so that "2x" is one bad number.
    [[nodiscard]] bool continues_word(size_t end) const {
        const bool exponent_sign = (at(end) == '+' || at(end) == '-') &&
                                   (at(end - 1) | 0x20) == 'e' && (at(start_ + 1) | 0x20) != 'x';
        return is_letter(at(end)) || is_digit(at(end)) ||
               (at_number() && (at(end) == '.' || exponent_sign));
    }

    void advance() {
        start_ = std::min(text_.find_first_not_of(" \t\r\n", start_ + token_.size()), text_.size());
        size_t end = start_ + 1;
        // YAML spells its constants .nan and .inf.
        if (at_number() || is_letter(at(start_)) || (at(start_) == '.' && is_letter(at(end)))) {
            while (continues_word(end)) {
                ++end;
            }
        } else if (const auto pair = text_.substr(start_, 2);
                   precedence(pair) > 0 || pair == "&&" || pair == "||") {
            ++end;
        }
        while ((at(end) & 0xC0) == 0x80) {
            ++end;
        }
        token_ = text_.substr(start_, end - start_);
    }

    [[nodiscard]] Syntax here(Syntax::Kind kind) const {
        return {kind, std::string(token_), {}, {}, static_cast<int>(start_)};
    }

    [[nodiscard]] Error unexpected(const char* wanted) const {
        static const std::map<std::string_view, const char*> hints{
            {"and", "write (a) & (b)"},
            {"&&", "write (a) & (b)"},
            {"or", "write (a) | (b)"},
            {"||", "write (a) | (b)"},
            {"!", "write ~(a)"},
            {"=", "compare with =="},
            {"if", "write where(c, a, b)"},
            {"?", "write where(c, a, b)"},
            {".", "a function stands alone, as in abs(x) or real(x)"},
            {"[", "use a slice or take stage"}};
        const auto hint = hints.find(token_.starts_with('.') && !at_number() ? "." : token_);
        return here(Syntax::name)
            .locate(invalid("expected ", wanted, " but found ",
                            token_.empty() ? "the end of the expression" : cat('\'', token_, '\''),
                            hint == hints.end() ? "" : cat("; ", hint->second)));
    }

    void expect_close() {
        if (token_ != ")") {
            throw unexpected("')'");
        }
        advance();
    }

    static void limit_depth(const Syntax& node, int depth) {
        if (depth > deepest_expression) {
            throw node.locate(invalid("the expression is nested more than ", deepest_expression,
                                      " deep; split it over several stages"));
        }
    }

    static void adopt(Syntax& parent, Syntax operand) {
        parent.depth = std::max(parent.depth, operand.depth + 1);
        limit_depth(parent, parent.depth);
        parent.operands.push_back(std::move(operand));
    }

    Syntax binary(int least) {
        limit_depth(here(Syntax::name), ++nesting_);
        Syntax left = unary();
        bool compared = false;
        for (int level = precedence(token_); level >= least; level = precedence(token_)) {
            Syntax node = here(Syntax::operation);
            if (level == comparison_level && std::exchange(compared, true)) {
                throw node.locate(invalid("comparisons do not chain; write (a < b) & (b < c), with "
                                          "the parentheses"));
            }
            advance();
            adopt(node, std::move(left));
            adopt(node, binary(node.text == "**" ? unary_level : level + 1));
            left = std::move(node);
        }
        --nesting_;
        return left;
    }

    Syntax unary() {
        if (token_ == "-" || token_ == "+" || token_ == "~") {
            Syntax node = here(Syntax::operation);
            advance();
            adopt(node, binary(unary_level));
            return node;
        }
        Syntax node = atom();
        if (node.kind == Syntax::name && token_ == "(") {
            node.kind = Syntax::call;
            do {
                advance();
                adopt(node, binary(comparison_level));
            } while (token_ == ",");
            expect_close();
            if (node.text == "clip") {
                return as_min_of_max(std::move(node));
            }
        }
        return node;
    }

    // NumPy defines clip so, and it then has their types and folds as they do.
    static Syntax as_min_of_max(Syntax clip) {
        auto operands = std::exchange(clip.operands, {});
        if (operands.size() != 3) {
            throw clip.locate(invalid("clip takes 3 arguments, not ", operands.size(),
                                      "; for one bound, use min or max"));
        }
        Syntax raised = clip;
        raised.text = "max";
        adopt(raised, std::move(operands[0]));
        adopt(raised, std::move(operands[1]));
        clip.text = "min";
        adopt(clip, std::move(raised));
        adopt(clip, std::move(operands[2]));
        return clip;
    }

    Syntax atom() {
        if (token_ == "(") {
            advance();
            Syntax inner = binary(comparison_level);
            expect_close();
            return inner;
        }
        Syntax node = here(at_number() ? Syntax::number : Syntax::name);
        if (at_number()) {
            std::optional<Number> number;
            try {
                number = parse_number(token_);
            } catch (const Error& error) {
                throw node.locate(error);
            }
            if (!number) {
                throw node.locate(invalid("'", token_,
                                          "' is not a number; write numbers like 12, "
                                          "0.5, 1e-3 or 2j, and products with *"));
            }
            node.value = *number;
        } else if (!is_letter(at(start_)) && !named_constant(token_)) {
            throw unexpected("a value");
        }
        advance();
        return node;
    }

    std::string_view text_;
    std::string_view token_;
    size_t start_ = 0;
    int nesting_ = 0;
};

Number evaluate(const Syntax& node) {
    std::optional<Number> result;
    if (node.kind == Syntax::number) {
        return node.value;
    }
    if (node.kind == Syntax::name) {
        result = named_constant(node.text);
    } else if (node.operands.size() == 1) {
        result = fold_constants(node.text, evaluate(node.operands[0]));
    } else if (node.operands.size() == 2) {
        const Number divisor = evaluate(node.operands[1]);
        if ((node.text == "/" || node.text == "//" || node.text == "%") && divisor.value == 0.0) {
            throw node.locate(invalid("division by zero"));
        }
        result = fold_constants(node.text, evaluate(node.operands[0]), divisor);
    } else if (node.operands.size() == 3 && node.text == "where") {
        result = evaluate(node.operands[evaluate(node.operands[0]).value != 0.0 ? 1 : 2]);
    }
    if (!result) {
        throw node.locate(
            node.kind == Syntax::name
                ? invalid("'", node.text, "' is not a number; a parameter is written $", node.text)
                : invalid("'", node.text, "' does not apply to these numbers"));
    }
    return *result;
}

struct Ratio {
    int64_t top;
    int64_t bottom;
};

// The exact value of sums, products and quotients of integers, while 62 bits hold its parts.
std::optional<Ratio> exact_ratio(const Syntax& node) {
    Int128 top = 0;
    Int128 bottom = 1;
    const std::string& op = node.text;
    if (node.operands.size() == 2 && (op == "+" || op == "-" || op == "*" || op == "/")) {
        const auto a = exact_ratio(node.operands[0]);
        const auto b = exact_ratio(node.operands[1]);
        if (!a || !b) {
            return std::nullopt;
        }
        top = Int128{a->top} * (op == "*" ? b->top : b->bottom);
        bottom = Int128{a->bottom} * (op == "/" ? b->top : b->bottom);
        if (op == "+" || op == "-") {
            top += Int128{op == "+" ? b->top : -b->top} * a->bottom;
        }
    } else if (const auto whole = evaluate(node).whole) {
        top = *whole;
    } else {
        return std::nullopt;
    }
    constexpr Int128 limit = Int128{1} << 62;
    if (bottom == 0 || std::max({top, -top, bottom, -bottom}) >= limit) {
        return std::nullopt;
    }
    const Ratio ratio{static_cast<int64_t>(top), static_cast<int64_t>(bottom)};
    const int64_t common = std::gcd(ratio.top, ratio.bottom);
    return Ratio{ratio.top / common, ratio.bottom / common};
}

} // namespace

Syntax parse_expression(std::string_view text) {
    if (text.size() > longest_expression) {
        throw invalid("the expression has more than ", longest_expression,
                      " characters; split it over several stages");
    }
    return Parser(text).parse();
}

std::optional<Number> named_constant(std::string_view name) {
    if (name == "pi") {
        return Number::of(std::numbers::pi);
    }
    if (name == "nan" || name == ".nan" || name == ".NaN" || name == ".NAN") {
        return Number::of(std::numeric_limits<double>::quiet_NaN());
    }
    if (name == "inf" || name == ".inf" || name == ".Inf" || name == ".INF") {
        return Number::of(std::numeric_limits<double>::infinity());
    }
    if (name == "true" || name == "True" || name == "TRUE") {
        return Number::of(true);
    }
    if (name == "false" || name == "False" || name == "FALSE") {
        return Number::of(false);
    }
    return std::nullopt;
}

Number evaluate_constant(std::string_view text) {
    const Syntax tree = parse_expression(text);
    const Number number = evaluate(tree);
    // 1 / 49 * 49 is whole, though in doubles it falls just short.
    if (number.kind == Number::real && !number.whole) {
        if (const auto ratio = exact_ratio(tree); ratio && std::abs(ratio->bottom) == 1) {
            const int64_t whole = ratio->top / ratio->bottom;
            return {Number::real, whole, static_cast<double>(whole)};
        }
    }
    return number;
}

} // namespace clweave
