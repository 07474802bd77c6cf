#include "registry/options.hpp"

#include "core/system.hpp"
#include "expr/syntax.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave {
namespace {

std::vector<std::string> dtype_names(DtypeSet dtypes) {
    std::vector<std::string> names;
    for (clw_dtype k = 0; k < CLW_DTYPE_COUNT; ++k) {
        if ((dtypes & only(Dtype{k})) != 0) {
            names.push_back(to_string(Dtype{k}));
        }
    }
    return names;
}

std::string range_text(const Range& range) {
    const auto bound = [](double x) {
        return x == std::trunc(x) && std::abs(x) < 0x1p63 ? cat(static_cast<int64_t>(x)) : cat(x);
    };
    if (std::isinf(range.maximum)) {
        return range.minimum == positive.minimum ? "positive"
                                                 : cat("at least ", bound(range.minimum));
    }
    return cat("from ", bound(range.minimum), " to ", bound(range.maximum));
}

void require_scalar(const Option& option, const Value& given) {
    if (given.kind >= CLW_VALUE_LIST) {
        throw invalid("'", option.name, "' takes ", type_text(option), ", not a ",
                      given.is_list() ? "list here" : "mapping; quote text that has braces");
    }
}

Number number_of(const Option& option, const Value& given) {
    require_scalar(option, given);
    switch (given.kind) {
    case CLW_VALUE_BOOL:
        return Number::of(given.integer != 0);
    case CLW_VALUE_INTEGER:
        return Number::of(Int128{given.integer});
    case CLW_VALUE_UNSIGNED:
        return Number::of(Int128{static_cast<uint64_t>(given.integer)});
    case CLW_VALUE_REAL:
        return Number::of(given.real);
    case CLW_VALUE_COMPLEX:
        return Number::of(std::complex(given.real, given.imag));
    default:
        try {
            return evaluate_constant(given.text);
        } catch (const Error& error) {
            throw invalid("in '", option.name, "': ", error.what(),
                          option.words.empty() ? ""
                                               : cat("; or write ", join(option.words, " or ")))
                .at(error.place);
        }
    }
}

Value integer_value(const Option& option, Int128 n) {
    const Int128 least = option.type == CLW_OPTION_UNSIGNED ? 0 : INT64_MIN;
    const bool is_signed =
        option.type == CLW_OPTION_INTEGER || option.type == CLW_OPTION_INTEGER_LIST;
    if (n < least || n > (is_signed ? Int128{INT64_MAX} : Int128{UINT64_MAX})) {
        throw invalid("'", option.name, "' cannot hold ", Number::of(n),
                      least == 0 ? "; it takes 0 to 2**64 - 1" : " in 64 bits");
    }
    return n < 0 ? Value(static_cast<int64_t>(n)) : Value(static_cast<uint64_t>(n));
}

Value as_written(const Option& option, const Number& number) {
    if (number.kind == Number::boolean) {
        return number.whole != 0;
    }
    if (number.kind == Number::integer) {
        return integer_value(option, number.whole.value_or(0));
    }
    Value value(number.value.real());
    value.imag = number.value.imag();
    value.kind = number.kind == Number::complex ? CLW_VALUE_COMPLEX : CLW_VALUE_REAL;
    return value;
}

Value numeric(const Option& option, const Value& given) {
    const Number number = number_of(option, given);
    const bool any = option.type == CLW_OPTION_NUMBER || option.type == CLW_OPTION_NUMBERS;
    if (any) {
        return as_written(option, number);
    }
    const bool real = option.type == CLW_OPTION_REAL;
    if (number.kind == Number::boolean || number.kind == Number::complex ||
        (!real && !number.whole)) {
        throw invalid(
            "'", option.name, "' must be ", real ? "a real number" : "an integer", ", not ",
            number.kind == Number::boolean ? "true or false" : to_string(number),
            number.kind == Number::real ? "; use round(...), or // to divide and round down" : "");
    }
    const double x = number.value.real();
    if (option.range && !(x >= option.range->minimum && x <= option.range->maximum)) {
        throw invalid("'", option.name, "' must be ", range_text(*option.range), ", not ", number);
    }
    return real ? Value(x) : integer_value(option, number.whole.value_or(0));
}

Value text(const Option& option, const Value& given) {
    require_scalar(option, given);
    if (given.text.find('\0') != std::string::npos) {
        throw invalid("'", option.name, "' holds a zero byte; remove it");
    }
    return to_string(given);
}

Value word(const Option& option, const Value& given, const std::vector<std::string>& words) {
    Value value = text(option, given);
    // YAML also spells these True and TRUE.
    if (const auto named = named_constant(value.text); named && named->kind == Number::boolean) {
        const std::string plain = named->whole != 0 ? "true" : "false";
        value.text = std::ranges::count(words, plain) != 0 ? plain : value.text;
    }
    if (std::ranges::count(words, value.text) == 0) {
        throw invalid("unknown ", option.name, " '", value.text, "'", suggest(value.text, words));
    }
    return value;
}

Value flag(const Option& option, const Value& given) {
    const auto written = text(option, given).text;
    const auto number = named_constant(written);
    if (!number || number->kind != Number::boolean) {
        throw invalid("'", option.name, "' must be true or false, not '", written, "'");
    }
    return number->whole != 0;
}

Value each(const Option& option, const Value& list, Value (*convert)(const Option&, const Value&)) {
    std::vector<Value> items;
    for (const Value& item : list.items) {
        items.push_back(convert(option, item));
    }
    return items;
}

Value texts(const Option& option, const Value& given) {
    if (given.kind == CLW_VALUE_MAP && takes_mapping(option)) {
        Value mapping = given;
        mapping.items = each(option, given, text).items;
        return mapping;
    }
    return given.is_list() ? each(option, given, text) : text(option, given);
}

Value integer_list(const Option& option, const Value& given) {
    const std::string_view inside = trim(given.text, "() ");
    if (inside.find(',') < inside.find('(')) {
        throw invalid("'", option.name, "' takes a list in square brackets; write [", inside, ']');
    }
    return each(option, given.is_list() ? given : Value(std::vector<Value>(1, given)), numeric);
}

Value nested(const Option& option, const Value& given) {
    return given.is_list() ? each(option, given, nested) : numeric(option, given);
}

Value convert(const Option& option, const Value& given) {
    if (given.is_text() && std::ranges::count(option.words, given.text) != 0) {
        return given;
    }
    switch (option.type) {
    case CLW_OPTION_BOOL:
        return flag(option, given);
    case CLW_OPTION_TEXT:
    case CLW_OPTION_EXPRESSION:
        return text(option, given);
    case CLW_OPTION_CHOICE:
        return word(option, given, option.words);
    case CLW_OPTION_DTYPE:
        if (given.text == "float16") {
            throw invalid("this operation does not make float16; use float32, and then cast");
        }
        return word(option, given, dtype_names(all_types));
    case CLW_OPTION_TEXTS:
        return texts(option, given);
    case CLW_OPTION_INTEGER_LIST:
        return integer_list(option, given);
    case CLW_OPTION_NUMBERS:
        return nested(option, given);
    default:
        return numeric(option, given);
    }
}

} // namespace

