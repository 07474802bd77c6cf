#include "cli/commands.hpp"

#include "cli/overwrites.hpp"
#include "cluster/team.hpp"
#include "core/interrupt.hpp"
#include "core/messages.hpp"
#include "core/store.hpp"
#include "core/system.hpp"
#include "tools/verify.hpp"

#include <unistd.h>

namespace clweave {
namespace {

// No more than one core reads while a GPU opens, and little beside what the job may use.
int64_t room_for_early_reads(int64_t memory_cap) {
    constexpr int64_t most_bytes = 1 << 30;
    return std::min(
        {most_bytes, available_host_memory() / 8, memory_cap > 0 ? memory_cap / 4 : most_bytes});
}

// The jobs of one `run`, which share their devices. Devices are found once a pipeline is valid.
class RunCommand {
  public:
    RunCommand(const Arguments& arguments, Team& team) : arguments_(arguments), team_(team) {}

    void run(const std::vector<Setting>& more) {
        Graph graph = load_job(arguments_, more);
        const OutputFiles outputs = output_files(graph, arguments_);
        if (arguments_.verify) {
            hold_streams(graph);
            graph.wanted = arrays_to_verify(graph);
        }
        RunOptions options{{{!arguments_.no_fuse}}, {arguments_.repeat, !arguments_.trace.empty()}};
        options.shows_progress = !arguments_.quiet;
        options.latency_ms = arguments_.latency_ms.value_or(options.latency_ms);
        options.is_interrupted = was_interrupted;
        options.checkpoint = arguments_.checkpoint;
        if (!options.checkpoint.empty() && !more.empty()) {
            options.checkpoint += '/' + digest(more[0].value);
        }
        // Other ranks read their own regions, and a checkpoint may have spared the reading.
        if (!has_devices_ && !team_.has_other_ranks() && options.checkpoint.empty()) {
            options.early_reads =
                std::make_shared<EarlyReads>(graph, room_for_early_reads(arguments_.memory));
        }
        const double start = now_ms();
        Job job(graph, team_.workers(), options);
        if (!has_devices_) {
            total_.spans.push_back({"open the device", "host", start, now_ms()});
        }
        // After the drivers have loaded, for some set handlers of their own.
        catch_interrupts(has_streams(graph) && has_live_stages(graph));
        has_devices_ = true;
        JobResult result = job.run();
        // Before the commit, since an output may replace an input.
        const auto findings = arguments_.verify ? verify_job(graph, result.arrays, verifier()) : "";
        result.commit();
        warn_of_replaced(outputs, more);
        if (options.checkpoint != arguments_.checkpoint) {
            rmdir(options.checkpoint.c_str());
        }
        print(arguments_.quiet ? "" : findings, stderr);
        total_.add(result.measurements);
    }

    void report() {
        if (!has_devices_) {
            return;
        }
        total_.wall_ms = now_ms() - start_;
        if (arguments_.profile && !total_.devices.empty()) {
            auto& first = dynamic_cast<LocalWorker&>(*team_.workers()[0]);
            print(profile_text(total_, first.context().measure_bandwidth()), stderr);
        }
        if (!arguments_.report.empty() || !arguments_.trace.empty()) {
            team_.add_traffic(total_);
        }
        if (!arguments_.report.empty()) {
            save(arguments_.report, report_json(total_));
        }
        if (!arguments_.trace.empty()) {
            save(arguments_.trace, trace_json(total_));
        }
    }

  private:
    void warn_of_replaced(const OutputFiles& outputs, const std::vector<Setting>& each) {
        for (const auto& [file, stage] : outputs) {
            if (!written_.insert(file).second) {
                warn(cat(stage->title(), ": --each wrote ", file,
                         " more than once, and only the last is kept; give each its own path, as "
                         "with ${",
                         each.at(0).name, ".stem}"),
                     stage->place);
            }
        }
    }

    const std::shared_ptr<Worker>& verifier() {
        if (!verifier_) {
            const auto devices = discover_devices();
            const auto cpu = std::ranges::find(devices, false, &DeviceInfo::is_gpu);
            verifier_ = std::make_shared<LocalWorker>(
                cpu != devices.end() ? *cpu : devices[team_.workers()[0]->info.index], 0);
        }
        return verifier_;
    }

    const Arguments& arguments_;
    Team& team_;
    double start_ = now_ms();
    bool has_devices_ = false;
    std::shared_ptr<Worker> verifier_;
    Measurements total_;
    std::set<std::string> written_;
};

int run_each(RunCommand& command, const Arguments& arguments, const Setting& each) {
    const auto files = glob_paths(each.value);
    if (files.empty()) {
        throw invalid("--each: no file matches '", each.value, "'");
    }
    check_each(arguments, each.name, files);
    clw_status status = CLW_OK;
    size_t failed = 0;
    for (const auto& file : files) {
        try {
            command.run({{each.name, file, true}});
        } catch (const Error& error) {
            if (error.status == interrupted_status || has_lost_its_reader()) {
                throw;
            }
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

} // namespace

int run_command(const Arguments& arguments) {
    Team team(arguments.devices, arguments.memory, !arguments.trace.empty());
    if (team.serves(arguments.plugin_paths)) {
        return CLW_OK;
    }
    check_records(arguments);
    RunCommand command(arguments, team);
    int status = CLW_OK;
    if (arguments.each) {
        status = run_each(command, arguments, *arguments.each);
    } else {
        command.run({});
    }
    command.report();
    return status;
}

} // namespace clweave
