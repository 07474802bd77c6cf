#include "tools/tuner.hpp"

#include "graph/expansion.hpp"
#include "graph/loop.hpp"
#include "graph/parts.hpp"
#include "run/job.hpp"
#include "tools/comparison.hpp"

#include <random>

#include <fmt/core.h>

namespace clweave {
namespace {

constexpr int timed_runs = 7;
// A smaller gain is within the noise of a measurement.
constexpr double least_gain = 0.02;

struct Candidates {
    std::vector<std::pair<std::string, std::vector<std::string>>> choices; ///< by key
    std::vector<std::vector<ArrayType>> trials;

    static Candidates& of(clw_search* c) { return *static_cast<Candidates*>(c->host_data); }

    static clw_status add_candidate(clw_search* c, const char* key, const char* choice) {
        return for_plugin([&] {
            auto& all = of(c).choices;
            const auto known =
                std::ranges::find_if(all, [&](const auto& entry) { return entry.first == key; });
            (known != all.end() ? *known : all.emplace_back(key, std::vector<std::string>()))
                .second.emplace_back(choice);
        });
    }

    static clw_status add_trial(clw_search* c, size_t count, const clw_array* const* inputs) {
        return for_plugin([&] {
            auto& types = of(c).trials.emplace_back();
            for (size_t k = 0; k < count; ++k) {
                types.push_back(from_c(complete(inputs[k])));
            }
        });
    }
};

// Floating values in (-1, 1), integers below 128, and bools. It repeats with a prime period.
HostArray noise(const ArrayType& type, unsigned seed) {
    const Dtype part = real_of(type.dtype);
    const int64_t size = size_of(part);
    HostArray array = HostArray::allocate(type);
    std::byte* data = array.data.get();
    const int64_t period = std::min(type.bytes(), 1'000'003 * size);
    std::mt19937 generator(seed);
    for (int64_t at = 0; at < period; at += size) {
        const double wide = std::uniform_real_distribution(-1.0, 1.0)(generator);
        const auto narrow = static_cast<float>(wide);
        const uint64_t integer = generator() % (part == Dtype::boolean ? 2 : 128);
        const void* real = is_double(part) ? static_cast<const void*>(&wide) : &narrow;
        std::memcpy(data + at, is_floating(part) ? real : &integer, size);
    }
    for (int64_t at = period; at < type.bytes(); at += period) {
        std::memcpy(data + at, data, std::min(period, type.bytes() - at));
    }
    return array;
}

// One stage alone, on noise, with the results of its default.
class Experiment {
  public:
    Experiment(const Graph& whole, Node node, const std::vector<ArrayType>& inputs,
               const std::shared_ptr<LocalWorker>& worker)
        : workers_{worker} {
        graph_.registry = whole.registry;
        node.inputs.clear();
        node.outputs.clear();
        for (const ArrayType& type : inputs) {
            const ArrayId id = node.inputs.emplace_back(graph_.arrays.size());
            graph_.arrays.push_back(type);
            graph_.nodes.push_back(
                Node::giving(id, node.origin, noise(type, static_cast<unsigned>(id))));
        }
        const auto outputs = graph_.add(std::move(node)).outputs;
        graph_.wanted.insert(outputs.begin(), outputs.end());
        expected_ = run_job(graph_, workers_).arrays;
    }

    /// The time under the present tunings; an error if the results are wrong.
    [[nodiscard]] double time(int repeat) const {
        const JobResult result = run_job(graph_, workers_, {{}, {repeat}});
        for (const auto& [id, want] : expected_) {
            const Dtype dtype = want.type.dtype;
            // Another order of sums moves a result by some roundings; a fault, by far more.
            const double tolerance = !is_floating(dtype) ? 0 : is_double(dtype) ? 1e-13 : 2e-5;
            if (const double error = difference(result.arrays.at(id), want).error;
                !(error <= tolerance)) {
                throw failure(
                    fmt::format("its result for {} is off by {:.2g}", to_string(want.type), error));
            }
        }
        return result.measurements.device_ms;
    }

  private:
    Workers workers_;
    Graph graph_;
    std::map<ArrayId, HostArray> expected_;
};

void search_key(const Graph& graph, const Node& node, const std::string& key,
                const std::vector<std::string>& choices, const Candidates& candidates,
                const std::shared_ptr<LocalWorker>& worker,
                const std::function<void(const std::string&)>& say) {
    Context& context = worker->context();
    context.tunings.set(key, "");
    std::vector<ArrayType> own;
    for (const ArrayId input : node.inputs) {
        own.push_back(graph.arrays[input]);
    }
    const Experiment timed(graph, node, own, worker);
    std::vector<Experiment> trials;
    for (const auto& inputs : candidates.trials) {
        trials.emplace_back(graph, node, inputs, worker);
    }
    const double usual_ms = timed.time(timed_runs);
    say(fmt::format("{}, on {}\n{:12.4f} ms  the default\n", key, join(own), usual_ms));
    std::string best;
    double best_ms = usual_ms;
    for (const auto& choice : choices) {
        context.tunings.set(key, choice);
        try {
            for (const Experiment& trial : trials) {
                static_cast<void>(trial.time(1));
            }
            const double ms = timed.time(timed_runs);
            say(fmt::format("{:12.4f} ms  {}\n", ms, choice));
            if (ms < std::min(best_ms, usual_ms * (1 - least_gain))) {
                best_ms = ms;
                best = choice;
            }
        } catch (const Error& error) {
            const std::string_view reason = error.what();
            say(fmt::format("{:>15}  {}: {}\n", "rejected", choice,
                            reason.substr(0, reason.find('\n'))));
        }
    }
    context.tunings.set(key, best);
    if (!context.tunings.save(key)) {
        throw failure("cannot store a tuning in '", context.cache_folder(),
                      "'; set CLWEAVE_CACHE_DIR to a folder that can be written");
    }
    say(best.empty()
            ? "  kept the default\n"
            : fmt::format("  stored {}, {:.2f} times as fast\n", best, usual_ms / best_ms));
}

} // namespace

void tune_graph(const Graph& graph, const std::shared_ptr<LocalWorker>& worker,
                std::set<std::string>& done, const std::function<void(const std::string&)>& say) {
    const Context& context = worker->context();
    const Graph expanded = expand_graph(ready_part(graph), context.limits());

    for (const Node* each : all_nodes(expanded.nodes)) {
        const Node& node = *each;
        const auto* extension = node.extension<clw_tune>(CLW_EXTENSION_TUNE);
        if (extension == nullptr || extension->list == nullptr ||
            !std::ranges::all_of(node.inputs,
                                 [&](ArrayId a) { return expanded.arrays[a].known(); })) {
            continue;
        }
        Candidates candidates;
        clw_search search{sizeof search, &candidates, Candidates::add_candidate,
                          Candidates::add_trial};
        const StageCall call(expanded, node);
        call.check(extension->list(call.stage(), &context.limits(), &search));
        for (const auto& [key, choices] : candidates.choices) {
            if (done.insert(key).second) {
                search_key(expanded, node, key, choices, candidates, worker, say);
            }
        }
    }
}

std::vector<std::string> tuning_workloads(const Registry& registry, const Device& device) {
    std::vector<std::string> pipelines;
    for (const LoadedOperation* operation : registry.operations()) {
        const auto* extension = operation->extension<clw_tune>(CLW_EXTENSION_TUNE);
        if (const auto workload = extension != nullptr ? complete(extension).workload : nullptr) {
            if (const char* text = workload(operation->callbacks.user, &device)) {
                pipelines.emplace_back(text);
            }
        }
    }
    return pipelines;
}

} // namespace clweave
