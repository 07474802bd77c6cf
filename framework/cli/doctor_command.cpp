// doctor: a report on the drivers, the plugins and the devices, to paste into a bug report.
#include "cli/commands.hpp"

#include "core/system.hpp"
#include "device/platforms.hpp"
#include "run/job.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace clweave {
namespace {

// At once, since the next step may crash in a driver.
void tell(const std::string& line) {
    print(line + '\n');
    std::fflush(stdout);
}

void tell(const char* verdict, const std::string& text) {
    tell(fmt::format("  {:<5} {}", verdict, text));
}

void tell_of_host() {
    utsname host{};
    uname(&host);
    tell(
        cat("clweave " CLWEAVE_VERSION " on ", host.sysname, ' ', host.release, ' ', host.machine));
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view setting = *entry;
        for (const char* prefix : {"CLWEAVE_", "OCL_ICD_", "OPENCL_", "POCL_", "RUSTICL_",
                                   "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES="}) {
            if (setting.starts_with(prefix)) {
                tell(cat("  ", setting));
            }
        }
    }
}

void tell_of_drivers() {
    tell("\nDrivers");
    const auto files = icd_files();
    if (files.empty()) {
        tell("none", "no ICD file registers a driver");
    }
    for (const IcdFile& file : files) {
        if (!file.problem.empty()) {
            tell("bad", cat(file.path, ": ", file.problem));
        }
        for (cl_platform_id platform : file.platforms) {
            const auto devices = devices_of(platform);
            tell(devices.empty() ? "empty" : "ok",
                 cat(file.path, ": ", file.library, " gives ", platform_name(platform), " (",
                     trim(query_cl<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION)),
                     ") with ", devices.size(), devices.size() == 1 ? " device" : " devices"));
            for (cl_device_id id : devices) {
                if (const auto why = why_unusable(id); !why.empty()) {
                    tell("bad", why);
                }
            }
        }
    }
}

void tell_of_plugins(const Registry& registry) {
    tell("\nPlugins");
    for (const auto& plugin : registry.plugins()) {
        tell("ok", plugin.second);
    }
    for (const std::string& reason : registry.unloaded_plugins()) {
        tell("bad", reason);
    }
}

// Returns why the test does not apply, or "". A failure throws.
std::string run_device_test(const clw_device_test& test, const Registry& registry,
                            const std::shared_ptr<LocalWorker>& worker) {
    Graph graph = parse_pipeline(test.title, cat("stages: ", test.stages), registry);
    graph.wanted.insert(graph.nodes.back().outputs.begin(), graph.nodes.back().outputs.end());
    if (worker->info.limits.has_float64 == 0 && needs_float64(graph)) {
        return "the device has no float64";
    }
    worker->context().verdicts.take_tally();
    run_job(graph, {worker});
    const auto tally = worker->context().verdicts.take_tally();
    if (tally[CLW_VERDICT_WRONG] > 0) {
        throw failure("a kernel gives wrong values, so jobs get a slower one in its place");
    }
    const bool is_judged =
        tally[CLW_VERDICT_RIGHT] > 0 || std::ranges::any_of(graph.nodes, &Node::is_sink);
    return is_judged ? "" : "nothing judges its values";
}

// Returns the count of failures.
int test_device(DeviceInfo device, const Registry& registry) {
    print(cat("\nDevice ", device_text(device)));
    tell(cat("   driver ", device.driver, ", ", trim(device.language), "; ",
             device.is_tested ? "clweave is tested on it" : "clweave is not tested on it",
             device.self_check == SelfCheck::off ? "" : "; new kernels get a self-check"));
    if (!device.passed_over.empty()) {
        tell(cat("   jobs take it only by its number: ", device.passed_over));
    }
    device.self_check = SelfCheck::afresh;
    const auto worker = std::make_shared<LocalWorker>(device, 0);
    try {
        worker->context();
    } catch (const Error& error) {
        tell("FAIL", error.what());
        return 1;
    }
    int failures = 0;
    for (size_t k = 0; const void* offered = registry.service(CLW_SERVICE_DEVICE_TEST, k); ++k) {
        const clw_device_test test = complete(static_cast<const clw_device_test*>(offered));
        try {
            const auto skipped = run_device_test(test, registry, worker);
            tell(skipped.empty() ? "ok" : "skip",
                 cat(test.title, skipped.empty() ? "" : ": ", skipped));
        } catch (const Error& error) {
            tell("FAIL", cat(test.title, ": ", error.what()));
            ++failures;
        }
    }
    return failures;
}

} // namespace

int doctor_command(const Arguments& arguments) {
    tell_of_host();
    const Registry registry = standard_registry(arguments.plugin_paths);
    tell_of_plugins(registry);
    tell_of_drivers();
    auto devices = discover_devices();
    if (!arguments.devices.empty()) {
        devices = select_devices(devices, arguments.devices);
    }
    int failures = 0;
    for (const DeviceInfo& device : devices) {
        failures += test_device(device, registry);
    }
    tell(failures == 0 ? "\nEvery check passed." : cat("\nChecks that failed: ", failures));
    return failures == 0 ? CLW_OK : CLW_FAILED;
}

} // namespace clweave
