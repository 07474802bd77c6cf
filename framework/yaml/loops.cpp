// The stage `repeat`.
#include "yaml/builder.hpp"

#include "graph/loop.hpp"
#include "registry/options.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave {
namespace {

constexpr const char* step_name = "step";
constexpr const char* steps_port = "steps";

void add_loop_port(const StageText& stage, const YamlNode& at, const std::string& name,
                   std::vector<std::string>& ports) {
    if (name == steps_port || std::ranges::count(ports, name) != 0) {
        throw stage.error(at, "the loop already has the port '", name, "'",
                          name == steps_port ? ", its count of steps" : "",
                          "; rename this one, as `collect: {port: id}` can");
    }
    if (ports.size() == most_stage_inputs) {
        throw stage.error(at, "carries and collects more than ", most_stage_inputs,
                          " arrays; stack some");
    }
    ports.push_back(name);
}

std::vector<std::string> carried_names(const StageText& stage) {
    std::vector<std::string> names;
    for (const YamlNode& key : stage.yaml.find("in")->keys) {
        if (key.text == step_name || key.text == steps_port) {
            throw stage.error(key, "'", key.text, "' is the loop's own ",
                              key.text == step_name ? "counter" : "count of steps",
                              "; give the carried array another name");
        }
        add_loop_port(stage, key, key.text, names);
    }
    return names;
}

std::vector<ArrayId> next_values(const StageText& stage, const std::vector<std::string>& carried,
                                 const IdScope& body) {
    const YamlNode& next = *stage.yaml.find("next");
    if (next.kind != YamlNode::map) {
        throw stage.error(next, "'next' maps each carried name to an id, as in {", carried[0],
                          ": id}");
    }
    for (const YamlNode& key : next.keys) {
        if (std::ranges::count(carried, key.text) == 0) {
            throw stage.error(key, "'", key.text, "' is not among the carried names of 'in'",
                              suggest(key.text, carried));
        }
    }
    std::vector<ArrayId> arrays;
    for (const std::string& name : carried) {
        const YamlNode* id = next.find(name);
        if (id == nullptr) {
            throw stage.error(next, "'next' lacks '", name,
                              "'; give its next value, or if it never changes, take it out of "
                              "'in' and use its outer id");
        }
        arrays.push_back(stage.array(*id, body));
    }
    return arrays;
}

} // namespace

Results GraphBuilder::add_loop(StageText& stage, const LoadedOperation& operation,
                               const Node& connected) {
    std::vector<std::string> ports = carried_names(stage);
    const auto times =
        read_option(stage, find_option(operation, "times"), *stage.yaml.find("times"), connected);
    auto measured = std::exchange(measured_, {});
    const YamlNode* stages = nullptr;
    try {
        stages = &stage_list(stage.scope.file.yaml, stage.yaml, "loop");
    } catch (const Error& failed) {
        throw stage.origin->locate_at(failed, failed.place);
    }
    LoopBuilder builder(graph_, connected);
    Loop& loop = builder.loop;
    loop.times = times ? times->integer : 0;
    IdScope body(stage.scope.file, stage.scope.parameters, *stages, stage.origin, &stage.scope);
    for (size_t k = 0; k < ports.size(); ++k) {
        body.provide(ports[k], loop.carried[k], "a carried array");
        type_sources.of_array[loop.carried[k]] = {connected.inputs[k]};
        if (typed_.contains(connected.inputs[k])) {
            typed_.insert(loop.carried[k]);
        }
    }
    body.provide(step_name, loop.step, "the loop's counter");
    typed_.insert(loop.step);
    add_stages(body);

    loop.next = next_values(stage, ports, body);
    if (const YamlNode* until = stage.yaml.find("until")) {
        loop.until = stage.array(*until, body);
    }
    if (const YamlNode* collect = stage.yaml.find("collect")) {
        for (const auto& [name, id] : port_sources(*collect)) {
            loop.collected.push_back(stage.array(*id, body));
            add_loop_port(stage, *name, stage.text(*name, "a port"), ports);
        }
    }
    ports.emplace_back(steps_port);
    Results results;
    for (const ArrayId array :
         add_node(builder.finish(), ports.size(), std::move(measured)).outputs) {
        results.emplace_back(ports[results.size()], array);
    }
    return results;
}

} // namespace clweave
