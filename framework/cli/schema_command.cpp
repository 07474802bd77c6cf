// schema: the loaded operations as JSON Schema, draft 7, which editors know best.
// It accepts every valid pipeline. Arithmetic, parameters and shapes are left to `check`.
#include "cli/commands.hpp"

#include "cli/json.hpp"
#include "registry/definitions.hpp"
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
    case any_value:
        return Json::object();
    case id_values:
        return texts_schema(true);
    case stage_values:
        return reference("stages");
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
    const bool named = operation.definition || (operation.flags & CLW_OP_NAMED_INPUTS) != 0;
    return described(cat("Ids of earlier stages, for: ", join(ports)),
                     operation.is_loop ? Json{{"type", "object"},
                                              {"minProperties", 1},
                                              {"additionalProperties", reference("scalar")}}
                                       : texts_schema(named));
}

Json operation_schema(const LoadedOperation& operation) {
    Json properties{{"op", {{"description", operation.help}}},
                    {"id", described("Names the result for later stages", reference("scalar"))}};
    if (!operation.inputs.empty()) {
        properties["in"] = input_schema(operation);
    }
    Json required = operation.is_loop ? Json::array({"op", "in"}) : Json::array({"op"});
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

Json stage_case(const LoadedOperation& operation, const Json& schema) {
    return {{"if",
             {{"properties", {{"op", {{"const", operation.name}}}}},
              {"required", Json::array({"op"})}}},
            {"then", schema}};
}

Json stage_list_schema(const Json& op, const Json& cases) {
    return {{"type", "array"},
            {"minItems", 1},
            {"maxItems", most_stages},
            {"items",
             {{"type", "object"},
              {"required", Json::array({"op"})},
              {"properties", {{"op", described("The operation", op)}}},
              {"allOf", cases}}}};
}

// A schema cannot read a file's own definitions. So in a file with `define` or `import`, the
// "open_stages" may name any operation, and only those that no definition can hide are checked.
void add_stage_schemas(const Registry& registry, Json& schemas) {
    Json names = Json::array();
    Json fixed = Json::array();
    Json all = Json::array({reference("fixed_stage")});
    for (const LoadedOperation* operation : registry.operations()) {
        names.push_back(operation->name);
        const bool is_fixed = operation->is_built_in() && !operation->is_later_built_in();
        (is_fixed ? fixed : all).push_back(stage_case(*operation, operation_schema(*operation)));
    }
    const Json body{
        {"properties",
         {{"stages", any_of({reference("open_stages"), {{"not", {{"type", "array"}}}}})}}}};
    schemas["fixed_stage"] = fixed.empty() ? Json::object() : Json{{"allOf", fixed}};
    schemas["stages"] = stage_list_schema(word_schema(names), all);
    schemas["open_stages"] = stage_list_schema(any_of({{{"enum", names}}, {{"type", "string"}}}),
                                               Json::array({reference("fixed_stage"), body}));
}

Json mapping_schema(const Json& properties) {
    return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Json definition_schema() {
    const Json parameter =
        any_of({{{"not", {{"type", "object"}}}},
                mapping_schema(
                    {{"default", described("Without it, the option is required", Json::object())},
                     {"help", described("For `clweave ops`", reference("scalar"))},
                     {"choices", described("The words that it takes", texts_schema(false))}})});
    Json schema = mapping_schema(
        {{"description", described("For `clweave ops`", reference("scalar"))},
         {"inputs", described("Their names; by default one, x", texts_schema(false))},
         {"params", described("Its options and their defaults, for $name",
                              {{"type", "object"}, {"additionalProperties", parameter}})},
         {"stages", described("The stages that it stands for", reference("open_stages"))},
         {"outputs",
          described("Ids of its ports; by default the last stage's result", texts_schema(true))}});
    schema["required"] = Json::array({"stages"});
    return schema;
}

Json shared_schemas(const Registry& registry) {
    Json dtypes = Json::array();
    for (const DtypeFacts& dtype : dtype_facts) {
        dtypes.push_back(dtype.name);
    }
    Json schemas{{"scalar", {{"type", {"string", "number", "boolean"}}}},
                 {"parameter", {{"type", "string"}, {"pattern", "\\$"}}},
                 {"dtype", word_schema(dtypes)},
                 {"numbers", any_of({reference("scalar"),
                                     {{"type", "array"}, {"items", reference("numbers")}}})}};
    add_stage_schemas(registry, schemas);
    return schemas;
}

Json having(const char* key) { return {{"required", Json::array({key})}}; }

} // namespace

int schema_command(const Arguments& arguments) {
    const Json properties{
        {"version", described("The version of this format", {{"enum", {1, "1", "1.0"}}})},
        {"name", {{"description", "Text for the reader"}}},
        {"description", {{"description", "Text for the reader"}}},
        {"params", described("Parameters and their defaults, for $name", {{"type", "object"}})},
        {"plugin_paths", described("Folders of further plugins", texts_schema(false))},
        {"import", described("Files with `define`, relative to this file", texts_schema(false))},
        {"define", described("Operations made of stages, by name",
                             {{"type", "object"}, {"additionalProperties", definition_schema()}})},
        {"stages", {{"description", "The stages, each after those that it reads"}}}};
    Json closed = having("stages");
    closed["properties"]["stages"] = reference("stages");
    print_json({{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "clweave pipeline"},
                {"type", "object"},
                {"properties", properties},
                {"additionalProperties", false},
                {"if", any_of({having("define"), having("import")})},
                {"then", {{"properties", {{"stages", reference("open_stages")}}}}},
                {"else", closed},
                {"definitions", shared_schemas(standard_registry(arguments.plugin_paths))}});
    return CLW_OK;
}

} // namespace clweave
