#include "yaml/builder.hpp"

#include "graph/loop.hpp"
#include "registry/options.hpp"
#include "yaml/measures.hpp"

namespace clweave {

bool Typing::covers(const std::vector<ArrayId>& outputs) const {
    if (stages != Stages::needed) {
        return stages == Stages::all;
    }
    return outputs.empty() || std::ranges::any_of(outputs, [&](ArrayId array) {
               return needed.contains(array) && !given.contains(array);
           });
}

GraphBuilder::GraphBuilder(std::shared_ptr<const Registry> registry, Typing typing)
    : graph_{std::move(registry)}, typing_(std::move(typing)) {}

void GraphBuilder::give(IdScope& pipeline, const std::string& id, ArrayType type) {
    const ArrayId array = graph_.new_array(std::move(type));
    graph_.nodes.push_back(Node::giving(array, std::make_shared<Origin>(Origin{0, "input"})));
    typed_.insert(array);
    pipeline.provide(id, array, "an input");
}

Graph GraphBuilder::build(IdScope& pipeline) {
    add_stages(pipeline);
    graph_.ids = pipeline.ids();
    graph_.written = std::make_shared<std::vector<WrittenStage>>(std::move(written_));
    return std::move(graph_);
}

void GraphBuilder::add_stages(IdScope& scope) {
    for (; scope.stages_done < scope.stages.items.size(); ++scope.stages_done) {
        StageText stage(scope);
        try {
            add_stage(stage);
        } catch (const Error& failed) {
            throw stage.origin->locate(failed, stage.written);
        }
    }
}

void GraphBuilder::add_stage(StageText& stage) {
    if (written_.size() == most_expanded_stages) {
        throw invalid("with its definitions written out, the pipeline has more than ",
                      most_expanded_stages, " stages; use a loop for stages that repeat");
    }
    if (open_.size() > deepest_nesting) {
        throw invalid("is inside more than ", deepest_nesting, " loops and definitions; join some");
    }
    const auto& operation = stage.scope.file.find(stage.origin->operation, *graph_.registry);
    stage.check_options(operation, graph_.registry->hints());
    if (const YamlNode* in = stage.yaml.find("in");
        operation.is_loop && (in == nullptr || in->keys.empty())) {
        throw invalid("needs its carried arrays, as in: {name: id of the first value}").at("in");
    }
    const bool takes_names = operation.definition || (operation.flags & CLW_OP_NAMED_INPUTS) != 0;
    Node connected = stage.connect(operation, takes_names);
    const size_t entry = written_.size();
    written_.push_back({stage.origin});
    open_.push_back(&operation);
    const Results results = operation.is_loop      ? add_loop(stage, operation, connected)
                            : operation.definition ? add_use(stage, operation, connected)
                                                   : add_operation(stage, operation, connected);
    open_.pop_back();
    for (const auto& result : results) {
        written_[entry].outputs.push_back(result.second);
    }
    // A sink passes its first input on.
    const auto& passed = results.empty() ? connected.inputs : written_[entry].outputs;
    stage.name(passed.empty() ? std::nullopt : std::optional(passed[0]), results);
}

Results GraphBuilder::add_operation(StageText& stage, const LoadedOperation& operation,
                                    const Node& connected) {
    Node node = connected;
    node.operation = &operation;
    for (const Option& option : operation.options) {
        if (const YamlNode* written = stage.yaml.find(option.name)) {
            if (auto value = read_option(stage, option, *written, node)) {
                node.options.set(option.name, std::move(*value));
            }
        } else if (option.fallback) {
            node.options.set(option.name, resolve_option(option, *option.fallback));
        }
    }
    const Node& added =
        add_node(std::move(node), operation.outputs.size(), std::exchange(measured_, {}));
    Results results;
    for (const ArrayId array : added.outputs) {
        results.emplace_back(operation.outputs[results.size()].name, array);
    }
    return results;
}

std::optional<Value> GraphBuilder::read_option(StageText& stage, const Option& option,
                                               const YamlNode& value, const Node& node) {
    const auto earlier = std::ssize(measured_);
    Value expanded = stage.expand(option, value, takes_arithmetic(option));
    const auto awaits_type = [&] {
        return std::any_of(measured_.begin() + earlier, measured_.end(),
                           [&](ArrayId array) { return !typed_.contains(array); });
    };
    // An expression has its own `rate` and lengths.
    if (takes_arithmetic(option) && option.type != CLW_OPTION_EXPRESSION &&
        std::ranges::count(option.words, expanded.text) == 0) {
        try {
            expanded = measure(expanded, node);
        } catch (const Error& failed) {
            throw invalid("in '", option.name, "': ", failed.what())
                .at(failed.place)
                .at(option.name);
        }
    }
    if (awaits_type()) {
        return std::nullopt;
    }
    stage.written.set(option.name, expanded);
    return resolve_option(option, expanded, graph_.registry->hints());
}

Value GraphBuilder::measure(const Value& value, const Node& node) {
    if (!has_measures(value)) {
        return value;
    }
    if (node.inputs.empty()) {
        return with_measures(value, nullptr);
    }
    type_sources.has_measures = true;
    measured_.push_back(node.inputs[0]);
    if (typed_.contains(node.inputs[0])) {
        return with_measures(value, &graph_.arrays[node.inputs[0]]);
    }
    // The option will be dropped. Stand-ins keep an inner definition from measuring its own input.
    ArrayType stand_in(Dtype::float32, Shape(CLW_MAX_RANK, 1));
    stand_in.rate = 1;
    return with_measures(value, &stand_in);
}

const Node& GraphBuilder::add_node(Node node, size_t output_count, std::vector<ArrayId> measured) {
    while (node.outputs.size() < output_count) {
        node.outputs.push_back(graph_.new_array());
    }
    if (typing_.covers(node.outputs)) {
        // What no result of a loop needs may have no type.
        if (node.loop && typing_.stages == Typing::Stages::needed) {
            prune_loop(node);
        }
        graph_.infer(node);
        typed_.insert(node.outputs.begin(), node.outputs.end());
    }
    // A loop's inputs include those of stages that it does not need.
    const size_t inputs = node.loop ? node.loop->carried.size() : node.inputs.size();
    std::vector<ArrayId> sources = std::move(measured);
    std::copy_n(node.inputs.begin(), inputs, std::back_inserter(sources));
    if (node.loop) {
        std::ranges::copy(node.loop->results(), std::back_inserter(sources));
    }
    if (node.is_sink()) {
        std::ranges::copy(sources, std::back_inserter(type_sources.of_sinks));
    }
    for (const ArrayId array : node.outputs) {
        type_sources.of_array[array] = sources;
        if (const auto given = typing_.given.find(array); given != typing_.given.end()) {
            graph_.arrays[array] = given->second;
            typed_.insert(array);
        }
    }
    return graph_.nodes.emplace_back(std::move(node));
}

} // namespace clweave
