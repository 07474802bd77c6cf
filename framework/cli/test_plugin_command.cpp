// test-plugin: runs a plugin's examples in several ways, which must agree.
#include "cli/commands.hpp"

#include "cli/neighbours.hpp"
#include "cli/source_check.hpp"
#include "core/messages.hpp"
#include "core/system.hpp"
#include "registry/search.hpp"
#include "run/job.hpp"
#include "tools/comparison.hpp"
#include "tools/ragged.hpp"

#include <clweave/sdk/examples.hpp>

#include <bit>
#include <filesystem>

#include <fmt/core.h>

namespace clweave {
namespace {

std::vector<Example> examples_of(const LoadedOperation& operation) {
    std::vector<Example> examples;
    if (const auto* extension = operation.extension<clw_examples>(CLW_EXTENSION_EXAMPLES)) {
        const auto emit = [](void* sink, const clw_example* given) {
            return for_plugin([&] {
                const clw_example c = complete(given);
                static_cast<std::vector<Example>*>(sink)->push_back(
                    {text_or_empty(c.stages), c.tolerance});
            });
        };
        throw_if_failed(extension->list(operation.callbacks.user, emit, &examples));
    }
    return examples;
}

// Wants the results of the operation's stages, and of the last stage.
Graph example_graph(const LoadedOperation& operation, const std::string& title,
                    const Example& example, const Registry& registry) {
    const auto name = std::filesystem::path(operation.file).replace_filename(title);
    Graph graph =
        parse_pipeline(name, "stages:\n  " + join(split(example.stages, '\n'), "\n  "), registry);
    if (std::ranges::count(graph.nodes, &operation, &Node::operation) == 0) {
        throw invalid("no stage of the example is '", operation.name, "'");
    }
    for (const Node& node : graph.nodes) {
        if (node.operation == &operation || &node == &graph.nodes.back()) {
            graph.wanted.insert(node.outputs.begin(), node.outputs.end());
        }
    }
    return graph;
}

// The checks of one example on one device. Each fails by throwing. No sink ever commits.
class ExampleChecks {
  public:
    ExampleChecks(Graph graph, const LoadedOperation& operation, double tolerance, Workers device)
        : graph_(std::move(graph)), operation_(operation), tolerance_(tolerance),
          device_(std::move(device)) {}

    std::string writes() {
        for (const Node& node : graph_.nodes) {
            if (node.operation == &operation_ && offers(CLW_EXTENSION_SOURCE)) {
                check_source(graph_, node);
            }
        }
        plain_ = run(graph_, false).arrays;
        return "";
    }

    // The cut reaches the last axis only once the others are down to single rows.
    std::string chunks() {
        constexpr int64_t few = 4;
        constexpr int64_t most = 4096;
        if (offers(CLW_EXTENSION_COMPUTE) && !offers(CLW_EXTENSION_SPLIT) &&
            !offers(CLW_EXTENSION_EXPAND)) {
            return "it has no split rule, so it always runs whole";
        }
        std::set<int64_t> counts{few};
        for (const auto& [id, array] : plain_) {
            int64_t count = few;
            for (size_t axis = 0; axis + 1 < array.type.rank(); ++axis) {
                const auto length = static_cast<uint64_t>(std::min(array.type.shape[axis], most));
                count = std::min(most, count * static_cast<int64_t>(std::bit_ceil(length)));
            }
            counts.insert(count);
        }
        for (const int64_t count : counts) {
            compare(run(graph_, false, count), {graph_.wanted.begin(), graph_.wanted.end()},
                    cat("cut into about ", count, " chunks"));
        }
        return "";
    }

    std::string fusion() {
        const bool chains = offers(CLW_EXTENSION_POINT) || offers(CLW_EXTENSION_ROW) ||
                            offers(CLW_EXTENSION_FOLD) || offers(CLW_EXTENSION_EXPAND);
        if (!chains && !offers(CLW_EXTENSION_ANCHOR)) {
            return "it has no form that fuses";
        }
        const Surrounded by_points = surround(graph_, operation_, Neighbour::point);
        compare(run(by_points.graph, true), by_points.results, "fused with points");
        if (chains) {
            const Surrounded by_rows = surround(graph_, operation_, Neighbour::row);
            compare(run(by_rows.graph, true), by_rows.results, "fused with other kernels");
        }
        return "";
    }

    std::string blocks() {
        Graph before = graph_;
        const Node& node = *std::ranges::find(graph_.nodes, &operation_, &Node::operation);
        before.wanted = {node.inputs.begin(), node.inputs.end()};
        const auto inputs = run(before, false).arrays;
        for (const auto& [id, array] : inputs) {
            before.arrays[id] = array.type;
        }
        const size_t rank = inputs.empty() ? 0 : before.arrays[node.inputs[0]].rank();
        bool has_streamed = false;
        for (size_t axis = 0; axis < rank; ++axis) {
            const auto one = run_ragged(before, node, inputs, axis, {1, 2, 7, 1, 29, 4}, device_);
            const auto other = run_ragged(before, node, inputs, axis, {45, 3, 16}, device_);
            const auto how = cat("as a stream along axis ", axis);
            for (size_t port = 0; one && other && port < one->size(); ++port) {
                compare(one->at(port), plain_.at(node.outputs[port]), how);
                if (const auto found = difference(one->at(port), other->at(port));
                    found.unequal > 0) {
                    throw failure(how, ", the bits of ", found.unequal,
                                  " elements depend on where the blocks begin");
                }
                has_streamed = true;
            }
        }
        return has_streamed ? "" : "it streams along no axis of this example";
    }

