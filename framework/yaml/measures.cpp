#include "yaml/measures.hpp"

#include "expr/syntax.hpp"

namespace clweave {
namespace {

bool is_measure(const std::string& name) {
    return name == "rate" || name == "n" || name == "most_n" ||
           (name.size() == 2 && name[0] == 'n' && name[1] >= '0' && name[1] < '0' + CLW_MAX_RANK);
}

// Adds the measures from left to right, and is false at any name that has no constant value.
bool gather_measures(const Syntax& node, std::vector<Syntax>& measures) {
    if (node.kind == Syntax::name && is_measure(node.text)) {
        measures.push_back(node);
    } else if (node.kind == Syntax::name && !named_constant(node.text)) {
        return false;
    }
    return std::ranges::all_of(
        node.operands, [&](const Syntax& operand) { return gather_measures(operand, measures); });
}

std::vector<Syntax> measures_in(const std::string& text) {
    std::vector<Syntax> measures;
    try {
        const bool may_have = text.find_first_of("nr") != std::string::npos;
        if (may_have && gather_measures(parse_expression(text), measures)) {
            return measures;
        }
    } catch (const Error&) {
        // Whatever reads the text next reports the mistake.
        return {};
    }
    return {};
}

std::string rate_literal(const ArrayType& input) {
    if (input.rate <= 0) {
        throw invalid("'rate' is the sample rate of the first input, and ", input,
                      " has none; give `read` a `rate`, or add {op: units, rate: 48000}");
    }
    const std::string text = cat(input.rate);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string measure_literal(const std::string& name, const ArrayType* input) {
    if (input == nullptr) {
        throw invalid("'", name,
                      "' is not a number here, with no input to measure; a parameter is written $",
                      name);
    }
    if (name == "rate") {
        return rate_literal(*input);
    }
    const size_t axis = name.ends_with('n') ? input->rank() - 1 : name[1] - '0';
    if (axis >= input->rank()) {
        throw invalid("'", name, "' is a length of the first input, and ", *input, " has ",
                      input->rank() == 0 ? "none" : cat("none past n", input->rank() - 1));
    }
    if (input->shape[axis] == unknown) {
        if (name == "most_n") {
            return cat(int64_t{1} << 58);
        }
        throw invalid("'", name, "' is a length of ", *input,
                      " that is unknown until the run; write a number, or cut the input into "
                      "frames first");
    }
    return cat(input->shape[axis]);
}

} // namespace

bool has_measures(const Value& value) {
    return value.is_text() ? !measures_in(value.text).empty()
                           : std::ranges::any_of(value.items, has_measures);
}

Value with_measures(const Value& value, const ArrayType* input) {
    Value result = value;
    for (Value& item : result.items) {
        item = with_measures(item, input);
    }
    result.text.clear();
    size_t done = 0;
    for (const Syntax& measure : measures_in(value.text)) {
        try {
            result.text += value.text.substr(done, measure.offset - done) +
                           measure_literal(measure.text, input);
        } catch (const Error& error) {
            throw measure.locate(error);
        }
        done = measure.offset + measure.text.size();
    }
    result.text += value.text.substr(done);
    return result;
}

} // namespace clweave