bool takes_arithmetic(const Option& option) {
    return option.type != CLW_OPTION_BOOL && option.type != CLW_OPTION_TEXT &&
           option.type != CLW_OPTION_CHOICE && option.type != CLW_OPTION_DTYPE &&
           option.type != CLW_OPTION_TEXTS;
}

bool takes_mapping(const Option& option) {
    return option.type == CLW_OPTION_TEXTS && option.fallback &&
           option.fallback->kind == CLW_VALUE_MAP;
}

const Option& find_option(const Description& operation, const std::string& name,
                          const Hints& hints) {
    std::vector<std::string> names;
    for (const Option& option : operation.options) {
        if (option.name == name) {
            return option;
        }
        names.push_back(option.name);
    }
    const auto& ports = operation.inputs;
    if (!ports.empty() &&
        (name.starts_with("input") || std::ranges::count(ports, name, &Port::name) != 0)) {
        throw invalid("unknown option '", name, "'; inputs are the ids of earlier stages, as ",
                      ports_text(ports));
    }
    throw invalid("unknown option '", name, "'",
                  hints.for_option(operation, name)
                      .value_or(names.empty() ? cat("; ", operation.name, " has none")
                                              : suggest(name, names)));
}

Value resolve_options(const Description& operation, const Value& given) {
    for (const auto& name : given.keys) {
        find_option(operation, name);
    }
    Value resolved;
    for (const Option& option : operation.options) {
        const Value* value = given.find(option.name);
        if (value == nullptr && option.required) {
            throw missing_option(option);
        }
        if (value != nullptr || option.fallback) {
            resolved.set(option.name,
                         resolve_option(option, value != nullptr ? *value : *option.fallback));
        }
    }
    return resolved;
}

Value resolve_option(const Option& option, const Value& given, const Hints& hints) {
    try {
        return convert(option, given);
    } catch (const Error& error) {
        const bool is_word = option.type == CLW_OPTION_CHOICE && given.is_text();
        const auto hint = is_word ? hints.for_choice(option, given.text) : std::nullopt;
        throw(hint ? invalid("unknown ", option.name, " '", given.text, "'", *hint) : error)
            .at(option.name);
    }
}

Error missing_option(const Option& option) {
    return invalid("needs the option '", option.name, "' (", type_text(option), ')',
                   option.help.empty() ? "" : ": ", option.help);
}

std::string type_text(const Option& option) {
    switch (option.type) {
    case any_value:
        return "a value";
    case stage_values:
        return "a list of stages";
    case id_values:
        return "ids";
    default:
        break;
    }
    constexpr std::array names{"true or false",
                               "an integer",
                               "an unsigned integer",
                               "a real number",
                               "a number",
                               "text",
                               "",
                               "a dtype",
                               "an expression",
                               "integers",
                               "text or a list",
                               "nested lists of numbers"};
    if (option.type == CLW_OPTION_CHOICE) {
        return cat("one of ", join(option.words));
    }
    if (takes_mapping(option)) {
        return "a mapping, text or a list";
    }
    return cat(names.at(option.type), option.range ? ", " + range_text(*option.range) : "",
               option.words.empty() ? "" : " or " + join(option.words, " or "));
}

std::string ports_text(const std::vector<Port>& ports) {
    std::vector<std::string> names;
    for (const Port& port : ports) {
        names.push_back(cat(port.name, port.presence == CLW_PORT_OPTIONAL ? " (optional)" : "",
                            port.presence == CLW_PORT_REPEATED ? ", ..." : ""));
    }
    return cat("in: [", join(names), ']');
}

std::string dtype_set_text(DtypeSet dtypes) {
    return (dtypes & all_types) == all_types ? "any" : join(dtype_names(dtypes));
}

} // namespace clweave
