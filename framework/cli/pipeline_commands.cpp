// check and plan, and what they share with run.
#include "cli/commands.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "program/display.hpp"
#include "run/run.hpp"

#include <cerrno>

namespace clweave {
namespace {

void save_kernels(const Plan& plan, const std::string& prefix) {
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        int number = 0;
        for (const KernelSource& program : plan.steps[step].programs) {
            save(cat(prefix, "step", step + 1, '_', ++number, '_', program.name, ".cl"),
                 program.source);
        }
    }
}

// One for each phase.
std::vector<Plan> plans_of(const Schedule& schedule, const Device& device, PlanOptions options) {
    options.expanded = true;
    if (!schedule.is_cut) {
        return {make_plan(schedule.graph, device, options)};
    }
    const Chunker chunker(schedule.graph, device, options.fusion);
    std::vector<Plan> plans;
    for (const Phase& phase : schedule.phases) {
        plans.push_back(sample_plan(chunker, phase, options));
    }
    return plans;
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
    print(arguments.quiet ? "" : cat(stages_text(graph), arguments.operand, " is valid\n"));
    return CLW_OK;
}

int plan_command(const Arguments& arguments) {
    const Graph graph = load_job(arguments);
    const auto devices = select_devices(discover_devices(), arguments.devices);
    Crew crew = local_crew(devices, arguments.memory);
    const Planning planning = planning_for(crew, {{{!arguments.no_fuse}, devices[0].wide_indices}});
    const Device& device = planning.models[0];
    Graph live = graph;
    live.prune();
    const Graph ready = ready_part(live);
    const Schedule schedule = fitted_schedule(expand_for(ready, planning), planning);
    const auto plans = plans_of(schedule, device, planning.plan);
    for (size_t k = 0; k < plans.size() && !arguments.kernels.empty(); ++k) {
        make_folders(arguments.kernels);
        save_kernels(plans[k],
                     cat(arguments.kernels, '/', schedule.is_cut ? cat("phase", k + 1, '_') : ""));
    }
    if (arguments.dot) {
        print(dot_text(schedule.is_cut ? make_plan(ready, device, planning.plan) : plans[0]));
        return CLW_OK;
    }
    print(cat("Stages\n", stages_text(graph), '\n'));
    int64_t peak = 0;
    for (size_t k = 0; k < plans.size(); ++k) {
        print(cat(schedule.is_cut ? phase_text(schedule, k) : "", "Steps on ", device.name, '\n',
                  steps_text(plans[k]), '\n'));
        peak = std::max(peak, plans[k].peak_bytes);
    }
    if (live.nodes.size() < graph.nodes.size()) {
        print(cat("Stages dropped because they feed no sink: ",
                  graph.nodes.size() - live.nodes.size(), '\n'));
    }
    if (ready.nodes.size() < live.nodes.size()) {
        print(cat("Stages planned during the run, once a length is known: ",
                  live.nodes.size() - ready.nodes.size(), '\n'));
    }
    const int64_t chunks = std::max<int64_t>(schedule.chunks(), 1);
    print(cat(chunks, chunks == 1 ? " chunk" : " chunks",
              chunks > 1 && crew.size() > 1 ? cat(" for ", crew.size(), " devices") : "",
              "; peak memory ", byte_text(peak), chunks > 1 ? " for each," : "", " of ",
              byte_text(device.memory_bytes), '\n'));
    return CLW_OK;
}

} // namespace clweave
