// check and plan, and what they share with run.
#include "cli/commands.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "graph/loop.hpp"
#include "program/display.hpp"
#include "program/stream_display.hpp"
#include "program/traffic.hpp"
#include "run/local_worker.hpp"

#include <cerrno>

namespace clweave {
namespace {

void save_kernels(const Plan& plan, const std::string& prefix) {
    for (size_t k = 0; k < plan.commands.size(); ++k) {
        int number = 0;
        for (const KernelSource& program : plan.commands[k].programs) {
            save(cat(prefix, "step", k + 1, '_', ++number, '_', program.name, ".cl"),
                 program.source);
        }
    }
}

} // namespace

Graph load_job(const Arguments& arguments, const std::vector<Setting>& more) {
    auto settings = arguments.settings;
    settings.insert(settings.end(), more.begin(), more.end());
    Graph graph =
        load_pipeline(arguments.operand, standard_registry(arguments.plugin_paths), settings);
    if (std::ranges::none_of(graph.nodes, &Node::is_sink)) {
        warn("no stage keeps or shows a result, so nothing would run; end with write or print",
             graph.nodes.back().origin->place);
    }
    return graph;
}

void save(const std::string& path, const std::string& content) {
    if (!replace_file(path, content)) {
        throw failure("cannot write ", path, ": ", std::strerror(errno));
    }
}

int check_command(const Arguments& arguments) {
    const Graph graph = load_job(arguments);
    const auto streams = has_streams(graph) ? flow_text(find_flow(graph)) : "";
    print(arguments.quiet ? ""
                          : cat(stages_text(graph), streams, arguments.operand, " is valid\n"));
    return CLW_OK;
}

int plan_command(const Arguments& arguments) {
    const Graph graph = load_job(arguments);
    const auto devices = devices_for_jobs(arguments.devices);
    Workers workers = workers_for(graph, local_workers(devices, arguments.memory));
    Planning planning = planning_for(workers, {{!arguments.no_fuse}, devices[0].wide_indices});
    planning.ranks = arguments.ranks;
    for (Device& model : planning.models) {
        model.workers *= arguments.ranks;
    }
    Graph live = graph;
    live.prune();
    const Program program = lower(live, planning);
    const ProgramDisplay display(program, planning.models[0], planning.plan);
    for (size_t k = 0; k < display.plans.size() && !arguments.kernels.empty(); ++k) {
        make_folders(arguments.kernels);
        save_kernels(display.plans[k], cat(arguments.kernels, '/',
                                           display.has_phases ? cat("phase", k + 1, '_') : ""));
    }
    if (arguments.dot) {
        print(display.dot_text());
        return CLW_OK;
    }
    print(cat("Stages\n", stages_text(graph), '\n', display.steps_text()));
    if (const size_t dropped = all_nodes(graph.nodes).size() - all_nodes(live.nodes).size();
        dropped > 0) {
        print(cat("Stages dropped because they feed no sink: ", dropped, '\n'));
    }
    print(cat(arguments.ranks > 1 ? traffic_text(program, planning) : "",
              display.summary(workers.size() * arguments.ranks)));
    return CLW_OK;
}

} // namespace clweave
