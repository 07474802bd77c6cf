#include "cli/arguments.hpp"

#include "core/system.hpp"
#include "yaml/parameters.hpp"

#include <clweave/sdk/byte_size.hpp>
#include <clweave/sdk/suggest.hpp>

#include <sstream>

#include <boost/program_options.hpp>
#include <fmt/core.h>

namespace clweave {
namespace {

namespace po = boost::program_options;

struct CommandHelp {
    const char* name;
    std::string_view operand;
    const char* help;
    const char* flags;
};

constexpr std::array commands{
    CommandHelp{"run", "FILE", "Run a pipeline",
                "set each devices memory no-fuse verify profile trace report repeat checkpoint "
                "latency plugin-path quiet"},
    CommandHelp{"check", "FILE",
                "Validate a pipeline's options, shapes and dtypes, without a device",
                "set plugin-path quiet"},
    CommandHelp{"plan", "FILE", "Show a pipeline's shapes, fused groups, chunks and memory",
                "set devices memory ranks no-fuse kernels dot plugin-path"},
    CommandHelp{"tune", "[FILE]", "Find the fastest kernels for a pipeline, or for the usual sizes",
                "set devices memory plugin-path quiet"},
    CommandHelp{"devices", "", "List the OpenCL devices", "json"},
    CommandHelp{"doctor", "", "Report on the drivers and plugins, and check each device's results",
                "devices plugin-path"},
    CommandHelp{"ops", "[NAME]", "List the operations, or describe one", "json plugin-path"},
    CommandHelp{"schema", "", "Print a JSON Schema of pipelines, for editors", "plugin-path"},
    CommandHelp{"new-plugin", "NAME", "Write a working plugin project into ./NAME", ""},
    CommandHelp{"test-plugin", "PATH",
                "Check a plugin's operations on the examples that it declares",
                "devices plugin-path"},
};

struct Flag {
    const char* name;
    std::string_view value;
    const char* help;
};

constexpr std::array flags{
    Flag{"set", "K=V", "set a parameter; may be repeated"},
    Flag{"each", "K=GLOB",
         "run once for each file, going on past a bad one; ${K.stem} names outputs"},
    Flag{"devices", "LIST",
         "all, gpu, cpu, or numbers such as 0,2 (default: every GPU, else the CPU)"},
    Flag{"memory", "SIZE", "cap each device's memory, as in 2GiB"},
    Flag{"no-fuse", "", "give every stage its own kernels"},
    Flag{"verify", "", "run again, unfused and in double precision, and compare"},
    Flag{"profile", "", "print each group's time and share of the device's bandwidth"},
    Flag{"trace", "FILE", "write a timeline in Chrome's trace format"},
    Flag{"report", "FILE", "write times and counts as JSON"},
    Flag{"repeat", "N", "run the kernels N times, and report the median time"},
    Flag{"checkpoint", "DIR", "keep finished chunks here, so that the same command resumes"},
    Flag{"latency", "TIME",
         "the longest that a live job's samples wait for a block (default: 100ms)"},
    Flag{"ranks", "N", "plan for N ranks that each have the devices, and show their traffic"},
    Flag{"kernels", "DIR", "save the generated OpenCL source"},
    Flag{"dot", "", "print the plan for Graphviz"},
    Flag{"json", "", "print a JSON list"},
    Flag{"plugin-path", "DIR", "also load the plugins in this folder; may be repeated"},
    Flag{"quiet", "", "print only results, warnings and errors"},
};

std::string overview() {
    std::string text = "clweave runs YAML pipelines of plugin operations on OpenCL devices.\n\n"
                       "Usage: clweave COMMAND [OPTIONS]\n\n";
    for (const CommandHelp& command : commands) {
        text += fmt::format("  {:<18}{}\n", cat(command.name, ' ', command.operand), command.help);
    }
    return text + "\n`clweave COMMAND --help` lists a command's options; `clweave --version` gives "
                  "the version.\n"
                  "Exit status: 0 done; 1 the run or a check failed; 2 the command or its input is "
                  "invalid.\n";
}

po::options_description describe(const CommandHelp& command) {
    po::options_description options(cat(command.help, ".\n\nUsage: clweave ", command.name, ' ',
                                        command.operand, " [OPTIONS]\n\nOptions"),
                                    100);
    for (const auto& name : split(command.flags, ' ')) {
        const Flag& flag = *std::ranges::find(flags, name, &Flag::name);
        if (flag.value.empty()) {
            options.add_options()(flag.name, flag.help);
        } else {
            options.add_options()(
                flag.name,
                po::value<std::vector<std::string>>()->value_name(std::string(flag.value)),
                flag.help);
        }
    }
    options.add_options()("help,h", "print this text");
    return options;
}

Setting parse_setting(const char* flag, const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || !is_identifier(text.substr(0, equals))) {
        throw invalid(flag, " takes NAME=VALUE, not '", text, "'");
    }
    return {text.substr(0, equals), text.substr(equals + 1)};
}

int parse_count(const char* flag, const std::string& text, int most) {
    int count = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most) {
        throw invalid(flag, " takes a count from 1 to ", most, ", not '", text, "'");
    }
    return count;
}

