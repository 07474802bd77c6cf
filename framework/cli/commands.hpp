// The commands of `clweave`. Each returns its exit status, or throws.
#pragma once

#include "cli/arguments.hpp"

namespace clweave {

struct DeviceInfo;

int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int plan_command(const Arguments& arguments);
int tune_command(const Arguments& arguments);
int devices_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int ops_command(const Arguments& arguments);
int schema_command(const Arguments& arguments);
int new_plugin_command(const Arguments& arguments);
int test_plugin_command(const Arguments& arguments);

/// The operand's pipeline, with the command's settings and `more`.
Graph load_job(const Arguments& arguments, const std::vector<Setting>& more = {});

/// A device's number, name and limits, on two lines.
std::string device_text(const DeviceInfo& device);

/// Replaces a file in one step.
void save(const std::string& path, const std::string& content);

inline void print(const std::string& text, std::FILE* stream = stdout) {
    std::fwrite(text.data(), 1, text.size(), stream);
}

} // namespace clweave
