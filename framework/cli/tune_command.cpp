#include "cli/commands.hpp"

#include "tools/tuner.hpp"

namespace clweave {

int tune_command(const Arguments& arguments) {
    const Registry registry = standard_registry(arguments.plugin_paths);
    std::optional<Graph> own;
    if (!arguments.operand.empty()) {
        own = load_pipeline(arguments.operand, registry, arguments.settings);
    }
    const auto say = [&](const std::string& line) {
        print(arguments.quiet ? "" : line);
        std::fflush(stdout);
    };
    std::set<std::string> tuned_models;
    for (const DeviceInfo& device : select_devices(discover_devices(), arguments.devices)) {
        if (!tuned_models.insert(device.identity()).second) {
            continue;
        }
        say(cat("Tuning for ", device.name, '\n'));
        const auto worker = std::make_shared<LocalWorker>(device, arguments.memory);
        std::set<std::string> done;
        if (own) {
            tune_graph(*own, worker, done, say);
        } else {
            for (const auto& text : tuning_workloads(registry, worker->limits())) {
                tune_graph(parse_pipeline("the usual sizes", text, registry), worker, done, say);
            }
        }
        say(done.empty() ? "No stage has anything to tune\n" : "");
    }
    return CLW_OK;
}

} // namespace clweave