double parse_latency(const std::string& text) {
    static const std::map<std::string_view, double> milliseconds{
        {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
    double number = -1;
    const char* end = text.data() + text.size();
    const auto unit = milliseconds.find(trim({std::from_chars(text.data(), end, number).ptr, end}));
    if (unit == milliseconds.end() || !(number >= 0 && number * unit->second <= 3.6e6)) {
        throw invalid("--latency takes a time of up to an hour in us, ms or s, such as 20ms, not '",
                      text, "'");
    }
    return number * unit->second;
}

int64_t parse_memory(const std::string& text) {
    try {
        return parse_bytes(text);
    } catch (const Error& error) {
        throw invalid("--memory: ", error.what());
    }
}

class Parsed {
  public:
    Parsed(const CommandHelp& command, const std::vector<std::string>& words)
        : options(describe(command)) {
        try {
            const auto parsed = po::command_line_parser(words)
                                    .options(options)
                                    .style(po::command_line_style::default_style &
                                           ~po::command_line_style::allow_guessing)
                                    .run();
            for (const auto& option : parsed.options) {
                auto& list = values_[option.string_key];
                list.insert(list.end(), option.value.begin(), option.value.end());
            }
        } catch (const po::unknown_option& error) {
            std::vector<std::string> known;
            for (const auto& name : split(command.flags, ' ')) {
                known.push_back("--" + name);
            }
            const auto name = error.get_option_name().substr(0, error.get_option_name().find('='));
            throw invalid(command.name, " has no option '", name, "'", suggest(name, known));
        } catch (const po::error& error) {
            throw invalid(error.what(), "; see `clweave ", command.name, " --help`");
        }
    }

    [[nodiscard]] bool has(const char* name) const { return values_.contains(name); }

    /// The operands go by the name "".
    [[nodiscard]] std::vector<std::string> all(const char* name) const {
        return has(name) ? values_.at(name) : std::vector<std::string>();
    }

    [[nodiscard]] std::string one(const char* name) const {
        if (all(name).size() > 1) {
            throw invalid("--", name, " is given more than once");
        }
        // An unset shell variable must not pass for a flag that was left out.
        if (has(name) && values_.at(name).at(0).empty()) {
            throw invalid("--", name, " is empty; give it a value, or leave it out");
        }
        return has(name) ? values_.at(name).at(0) : "";
    }

    po::options_description options;

  private:
    std::map<std::string, std::vector<std::string>> values_;
};

Arguments read_command(const CommandHelp& command, const Parsed& parsed) {
    const auto operands = parsed.all("");
    if (operands.size() > (command.operand.empty() ? 0U : 1U)) {
        throw invalid("unexpected argument '", operands.back(),
                      "'; quote a pattern so that the shell leaves it alone");
    }
    if (operands.empty() && command.operand == "FILE") {
        throw invalid(command.name, " needs a pipeline file, as in `clweave ", command.name,
                      " job.yaml`");
    }
    if (operands.empty() && !command.operand.empty() && !command.operand.starts_with('[')) {
        throw invalid(command.name, " needs a ", command.operand, "; see `clweave ", command.name,
                      " --help`");
    }
    Arguments a{command.name, "", operands.empty() ? "" : operands[0]};
    for (const auto& text : parsed.all("set")) {
        a.settings.push_back(parse_setting("--set", text));
    }
    if (!a.settings.empty() && a.operand.empty()) {
        throw invalid("--set is for a pipeline's parameters; name the pipeline file");
    }
    if (parsed.has("each")) {
        a.each = parse_setting("--each", parsed.one("each"));
    }
    a.plugin_paths = parsed.all("plugin-path");
    a.devices = parsed.one("devices");
    a.memory = parsed.has("memory") ? parse_memory(parsed.one("memory")) : 0;
    a.repeat = parsed.has("repeat") ? parse_count("--repeat", parsed.one("repeat"), 100'000) : 1;
    a.ranks = parsed.has("ranks") ? parse_count("--ranks", parsed.one("ranks"), 1024) : 1;
    if (parsed.has("latency")) {
        a.latency_ms = parse_latency(parsed.one("latency"));
    }
    a.report = parsed.one("report");
    a.trace = parsed.one("trace");
    a.checkpoint = parsed.one("checkpoint");
    a.kernels = parsed.one("kernels");
    a.no_fuse = parsed.has("no-fuse");
    a.verify = parsed.has("verify");
    a.profile = parsed.has("profile");
    a.quiet = parsed.has("quiet");
    a.dot = parsed.has("dot");
    a.json = parsed.has("json");
    return a;
}

} // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
    if (words.empty()) {
        throw invalid("no command given\n\n", trim(overview()));
    }
    if (words[0] == "help" && words.size() == 2 && words[1] != "--help") {
        return parse_arguments({words[1], "--help"});
    }
    if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
        return {"", overview()};
    }
    if (words[0] == "--version") {
        return {"", cat("clweave " CLWEAVE_VERSION " (plugin ABI ", CLW_ABI_VERSION, ")\n")};
    }
    const auto* command = std::ranges::find(commands, words[0], &CommandHelp::name);
    if (command == commands.end()) {
        std::vector<std::string> names;
        std::ranges::transform(commands, std::back_inserter(names), &CommandHelp::name);
        const bool is_pipeline = words[0].ends_with(".yaml") || words[0].ends_with(".yml");
        throw invalid("unknown command '", words[0], "'",
                      is_pipeline ? cat("; did you mean `clweave run ", words[0], "`?")
                                  : suggest(words[0], names));
    }
    const Parsed parsed(*command, {words.begin() + 1, words.end()});
    if (parsed.has("help")) {
        std::ostringstream help;
        help << parsed.options;
        return {"", help.str()};
    }
    return read_command(*command, parsed);
}

} // namespace clweave
