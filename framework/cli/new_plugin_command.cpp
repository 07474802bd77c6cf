// new-plugin: a project that builds, runs and passes its tests as it is written.
#include "cli/commands.hpp"

#include "core/system.hpp"
#include "registry/search.hpp"

#include <cerrno>
#include <filesystem>

#include <boost/algorithm/string/replace.hpp>

namespace clweave {
namespace {

struct ProjectFile {
    const char* name;
    const char* text;
};

constexpr std::array project_files{
    ProjectFile{"CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(@NAME@_plugin CXX)

# The hint is the clweave that wrote this file; -DCMAKE_PREFIX_PATH=... picks another.
find_package(clweave REQUIRED HINTS [[@PREFIX@]])
clweave_add_plugin(@NAME@ SOURCES @NAME@.cpp)

enable_testing()
add_test(NAME pipeline
  COMMAND clweave::program run ${PROJECT_SOURCE_DIR}/@NAME@.yaml
          --plugin-path $<TARGET_FILE_DIR:clweave_plugin_@NAME@>)
add_test(NAME examples COMMAND clweave::program test-plugin $<TARGET_FILE:clweave_plugin_@NAME@>)
)"},
    ProjectFile{"@NAME@.cpp", R"cpp(#include <clweave/sdk.hpp>

CLWEAVE_PLUGIN("@NAME@", "0.1.0", plugin) {
    plugin.pointwise("@NAME@", "Limits a signal smoothly to plus or minus `level`.")
        .input("x", clweave::real_types)
        .option<double>("level", 1.0, "Largest output magnitude", clweave::positive)
        // OpenCL C for one element. Inputs go by their names, and options in double braces.
        .body("return {{level}} * tanh(x / {{level}});")
        // A job for `clweave test-plugin`.
        .example("[{op: random, shape: 1001}, {op: @NAME@, level: 0.5}]");
}
)cpp"},
    ProjectFile{"@NAME@.yaml",
                R"(description: Runs @NAME@ on a ramp, and compares it with its formula.
params: {level: 2}
stages:
  - {op: generate, shape: 9, expr: i - 4, id: ramp}
  - {op: map, expr: $level * tanh(x / $level), id: want}
  - {op: @NAME@, in: ramp, level: $level, id: got}
  - {op: check, in: [got, want]}
  - {op: print, in: got}
)"},
    ProjectFile{".gitignore", "/build/\n"}};

void check_plugin_name(const std::string& name) {
    constexpr size_t longest = 64;
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    const auto fits = [&](char c) {
        return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
    };
    if (name.empty() || name.size() > longest || !is_letter(name[0]) ||
        !std::ranges::all_of(name, fits)) {
        throw invalid("'", name, "' cannot name a plugin; use up to ", longest,
                      " letters, digits, '_' and '-', with a letter first");
    }
    if (const auto owner = standard_registry().owner_of(name)) {
        throw invalid("the name '", name, "' is taken by ", *owner, "; choose another");
    }
}

} // namespace

int new_plugin_command(const Arguments& arguments) {
    const std::string& name = arguments.operand;
    check_plugin_name(name);
    std::error_code error;
    if (!std::filesystem::create_directory(name, error)) {
        throw !error || error == std::errc::file_exists
            ? invalid("./", name, " already exists; remove it, or choose another name")
            : failure("cannot make ./", name, ": ", error.message());
    }
    const auto filled = [&](std::string text) {
        boost::replace_all(text, "@NAME@", name);
        boost::replace_all(text, "@PREFIX@", install_prefix());
        return text;
    };
    for (const ProjectFile& file : project_files) {
        const auto path = cat(name, '/', filled(file.name));
        if (!replace_file(path, filled(file.text))) {
            const std::string cause = std::strerror(errno);
            std::filesystem::remove_all(name, error);
            throw failure("cannot write ", path, ": ", cause);
        }
    }
    print(filled("Wrote ./@NAME@. To build and try it:\n\n"
                 "  cd @NAME@\n"
                 "  cmake -B build && cmake --build build\n"
                 "  ctest --test-dir build\n"
                 "  clweave run @NAME@.yaml --plugin-path build\n"));
    return CLW_OK;
}

} // namespace clweave
