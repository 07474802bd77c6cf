#include "registry/definition_syntax.hpp"

#include "core/system.hpp"
#include "expr/syntax.hpp"
#include "registry/options.hpp"

#include <filesystem>

namespace clweave {
namespace {

std::string plain_text(const YamlFile& file, const YamlNode* node, const char* what) {
    if (node != nullptr && node->kind != YamlNode::scalar) {
        throw file.error(*node, what, " must be plain text, not a list or a mapping");
    }
    return node != nullptr ? std::string(trim(node->text)) : "";
}

std::string identifier(const YamlFile& file, const YamlNode& node, const char* what) {
    if (!is_identifier(plain_text(file, &node, what))) {
        throw file.error(node, "'", node.text, "' cannot name ", what,
                         "; use letters, digits and underscores");
    }
    return node.text;
}

// A default as help shows it. Stages get its text.
Value shown_default(const YamlNode& node) {
    if (node.kind != YamlNode::scalar) {
        Value value;
        value.kind = node.kind == YamlNode::list ? CLW_VALUE_LIST : CLW_VALUE_MAP;
        std::ranges::transform(node.items, std::back_inserter(value.items), shown_default);
        std::ranges::transform(node.keys, std::back_inserter(value.keys), &YamlNode::text);
        return value;
    }
    const char* end = node.text.data() + node.text.size();
    const auto reads_as = [&](auto& number) {
        const auto parsed = std::from_chars(node.text.data(), end, number);
        return parsed.ptr == end && parsed.ec == std::errc();
    };
    if (int64_t integer = 0; reads_as(integer)) {
        return integer;
    }
    if (double real = 0; reads_as(real) && std::isfinite(real)) {
        return real;
    }
    const auto named = named_constant(node.text);
    return named && named->kind == Number::boolean ? Value(named->whole != 0) : Value(node.text);
}

Option read_parameter(const YamlFile& file, const YamlNode& key, const YamlNode& value,
                      Definition& definition) {
    Option option{identifier(file, key, "a parameter"), "", any_value};
    if (key.text == "op" || key.text == "id" || key.text == "in" || key.text == "pipeline_dir") {
        throw file.error(key, "'", key.text, "' has its own meaning; rename the parameter");
    }
    const YamlNode* fallback = &value;
    if (value.kind == YamlNode::map) {
        file.check_keys(value, {"default", "help", "choices"});
        fallback = value.find("default");
        option.help = plain_text(file, value.find("help"), "'help'");
    }
    if (const YamlNode* choices = value.find("choices")) {
        option.type = CLW_OPTION_CHOICE;
        for (const YamlNode& choice : choices->as_list()) {
            option.words.push_back(plain_text(file, &choice, "a choice"));
        }
        if (option.words.empty() ||
            (fallback != nullptr && std::ranges::count(option.words, fallback->text) == 0)) {
            throw file.error(*choices, "'choices' must list some words, the default among them");
        }
    }
    option.required = fallback == nullptr;
    if (fallback != nullptr) {
        option.fallback = option.words.empty() ? shown_default(*fallback) : fallback->text;
        definition.defaults[option.name] = fallback;
    }
    return option;
}

void add_port(const YamlFile& file, const YamlNode& at, std::string name,
              std::vector<Port>& ports) {
    if (std::ranges::count(ports, name, &Port::name) != 0) {
        throw file.error(at, "'", name, "' is listed twice; remove one");
    }
    ports.push_back({std::move(name)});
}

void read_ports(const YamlFile& file, const YamlNode& body, Description& operation) {
    constexpr size_t most_ports = 64;
    const YamlNode* inputs = body.find("inputs");
    const YamlNode* outputs = body.find("outputs");
    for (const YamlNode* ports : {inputs, outputs}) {
        if (ports != nullptr && ports->items.size() > most_ports) {
            throw file.error(*ports, "a definition has at most ", most_ports,
                             " inputs, and as many outputs; split it");
        }
    }
    if (inputs == nullptr) {
        operation.inputs = {{"x"}};
    } else {
        for (const YamlNode& name : inputs->as_list()) {
            add_port(file, name, identifier(file, name, "an input"), operation.inputs);
        }
    }
    if (outputs == nullptr) {
        operation.outputs = {{"out"}};
    } else {
        for (const auto& [name, id] : port_sources(*outputs)) {
            add_port(file, *name, plain_text(file, name, "an output"), operation.outputs);
        }
    }
}

LoadedOperation read_definition(const DefinitionFile& owner, const YamlNode& name,
                                const YamlNode& body) {
    const YamlFile& file = owner.yaml;
    LoadedOperation operation{{identifier(file, name, "an operation")}};
    if (body.kind != YamlNode::map) {
        throw file.error(body, "a definition is a mapping; put its list of stages under 'stages:'");
    }
    file.check_keys(body, {"description", "inputs", "params", "stages", "outputs"});
    Definition definition{&owner, &name, &stage_list(file, body, "definition"),
                          body.find("outputs")};
    operation.help = plain_text(file, body.find("description"), "'description'");
    read_ports(file, body, operation);
    if (const YamlNode* params = body.find("params")) {
        if (params->kind != YamlNode::map || params->keys.size() > most_parameters) {
            throw file.error(*params, "'params' is a mapping of up to ", most_parameters,
                             " names, such as {size: 1024}");
        }
        for (size_t k = 0; k < params->keys.size(); ++k) {
            operation.options.push_back(
                read_parameter(file, params->keys[k], params->items[k], definition));
        }
    }
    operation.flags = owner.built_in ? CLW_OP_LATER_BUILT_IN : 0;
    operation.plugin =
        owner.built_in ? "library" : std::filesystem::path(file.name()).stem().string();
    operation.file = file.name();
    operation.definition = std::make_shared<Definition>(std::move(definition));
    return operation;
}

// Follows the operations that are written out. The loader meets any cycle through a parameter or
// another plugin.
class CycleSearch {
  public:
    CycleSearch(const YamlFile& file, const std::vector<LoadedOperation>& operations)
        : file_(file) {
        for (const LoadedOperation& operation : operations) {
            unvisited_[operation.name] = operation.definition->stages;
        }
    }