    [[nodiscard]] bool offers(const char* extension) const {
        return operation_.extension<void>(extension) != nullptr;
    }

  private:
    JobResult run(const Graph& graph, bool fuse, int64_t chunks = 0) {
        RunOptions options;
        options.plan.fusion.enabled = fuse;
        options.force_chunks = chunks;
        options.execute.guard_buffers = true;
        return run_job(graph, device_, options);
    }

    void compare(const JobResult& result, const std::vector<ArrayId>& ids,
                 const std::string& how) const {
        auto id = ids.begin();
        for (const ArrayId wanted : graph_.wanted) {
            compare(result.arrays.at(*id++), plain_.at(wanted), how);
        }
    }

    void compare(const HostArray& got, const HostArray& want, const std::string& how) const {
        if (got.type.shape != want.type.shape) {
            throw failure(how, ", ", want.type, " becomes ", got.type);
        }
        const Difference found = difference(got, want);
        const double usual = is_double(want.type.dtype) ? 1e-12 : 1e-5;
        if (is_floating(want.type.dtype) ? found.error > (tolerance_ > 0 ? tolerance_ : usual)
                                         : found.unequal > 0) {
            throw failure(how, ", ", found.unequal, " elements of ", want.type,
                          fmt::format(" change; the relative error is {:.2g}", found.error));
        }
    }

    Graph graph_;
    const LoadedOperation& operation_;
    double tolerance_;
    Workers device_;
    std::map<ArrayId, HostArray> plain_;
};

class Scoreboard {
  public:
    int passed = 0;
    int failed = 0;

    // `check` returns why it does not apply, or "".
    bool record(const std::string& title, const char* name,
                const std::function<std::string()>& check) {
        try {
            const std::string skipped = check();
            passed += skipped.empty() ? 1 : 0;
            say(skipped.empty() ? "ok" : "skip", title, name, skipped);
            return true;
        } catch (const Error& error) {
            ++failed;
            say("FAIL", title, name, error.what());
            return false;
        }
    }

  private:
    // At once, since the next check may crash in the plugin.
    static void say(const char* verdict, const std::string& title, const char* name,
                    const std::string& reason) {
        print(fmt::format("{:<5} {}: {}{}{}\n", verdict, title, name, reason.empty() ? "" : ": ",
                          reason));
        std::fflush(stdout);
    }
};

void test_operation(const LoadedOperation& operation, const Registry& registry,
                    const Workers& device, Scoreboard& board) {
    int number = 0;
    for (const Example& example : examples_of(operation)) {
        const auto title = cat(operation.name, ", example ", ++number);
        ExampleChecks checks(example_graph(operation, title, example, registry), operation,
                             example.tolerance, device);
        if (board.record(title, "writes", [&] { return checks.writes(); })) {
            board.record(title, "chunks", [&] { return checks.chunks(); });
            board.record(title, "fusion", [&] { return checks.fusion(); });
            if (checks.offers(CLW_EXTENSION_STREAM)) {
                board.record(title, "blocks", [&] { return checks.blocks(); });
            }
        }
    }
}

// The file comes before the user's folders, which may hold an older copy of it.
Registry registry_with(const std::string& file, const std::vector<std::string>& folders) {
    Registry registry;
    registry.load_built_ins();
    try {
        registry.load_file(file);
    } catch (const Error& refusal) {
        throw invalid(refusal.what());
    }
    for (const auto& folder : further_plugin_folders(folders)) {
        registry.load_folder(folder);
    }
    add_neighbour_operations(registry);
    return registry;
}

std::string plugin_file(const std::string& path) {
    if (path.ends_with(".yaml")) {
        throw invalid(path, " has no kernels of its own to test; run a pipeline that uses its "
                            "definitions and has a `check` stage");
    }
    std::error_code error;
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
        if (entry.path().extension() == ".so") {
            files.push_back(entry.path());
        }
    }
    if (!error && files.size() != 1) {
        throw invalid("the folder ", path, " has ", files.size(), " plugins; name one .so file");
    }
    return error ? path : files[0];
}

} // namespace

int test_plugin_command(const Arguments& arguments) {
    const std::string file = plugin_file(arguments.operand);
    const Registry registry = registry_with(file, arguments.plugin_paths);
    std::vector<const LoadedOperation*> tested;
    for (const LoadedOperation* operation : registry.operations()) {
        if (std::error_code ignored; !std::filesystem::equivalent(operation->file, file, ignored)) {
            continue;
        }
        if (examples_of(*operation).empty()) {
            warn(cat("the operation '", operation->name, "' has no example, so it is not tested"));
        } else {
            tested.push_back(operation);
        }
    }
    if (tested.empty()) {
        throw invalid(file, " declares no examples; add one to an operation, as in "
                            ".example(\"[{op: random, shape: 999}, {op: NAME}]\")");
    }
    Scoreboard board;
    std::set<std::string> models;
    for (const DeviceInfo& device : select_devices(discover_devices(), arguments.devices)) {
        if (models.insert(device.identity()).second) {
            print(cat("On ", device.name, '\n'));
            const Workers workers = local_workers({device});
            for (const LoadedOperation* operation : tested) {
                test_operation(*operation, registry, workers, board);
            }
        }
    }
    print(cat(board.passed, " passed, ", board.failed, " failed\n"));
    return board.failed == 0 ? CLW_OK : CLW_FAILED;
}

} // namespace clweave
