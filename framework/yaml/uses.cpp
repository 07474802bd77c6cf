// A stage that uses a definition.
#include "yaml/builder.hpp"

#include "registry/definition_syntax.hpp"
#include "registry/options.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave {
namespace {

void refuse_cycle(const std::vector<const LoadedOperation*>& open) {
    std::vector<std::string> chain;
    for (size_t k = 0; k + 1 < open.size(); ++k) {
        const bool on_cycle = !chain.empty() || open[k]->definition == open.back()->definition;
        if (on_cycle && open[k]->definition) {
            chain.push_back(open[k]->name);
        }
    }
    if (!chain.empty()) {
        throw invalid(cycle_text(chain));
    }
}

// Orders the inputs as the definition declares them.
void match_inputs(const StageText& stage, const LoadedOperation& operation, Node& use) {
    std::vector<std::string> names;
    std::ranges::transform(operation.inputs, std::back_inserter(names), &Port::name);
    const auto given = use.inputs;
    for (size_t k = 0; k < use.input_names.size(); ++k) {
        const std::string& name = use.input_names[k];
        const size_t port = std::ranges::find(names, name) - names.begin();
        if (port == names.size()) {
            throw stage.error(stage.yaml.find("in")->keys[k], "has no input '", name, "'",
                              suggest(name, names));
        }
        if (given.size() == names.size()) {
            use.inputs[port] = given[k];
        }
    }
    if (given.size() != names.size()) {
        throw invalid("has ", given.size(), given.size() == 1 ? " input" : " inputs", "; ",
                      names.empty() ? "it takes none, so remove 'in'"
                                    : cat("it takes ", ports_text(operation.inputs)))
            .at("in");
    }
}

Results use_results(const LoadedOperation& operation, const IdScope& body) {
    const Definition& definition = *operation.definition;
    if (definition.outputs == nullptr) {
        return body.previous ? Results{{operation.outputs[0].name, *body.previous}} : Results();
    }
    Results results;
    for (const auto& [name, id] : port_sources(*definition.outputs)) {
        try {
            results.emplace_back(name->text,
                                 body.find(body.parameters.texts(*id, "an output", false)[0]));
        } catch (const Error& failed) {
            const Place where = inside(body.owner.get(), body.file.yaml.place(*id));
            throw invalid("in the outputs of '", operation.name, "': ", failed.what()).at(where);
        }
    }
    return results;
}

} // namespace

Parameters GraphBuilder::bind_arguments(StageText& stage, const LoadedOperation& operation,
                                        const Node& connected) {
    // Only where a value goes into arithmetic is it known not to be text.
    Parameters parameters(stage.scope.parameters, [&](const std::string& name, const Value& value) {
        try {
            return measure(value, connected);
        } catch (const Error& failed) {
            const auto what = stage.yaml.find(name) != nullptr ? "in '" : "in the default of '";
            throw stage.origin->locate(
                invalid(what, name, "': ", failed.what()).at(failed.place).at(name), stage.written);
        }
    });
    parameters.define_literal("pipeline_dir", operation.definition->file->folder());
    for (const Option& option : operation.options) {
        const YamlNode* argument = stage.yaml.find(option.name);
        if (argument == nullptr) {
            parameters.define_default(option.name, *operation.definition->defaults.at(option.name));
            continue;
        }
        const Value text = stage.expand(option, *argument, false);
        if (option.type == CLW_OPTION_CHOICE) {
            parameters.define_literal(option.name,
                                      resolve_option(option, text, graph_.registry->hints()).text);
        } else {
            parameters.define_argument(option.name, *argument);
        }
    }
    return parameters;
}

Results GraphBuilder::add_use(StageText& stage, const LoadedOperation& operation, Node& connected) {
    refuse_cycle(open_);
    match_inputs(stage, operation, connected);
    Parameters parameters = bind_arguments(stage, operation, connected);
    IdScope body(*operation.definition->file, parameters, *operation.definition->stages,
                 stage.origin);
    for (size_t k = 0; k < connected.inputs.size(); ++k) {
        body.provide(operation.inputs[k].name, connected.inputs[k], "an input");
    }
    add_stages(body);
    return use_results(operation, body);
}

} // namespace clweave
