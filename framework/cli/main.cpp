#include "cli/commands.hpp"
#include "core/interrupt.hpp"
#include "core/messages.hpp"
#include "device/platforms.hpp"
#include "run/dispatcher.hpp"

#include <csignal>

namespace {

int dispatch(const clweave::Arguments& arguments) {
    using namespace clweave;
    const std::map<std::string, int (*)(const Arguments&)> commands{
        {"run", run_command},
        {"check", check_command},
        {"plan", plan_command},
        {"tune", tune_command},
        {"devices", devices_command},
        {"doctor", doctor_command},
        {"ops", ops_command},
        {"schema", schema_command},
        {"new-plugin", new_plugin_command},
        {"test-plugin", test_plugin_command}};
    explain_crashes();
    print(arguments.text);
    const int status = arguments.command.empty() ? 0 : commands.at(arguments.command)(arguments);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw failure("cannot write to standard output");
    }
    return status;
}

int status_of(const std::vector<std::string>& words) {
    try {
        return dispatch(clweave::parse_arguments(words));
    } catch (const clweave::Error& error) {
        if (clweave::has_lost_its_reader()) {
            return 128 + SIGPIPE; // As `head` expects of the command before it.
        }
        clweave::print(clweave::format_error(error), stderr);
        return error.status;
    } catch (const std::bad_alloc&) {
        clweave::print(clweave::format_message({}, "error", "the host is out of memory"), stderr);
    } catch (const std::exception& error) {
        clweave::print(clweave::format_message({}, "error", error.what()), stderr);
    }
    return CLW_FAILED;
}

} // namespace

int main(int argc, char** argv) { return clweave::leave_with(status_of({argv + 1, argv + argc})); }
