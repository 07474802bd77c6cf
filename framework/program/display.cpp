#include "program/display.hpp"

#include "core/system.hpp"
#include "graph/loop.hpp"
#include "program/stream_display.hpp"
#include "schedule/chunk_plans.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

std::string stage_numbers(const Plan& plan, const Command& command) {
    std::set<StageNumber> numbers;
    for (const NodeId id : command.nodes) {
        numbers.insert(plan.graph.nodes[id].origin->full_number());
    }
    std::vector<std::string> texts;
    std::ranges::transform(numbers, std::back_inserter(texts), number_text);
    return cat(numbers.size() > 1 ? "stages " : "stage ", join(texts));
}

std::string kind_text(const Plan& plan, const Command& command) {
    switch (command.kind) {
    case Command::upload:
        return is_source(plan.graph.nodes[command.root]) ? "upload" : "load";
    case Command::alias:
        return "no copy";
    case Command::download:
        return "download";
    default:
        return cat(command.programs.size(), command.programs.size() == 1 ? " kernel" : " kernels");
    }
}

std::string commands_text(const Plan& plan) {
    std::string text;
    int number = 0;
    for (const Command& command : plan.commands) {
        text += fmt::format("{:4}  {:<10} {} ({})\n", ++number, kind_text(plan, command),
                            plan.title(command), stage_numbers(plan, command));
        for (const auto& note : command.notes) {
            text += fmt::format("{:17}{}\n", "", note);
        }
        for (const ArrayId array :
             command.kind == Command::kernels ? command.writes : std::vector<ArrayId>()) {
            text += fmt::format("{:17}writes {}: {}\n", "", to_string(plan.graph.arrays[array]),
                                plan.reasons.at(array));
        }
    }
    return text;
}

// "float32[8] of stage 2 (fft)"
std::string array_text(const Graph& graph, ArrayId array) {
    return cat(graph.arrays[array], " of ", graph.producer_of(array).origin->title());
}

std::string phase_text(const Map& map, size_t number) {
    const Phase& phase = map.phase();
    std::string text =
        cat("Phase ", number, ": ", phase.chunks(),
            phase.chunks() == 1 ? " chunk" : " chunks of " + shape_text(phase.grid.tile), '\n');
    for (const ArrayId array : phase.targets.arrays) {
        text +=
            cat("      gives ", array_text(map.schedule->graph, array),
                map.stored.contains(array) ? ", which waits on the host if the device is full" : "",
                '\n');
    }
    return text;
}

std::string indented(const std::string& lines) {
    std::string text;
    for (const std::string& line : split(trim(lines, "\n"), '\n')) {
        text += line.empty() ? "\n" : cat("    ", line, '\n');
    }
    return text + '\n';
}

// The stages that a Stream or a Resolve step leaves to plan.
std::string later_text(const Graph& graph) {
    const auto count = std::ranges::count_if(all_nodes(graph.nodes), [](const Node* node) {
        return node->operation != nullptr && !is_source(*node);
    });
    return count > 0 ? cat("Stages planned during the run, once a length is known: ", count, '\n')
                     : "";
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
    return cat(number_text(origin.full_number()), ' ', origin.operation,
               origin.id.empty() ? "" : cat(" (", origin.id, ')'),
               node.name() == origin.operation ? "" : ": " + node.name());
}

struct Drawing {
    std::string clusters;
    std::string edges;
    std::map<ArrayId, std::string> in_memory; ///< the box that wrote each array
    int count = 0;

    void add(const Plan& plan, const Command& command) {
        clusters += cat("  subgraph cluster_", count,
                        " {\n    label=", dot_string(kind_text(plan, command)), ";\n");
        auto visible = in_memory;
        for (const NodeId id : command.nodes) {
            const Node& node = plan.graph.nodes[id];
            const auto name = cat('s', count, 'n', id);
            clusters +=
                cat("    ", name, " [label=",
                    dot_string(cat(node_label(node), '\n', types_text(plan.graph, node.outputs))),
                    "];\n");
            // A given array comes from an earlier plan, if one wrote it.
            for (const ArrayId input : node.operation != nullptr ? node.inputs : node.outputs) {
                edges += visible.contains(input) ? cat("  ", visible.at(input), " -> ", name, ";\n")
                                                 : "";
            }
            for (const ArrayId output : node.outputs) {
                visible[output] = name;
            }
        }
        for (const ArrayId array : command.writes) {
            in_memory[array] = visible.at(array);
        }
        clusters += "  }\n";
        ++count;
    }

    void link(std::optional<ArrayId> from, std::optional<ArrayId> to) {
        if (from && to && in_memory.contains(*from)) {
            in_memory[*to] = in_memory.at(*from);
        }
    }

