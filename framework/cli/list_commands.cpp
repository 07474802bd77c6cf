// devices and ops.
#include "cli/commands.hpp"

#include "cli/json.hpp"
#include "core/messages.hpp"
#include "core/system.hpp"
#include "device/discovery.hpp"
#include "registry/options.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

Json to_json(const DeviceInfo& device) {
    const clw_device& limits = device.limits;
    return {{"index", device.index},
            {"name", device.name},
            {"type", device.is_gpu() ? "gpu" : "cpu"},
            {"platform", device.platform},
            {"driver", device.driver},
            {"language", device.language},
            {"compute_units", limits.compute_units},
            {"memory_bytes", limits.memory_bytes},
            {"max_buffer_bytes", limits.max_buffer_bytes},
            {"local_bytes", limits.local_bytes},
            {"max_group_size", limits.max_group_size},
            {"float64", limits.has_float64 != 0},
            {"shares_host_memory", device.shares_host_memory}};
}

Json to_json(const LoadedOperation& operation) {
    Json json{{"name", operation.name},  {"plugin", operation.plugin}, {"file", operation.file},
              {"help", operation.help},  {"inputs", Json::array()},    {"outputs", Json::array()},
              {"options", Json::array()}};
    for (const Port& port : operation.inputs) {
        json["inputs"].push_back({{"name", port.name},
                                  {"help", port.help},
                                  {"dtypes", dtype_set_text(port.dtypes)},
                                  {"optional", port.presence == CLW_PORT_OPTIONAL},
                                  {"repeated", port.presence == CLW_PORT_REPEATED}});
    }
    for (const Port& port : operation.outputs) {
        json["outputs"].push_back({{"name", port.name}, {"help", port.help}});
    }
    for (const Option& option : operation.options) {
        json["options"].push_back(
            {{"name", option.name},
             {"type", type_text(option)},
             {"required", option.required},
             {"default", option.fallback ? value_json(*option.fallback) : Json()},
             {"help", option.help}});
    }
    return json;
}

std::string entry(const std::string& name, const std::string& kind, const std::string& help) {
    return fmt::format("  {:<12} {}\n", name, kind) +
           (help.empty() ? "" : fmt::format("{:15}{}\n", "", help));
}

std::string operation_text(const LoadedOperation& operation) {
    std::string text =
        cat(operation.name, " (plugin ", operation.plugin, ")\n", operation.help, '\n');
    text += operation.inputs.empty() ? "" : "\nInputs\n";
    for (const Port& port : operation.inputs) {
        text += entry(port.name,
                      cat("dtype: ", dtype_set_text(port.dtypes),
                          port.presence == CLW_PORT_OPTIONAL ? "; optional" : "",
                          port.presence == CLW_PORT_REPEATED ? "; one or more" : ""),
                      port.help);
    }
    if (operation.outputs.size() > 1) {
        text += "\nOutputs\n";
        for (const Port& port : operation.outputs) {
            text += entry(port.name, port.help, "");
        }
    }
    text += operation.options.empty() ? "" : "\nOptions\n";
    for (const Option& option : operation.options) {
        text += entry(option.name,
                      cat(type_text(option), option.required ? "; required" : "",
                          option.fallback ? cat("; default ", *option.fallback) : ""),
                      option.help);
    }
    return text;
}

} // namespace

std::string device_text(const DeviceInfo& device) {
    const clw_device& limits = device.limits;
    return cat(device.index, "  ", device.name, " (", device.is_gpu() ? "gpu" : "cpu", ", ",
               device.platform, ")\n   ", limits.compute_units, " compute units, ",
               byte_text(limits.memory_bytes),
               device.shares_host_memory ? " shared with the host, " : ", ",
               byte_text(limits.local_bytes), " local, work-groups to ", limits.max_group_size,
               limits.has_float64 != 0 ? ", float64\n" : ", no float64\n");
}

int devices_command(const Arguments& arguments) {
    Json list = Json::array();
    for (const DeviceInfo& device : discover_devices()) {
        list.push_back(to_json(device));
        print(arguments.json ? "" : device_text(device));
    }
    if (arguments.json) {
        print_json(list);
    }
    return CLW_OK;
}

int ops_command(const Arguments& arguments) {
    const Registry registry = standard_registry(arguments.plugin_paths);
    const bool all = arguments.operand.empty();
    auto operations = all ? registry.operations() : std::vector{&registry.find(arguments.operand)};
    for (const std::string& reason : registry.unloaded_plugins()) {
        warn(reason);
    }
    std::ranges::stable_sort(operations, {}, &LoadedOperation::plugin);
    Json list = Json::array();
    for (const LoadedOperation* operation : operations) {
        list.push_back(to_json(*operation));
        if (!arguments.json) {
            const auto first_sentence = operation->help.substr(0, operation->help.find(". "));
            print(all ? fmt::format("{:<8} {:<16} {}\n", operation->plugin, operation->name,
                                    trim(first_sentence, "."))
                      : operation_text(*operation));
        }
    }
    if (arguments.json) {
        print_json(list);
    }
    return CLW_OK;
}

} // namespace clweave
