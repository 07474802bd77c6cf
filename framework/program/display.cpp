#include "program/display.hpp"

#include "core/system.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

std::string stage_numbers(const Plan& plan, const Step& step) {
    std::set<int> numbers;
    for (const NodeId id : step.nodes) {
        numbers.insert(plan.graph.nodes[id].origin->number);
    }
    return cat(numbers.size() > 1 ? "stages " : "stage ", join(numbers));
}

std::string kind_text(const Step& step) {
    switch (step.kind) {
    case Step::upload:
        return "upload";
    case Step::alias:
        return "no copy";
    case Step::download:
        return "download";
    default:
        return cat(step.programs.size(), step.programs.size() == 1 ? " kernel" : " kernels");
    }
}

std::string dot_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        quoted += c == '\n' ? "\\n" : cat(c == '"' || c == '\\' ? "\\" : "", c);
    }
    return quoted + '"';
}

// A stage may have expanded into several nodes.
std::string node_label(const Node& node) {
    const Origin& origin = *node.origin;
    return cat(origin.number, ' ', origin.operation,
               origin.id.empty() ? "" : cat(" (", origin.id, ')'),
               node.name() == origin.operation ? "" : ": " + node.name());
}

} // namespace

std::string steps_text(const Plan& plan) {
    std::string text;
    int number = 0;
    for (const Step& step : plan.steps) {
        text += fmt::format("{:4}  {:<10} {} ({})\n", ++number, kind_text(step), plan.title(step),
                            stage_numbers(plan, step));
        for (const auto& note : step.notes) {
            text += fmt::format("{:17}{}\n", "", note);
        }
        for (const ArrayId array :
             step.kind == Step::kernels ? step.writes : std::vector<ArrayId>()) {
            text += fmt::format("{:17}writes {}: {}\n", "", to_string(plan.graph.arrays[array]),
                                plan.reasons.at(array));
        }
    }
    return text;
}

std::string phase_text(const Schedule& schedule, size_t number) {
    const Phase& phase = schedule.phases[number];
    std::string text =
        cat("Phase ", number + 1, ": ", phase.chunks(),
            phase.chunks() == 1 ? " chunk" : " chunks of " + shape_text(phase.tile), '\n');
    for (const Node& node : schedule.graph.nodes) {
        for (const ArrayId array : node.outputs) {
            if (std::ranges::count(phase.targets.arrays, array) != 0) {
                text +=
                    cat("      gives ", schedule.graph.arrays[array], " of ", node.origin->title(),
                        schedule.stages(array) ? ", which waits on the host" : "", '\n');
            }
        }
    }
    return text;
}

std::string dot_text(const Plan& plan) {
    std::string text = "digraph clweave {\n  node [shape=box];\n";
    std::map<ArrayId, std::string> in_memory;
    std::string edges;
    for (size_t k = 0; k < plan.steps.size(); ++k) {
        const Step& step = plan.steps[k];
        text += cat("  subgraph cluster_", k, " {\n    label=", dot_string(kind_text(step)), ";\n");
        auto visible = in_memory;
        for (const NodeId id : step.nodes) {
            const Node& node = plan.graph.nodes[id];
            const auto name = cat('s', k, 'n', id);
            text +=
                cat("    ", name, " [label=",
                    dot_string(cat(node_label(node), '\n', types_text(plan.graph, node.outputs))),
                    "];\n");
            for (const ArrayId input : node.inputs) {
                edges += cat("  ", visible.at(input), " -> ", name, ";\n");
            }
            for (const ArrayId output : node.outputs) {
                visible[output] = name;
            }
        }
        for (const ArrayId array : step.writes) {
            in_memory[array] = visible.at(array);
        }
        text += "  }\n";
    }
    return text + edges + "}\n";
}

} // namespace clweave
