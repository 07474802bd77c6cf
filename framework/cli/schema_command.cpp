// schema: the loaded operations as JSON Schema, draft 7, which editors know best.
// It accepts every valid pipeline. Arithmetic, parameters and shapes are left to `check`.
#include "cli/commands.hpp"

#include "cli/json.hpp"
#include "registry/options.hpp"

namespace clweave {
namespace {

Json reference(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Json any_of(const std::vector<Json>& choices) { return {{"anyOf", choices}}; }

Json one_or_list(const Json& item) { return any_of({item, {{"type", "array"}, {"items", item}}}); }

Json word_schema(const Json& words) { return any_of({{{"enum", words}}, reference("parameter")}); }

// Any text may be arithmetic.
Json number_schema(const char* type, const Option& option) {
    Json schema{{"type", Json::array({type, "string"})}};
    if (option.range) {
        if (option.range->minimum == positive.minimum) {
            schema["exclusiveMinimum"] = 0;
        } else if (std::isfinite(option.range->minimum)) {
            schema["minimum"] = option.range->minimum;
        }
        if (std::isfinite(option.range->maximum)) {
            schema["maximum"] = option.range->maximum;
        }
    }
    return schema;
}

Json choice_schema(const Option& option) {
    Json words = option.words;
    // YAML reads a word such as true or 2 as a value of another type.
    for (const auto& word : option.words) {
        if (const Json value = Json::parse(word, nullptr, false);
            value.is_boolean() || value.is_number()) {
            words.push_back(value);
        }
    }
    return word_schema(words);
}

Json texts_schema(bool or_mapping) {
    Json schema = one_or_list(reference("scalar"));
    if (or_mapping) {
        schema["anyOf"].push_back(
            {{"type", "object"}, {"additionalProperties", reference("scalar")}});
    }
    return schema;
}

Json type_schema(const Option& option) {
    switch (option.type) {
    case CLW_OPTION_BOOL:
        return word_schema({true, false, "true", "false", "True", "False", "TRUE", "FALSE"});
    case CLW_OPTION_INTEGER:
    case CLW_OPTION_UNSIGNED:
        return number_schema("integer", option);
    case CLW_OPTION_REAL:
        return number_schema("number", option);
    case CLW_OPTION_CHOICE:
        return choice_schema(option);
    case CLW_OPTION_DTYPE:
        return reference("dtype");
    case CLW_OPTION_INTEGER_LIST:
        return one_or_list(number_schema("integer", option));
    case CLW_OPTION_TEXTS:
        return texts_schema(takes_mapping(option));
    case CLW_OPTION_NUMBERS:
        return reference("numbers");
    default:
        return reference("scalar");
    }
}

Json described(const std::string& help, const Json& schema) {
    // Draft 7 ignores whatever stands beside a $ref.
    Json result = schema.contains("$ref") ? Json{{"allOf", Json::array({schema})}} : schema;
    result["description"] = help;
    return result;
}

Json input_schema(const LoadedOperation& operation) {
    std::vector<std::string> ports;
    std::ranges::transform(operation.inputs, std::back_inserter(ports), &Port::name);
    return described(cat("Ids of earlier stages, for: ", join(ports)),
                     texts_schema((operation.flags & CLW_OP_NAMED_INPUTS) != 0));
}

Json operation_schema(const LoadedOperation& operation) {
    Json properties{{"op", {{"description", operation.help}}},
                    {"id", described("Names the result for later stages", reference("scalar"))}};
    if (!operation.inputs.empty()) {
        properties["in"] = input_schema(operation);
    }
    Json required = Json::array({"op"});
    for (const Option& option : operation.options) {
        Json& schema = properties[option.name];
        schema = described(cat(option.help, " (", type_text(option), ')'), type_schema(option));
        if (option.fallback) {
            schema["default"] = value_json(*option.fallback);
        }
        if (option.required) {
            required.push_back(option.name);
        }
    }
    return {{"properties", properties}, {"required", required}, {"additionalProperties", false}};
}

Json stage_schema(const Registry& registry) {
    Json names = Json::array();
    Json cases = Json::array();
    for (const LoadedOperation* operation : registry.operations()) {
        names.push_back(operation->name);
        cases.push_back({{"if",
                          {{"properties", {{"op", {{"const", operation->name}}}}},
                           {"required", Json::array({"op"})}}},
                         {"then", operation_schema(*operation)}});
    }
    return {{"type", "object"},
            {"required", Json::array({"op"})},
            {"properties", {{"op", described("The operation", word_schema(names))}}},
            {"allOf", cases}};
}

Json schema_definitions(const Registry& registry) {
    Json dtypes = Json::array();
    for (const DtypeFacts& dtype : dtype_facts) {
        dtypes.push_back(dtype.name);
    }
    return {{"scalar", {{"type", {"string", "number", "boolean"}}}},
            {"parameter", {{"type", "string"}, {"pattern", "\\$"}}},
            {"dtype", word_schema(dtypes)},
            {"numbers",
             any_of({reference("scalar"), {{"type", "array"}, {"items", reference("numbers")}}})},
            {"stage", stage_schema(registry)}};
}

} // namespace

int schema_command(const Arguments& arguments) {
    const Json stages{{"type", "array"},
                      {"minItems", 1},
                      {"maxItems", most_stages},
                      {"items", reference("stage")}};
    const Json properties{
        {"version", described("The version of this format", {{"enum", {1, "1", "1.0"}}})},
        {"name", {{"description", "Text for the reader"}}},
        {"description", {{"description", "Text for the reader"}}},
        {"params", described("Parameters and their defaults, for $name", {{"type", "object"}})},
        {"plugin_paths", described("Folders of further plugins", texts_schema(false))},
        {"stages", described("The stages, each after those that it reads", stages)}};
    print_json({{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "clweave pipeline"},
                {"type", "object"},
                {"required", Json::array({"stages"})},
                {"properties", properties},
                {"additionalProperties", false},
                {"definitions", schema_definitions(standard_registry(arguments.plugin_paths))}});
    return CLW_OK;
}

} // namespace clweave
