// run, check and plan.
#include "cli/commands.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "planner/display.hpp"
#include "runtime/verify.hpp"

#include <cerrno>

#include <unistd.h>

namespace clweave {
namespace {

Graph load(const Arguments& arguments, const std::vector<Setting>& more = {}) {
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

std::unique_ptr<Context> open_device(const Arguments& arguments) {
    const auto chosen = select_devices(discover_devices(), arguments.devices);
    if (chosen.size() > 1 && !arguments.devices.empty()) {
        warn(cat("a job runs on one device; using ", chosen[0].index, " (", chosen[0].name, ')'));
    }
    return std::make_unique<Context>(chosen[0], arguments.memory);
}

PlanOptions plan_options(const Arguments& arguments) { return {{!arguments.no_fuse}}; }

void save(const std::string& path, const std::string& content) {
    if (!replace_file(path, content)) {
        throw failure("cannot write ", path, ": ", std::strerror(errno));
    }
}

// A mistyped folder should not cost the whole run.
void check_writable(const char* flag, const std::string& path) {
    const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
    if (!path.empty() && access((path + "/.").c_str(), F_OK) == 0) {
        throw invalid(flag, ": ", path, " is a folder; name a file");
    }
    if (!path.empty() && access(path.c_str(), W_OK) != 0 && access(folder.c_str(), W_OK) != 0) {
        throw invalid(flag, ": cannot write ", path, ": ", std::strerror(errno));
    }
}

// The jobs of one `run`, which share their devices. A device opens once a pipeline is valid.
class Runner {
  public:
    explicit Runner(const Arguments& arguments) : arguments_(arguments) {}

    void run(const std::vector<Setting>& more) {
        Graph graph = load(arguments_, more);
        if (!context_) {
            const double start = now_ms();
            context_ = open_device(arguments_);
            total_.spans.push_back({"open the device", "host", start, now_ms()});
        }
        read_streams(graph);
        if (arguments_.verify) {
            graph.wanted = sink_inputs(graph);
        }
        JobResult result = run_job(graph, *context_, {plan_options(arguments_), arguments_.repeat});
        // Before the commit, since an output may replace an input.
        const auto findings = arguments_.verify ? verify_job(graph, result.arrays, verifier()) : "";
        result.commit();
        print(arguments_.quiet ? "" : findings, stderr);
        add(result.measurements);
    }

    void report() {
        total_.wall_ms = now_ms() - start_;
        if (arguments_.profile && context_) {
            print(profile_text(total_, context_->measure_bandwidth()), stderr);
        }
        if (!arguments_.report.empty()) {
            save(arguments_.report, report_json(total_));
        }
        if (!arguments_.trace.empty()) {
            save(arguments_.trace, trace_json(total_));
        }
    }

    [[nodiscard]] bool lacks_device() const { return !context_; }

  private:
    Context& verifier() {
        if (!verifier_) {
            const auto devices = discover_devices();
            const auto cpu = std::ranges::find(devices, false, &DeviceInfo::is_gpu);
            verifier_ = std::make_unique<Context>(
                cpu != devices.end() ? *cpu : devices[context_->device().index]);
        }
        return *verifier_;
    }

    void add(const Measurements& job) {
        total_.device = job.device;
        total_.device_ms += job.device_ms;
        total_.kernel_launches += job.kernel_launches;
        total_.programs_built += job.programs_built;
        total_.bytes_to_device += job.bytes_to_device;
        total_.bytes_from_device += job.bytes_from_device;
        total_.peak_device_bytes = std::max(total_.peak_device_bytes, job.peak_device_bytes);
        total_.groups.insert(total_.groups.end(), job.groups.begin(), job.groups.end());
        total_.spans.insert(total_.spans.end(), job.spans.begin(), job.spans.end());
    }

    const Arguments& arguments_;
    double start_ = now_ms();
    std::unique_ptr<Context> context_;
    std::unique_ptr<Context> verifier_;
    Measurements total_;
};

int run_each(Runner& runner, const Setting& each) {
    const auto files = glob_paths(each.value);
    if (files.empty()) {
        throw invalid("--each: no file matches '", each.value, "'");
    }
    clw_status status = CLW_OK;
    size_t failed = 0;
    for (const auto& file : files) {
        try {
            runner.run({{each.name, file, true}});
        } catch (const Error& error) {
            print(format_message(error.place, "error",
                                 cat(error.what(), " (with ", each.name, '=', file, ')')),
                  stderr);
            status = std::max(status, error.status);
            ++failed;
        }
    }
    if (failed > 0) {
        print(format_message({}, "error", cat(failed, " of ", files.size(), " files failed")),
              stderr);
    }
    return status;
}

void save_kernels(const Plan& plan, const std::string& folder) {
    make_folders(folder);
    for (size_t step = 0; step < plan.steps.size(); ++step) {
        int number = 0;
        for (const KernelSource& program : plan.steps[step].programs) {
            save(cat(folder, "/step", step + 1, '_', ++number, '_', program.name, ".cl"),
                 program.source);
        }
    }
}

} // namespace

int run_command(const Arguments& arguments) {
    check_writable("--report", arguments.report);
    check_writable("--trace", arguments.trace);
    Runner runner(arguments);
    int status = CLW_OK;
    if (arguments.each) {
        status = run_each(runner, *arguments.each);
    } else {
        runner.run({});
    }
    if (!runner.lacks_device()) {
        runner.report();
    }
    return status;
}

int check_command(const Arguments& arguments) {
    const Graph graph = load(arguments);
    print(arguments.quiet ? "" : cat(stages_text(graph), arguments.operand, " is valid\n"));
    return CLW_OK;
}

int plan_command(const Arguments& arguments) {
    const Graph graph = load(arguments);
    const auto context = open_device(arguments);
    Graph live = graph;
    live.prune();
    const Graph ready = ready_part(live);
    PlanOptions options = plan_options(arguments);
    options.wide_indices = context->device().wide_indices;
    const Plan plan = make_plan(ready, context->limits(), options);
    if (!arguments.kernels.empty()) {
        save_kernels(plan, arguments.kernels);
    }
    if (arguments.dot) {
        print(dot_text(plan));
        return CLW_OK;
    }
    print(cat("Stages\n", stages_text(graph), "\nSteps on ", context->device().name, '\n',
              steps_text(plan), '\n'));
    if (live.nodes.size() < graph.nodes.size()) {
        print(cat("Stages dropped because they feed no sink: ",
                  graph.nodes.size() - live.nodes.size(), '\n'));
    }
    if (ready.nodes.size() < live.nodes.size()) {
        print(cat("Stages planned during the run, once a length is known: ",
                  live.nodes.size() - ready.nodes.size(), '\n'));
    }
    print(cat("1 chunk; peak memory ", byte_text(plan.peak_bytes), " of ",
              byte_text(context->limits().memory_bytes), '\n'));
    check_fit(plan, context->limits());
    return CLW_OK;
}

} // namespace clweave