    void visit(const std::string& name) {
        // The loader refuses a longer chain, cycle or not.
        const auto found = unvisited_.find(name);
        if (found != unvisited_.end() && chain_.size() <= deepest_nesting) {
            const YamlNode* stages = unvisited_.extract(found).mapped();
            chain_.push_back(name);
            visit_stages(*stages);
            chain_.pop_back();
        }
    }

  private:
    void visit_stages(const YamlNode& stages) {
        for (const YamlNode& stage : stages.items) {
            if (const YamlNode* op = stage.find("op")) {
                if (const auto again = std::ranges::find(chain_, op->text); again != chain_.end()) {
                    throw file_.error(*op, cycle_text({again, chain_.end()}));
                }
                visit(op->text);
            }
            if (const YamlNode* body = stage.find("stages")) {
                visit_stages(*body);
            }
        }
    }

    const YamlFile& file_;
    std::map<std::string, const YamlNode*> unvisited_;
    std::vector<std::string> chain_;
};

} // namespace

std::vector<LoadedOperation> read_definitions(const DefinitionFile& file) {
    const YamlNode* define = file.yaml.root().find("define");
    if (define == nullptr) {
        return {};
    }
    if (define->kind != YamlNode::map) {
        throw file.yaml.error(*define, "'define' is a mapping, such as {NAME: {stages: [...]}}");
    }
    std::vector<LoadedOperation> operations;
    for (size_t k = 0; k < define->keys.size(); ++k) {
        operations.push_back(read_definition(file, define->keys[k], define->items[k]));
    }
    CycleSearch search(file.yaml, operations);
    for (const LoadedOperation& operation : operations) {
        search.visit(operation.name);
    }
    return operations;
}

std::string cycle_text(const std::vector<std::string>& chain) {
    return cat("the definitions form a cycle, ", join(chain, " -> "), " -> ", chain[0],
               "; to run stages again, put them in a loop");
}

} // namespace clweave