    void add(const Program& program, const Device& device) {
        for (const Step& step : program.steps) {
            if (const auto* map = std::get_if<Map>(&step.action);
                map != nullptr && map->number == 0) {
                const Plan plan = make_plan(map->schedule->graph, device, map->schedule->plan);
                for (const Command& command : plan.commands) {
                    add(plan, command);
                }
            } else if (const auto* repeat = std::get_if<Repeat>(&step.action);
                       repeat != nullptr && repeat->body) {
                clusters +=
                    cat("  subgraph cluster_loop", count++, " {\n    label=",
                        dot_string(program.graph.nodes[repeat->node].origin->title()), ";\n");
                for (const Repeat::Carried& carried : repeat->carried) {
                    link(carried.first, carried.inside);
                }
                add(*repeat->body, device);
                for (const Repeat::Carried& carried : repeat->carried) {
                    link(carried.next, carried.last);
                }
                for (const Repeat::Collected& collected : repeat->collected) {
                    link(collected.entry, collected.stack);
                }
                clusters += "  }\n";
            }
        }
    }
};

} // namespace

ProgramDisplay::ProgramDisplay(const Program& program, const Device& device,
                               const PlanOptions& options)
    : program_(program), device_(device) {
    std::optional<ScheduleChunks> chunks;
    for (const Map* map : program.maps()) {
        if (map->number == 0) {
            chunks.emplace(*map->schedule, device);
        }
        const ChunkGraph sample = chunks.value().sample(map->phase());
        plans.push_back(make_plan(sample.graph, device, sample.options));
        has_phases = has_phases || plans.size() > 1 || !map->phase().is_whole_graph;
    }
    for (const Step& step : program.steps) {
        const auto* stream = std::get_if<Stream>(&step.action);
        for (const Segment& segment :
             stream != nullptr ? stream->plan->segments : std::vector<Segment>()) {
            const Flow& flow = stream->plan->flow;
            const int64_t first = first_steady_row(flow, segment);
            const Rows rows{first, first + segment.block};
            plans.push_back(make_plan(
                make_window(flow, reach_of(flow, segment.nodes, rows), rows, &device).graph, device,
                options));
            has_phases = plans.size() > 1;
        }
    }
}

std::string ProgramDisplay::steps_text(const Program& program, size_t& maps) const {
    std::string text;
    for (const Step& step : program.steps) {
        if (const auto* map = std::get_if<Map>(&step.action)) {
            text += cat(has_phases ? phase_text(*map, maps + 1) : "", "Steps on ", device_.name,
                        '\n', commands_text(plans[maps]), '\n');
            ++maps;
        } else if (const auto* copy = std::get_if<Exchange>(&step.action);
                   copy != nullptr && copy->grain) {
            text += cat("Copied in blocks of ", shape_text(*copy->grain),
                        " if it is in a file, so that no chunk reads across the file\n\n");
        } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
            text += cat("Loop of ", program.graph.nodes[repeat->node].origin->title(), ": ",
                        repeat->stop ? "at most " : "", repeat->times,
                        repeat->times == 1 ? " step" : " steps",
                        repeat->runs_ahead ? ", queued many at a time\n" : ", one at a time\n",
                        repeat->body ? indented(steps_text(*repeat->body, maps)) : "\n");
        } else if (const auto* resolve = std::get_if<Resolve>(&step.action)) {
            text += later_text(resolve->rest);
        } else if (const auto* stream = std::get_if<Stream>(&step.action)) {
            text += flow_text(stream->plan->flow) + '\n';
            for (const Segment& segment : stream->plan->segments) {
                text +=
                    cat(segment_text(*stream->plan, segment), commands_text(plans[maps++]), '\n');
            }
            text += later_text(stream->plan->rest());
        }
    }
    return text;
}

std::string ProgramDisplay::steps_text() const {
    size_t maps = 0;
    return steps_text(program_, maps);
}

std::string ProgramDisplay::summary(size_t devices) const {
    int64_t chunks = 0;
    for (const Map* map : program_.maps()) {
        chunks += map->phase().chunks();
    }
    const int64_t peak =
        plans.empty() ? 0 : std::ranges::max_element(plans, {}, &Plan::peak_bytes)->peak_bytes;
    return cat(std::max<int64_t>(chunks, 1), chunks <= 1 ? " chunk" : " chunks",
               chunks > 1 && devices > 1 ? cat(" for ", devices, " devices") : "", "; peak memory ",
               byte_text(peak), chunks > 1 ? " for each," : "", " of ",
               byte_text(device_.memory_bytes), '\n');
}

std::string ProgramDisplay::dot_text() const {
    Drawing drawing;
    drawing.add(program_, device_);
    return cat("digraph clweave {\n  node [shape=box];\n", drawing.clusters, drawing.edges, "}\n");
}

} // namespace clweave
