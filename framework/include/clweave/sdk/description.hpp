// An operation's ports and options, as plain values.
#pragma once

#include <clweave/abi/operation.h>
#include <clweave/sdk/array.hpp>
#include <clweave/sdk/value.hpp>

#include <limits>

namespace clweave {

struct Range {
    double minimum;
    double maximum = std::numeric_limits<double>::infinity();
};

inline constexpr Range positive{std::numeric_limits<double>::denorm_min()};
inline constexpr Range not_negative{0};

/// Option types with no C++ type of their own; see CLW_OPTION_*.
namespace option {
struct Number;
struct Numbers;
struct Texts;
struct Expression;
} // namespace option

template <class T> inline constexpr int32_t option_type = -1;
template <> inline constexpr int32_t option_type<bool> = CLW_OPTION_BOOL;
template <> inline constexpr int32_t option_type<int64_t> = CLW_OPTION_INTEGER;
template <> inline constexpr int32_t option_type<uint64_t> = CLW_OPTION_UNSIGNED;
template <> inline constexpr int32_t option_type<double> = CLW_OPTION_REAL;
template <> inline constexpr int32_t option_type<std::string> = CLW_OPTION_TEXT;
template <> inline constexpr int32_t option_type<Dtype> = CLW_OPTION_DTYPE;
template <> inline constexpr int32_t option_type<Shape> = CLW_OPTION_INTEGER_LIST;
template <> inline constexpr int32_t option_type<option::Number> = CLW_OPTION_NUMBER;
template <> inline constexpr int32_t option_type<option::Numbers> = CLW_OPTION_NUMBERS;
template <> inline constexpr int32_t option_type<option::Texts> = CLW_OPTION_TEXTS;
template <> inline constexpr int32_t option_type<option::Expression> = CLW_OPTION_EXPRESSION;

struct Port {
    std::string name;
    std::string help;
    DtypeSet dtypes = all_types;
    int32_t presence = CLW_PORT_REQUIRED;
};

struct Option {
    std::string name;
    std::string help;
    int32_t type = CLW_OPTION_TEXT;
    bool required = false;
    std::optional<Value> fallback;
    std::optional<Range> range;
    std::vector<std::string> words;
};

struct Description {
    std::string name;
    std::string help;
    uint32_t flags = 0;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::vector<Option> options;
};

/// Borrows the description's strings, and leaves the callbacks null.
inline clw_operation& to_c(const Description& from, Arena& arena) {
    const auto port = [&](const Port& p) {
        return arena.keep(
            clw_port{sizeof(clw_port), p.name.c_str(), p.help.c_str(), p.dtypes, p.presence});
    };
    auto& c = arena.make<clw_operation>();
    c.name = from.name.c_str();
    c.help = from.help.c_str();
    c.flags = from.flags;
    c.input_count = from.inputs.size();
    c.inputs = arena.list(from.inputs, port);
    c.output_count = from.outputs.size();
    c.outputs = arena.list(from.outputs, port);
    c.option_count = from.options.size();
    c.options = arena.list(from.options, [&](const Option& o) {
        const Range range = o.range.value_or(Range{0, 0});
        return arena.keep(clw_option{
            sizeof(clw_option), o.name.c_str(), o.help.c_str(), o.type, o.required ? 1 : 0,
            o.fallback ? arena.value(*o.fallback) : nullptr, o.range ? 1 : 0, range.minimum,
            range.maximum, o.words.size(), arena.texts(o.words)});
    });
    return c;
}

} // namespace clweave
