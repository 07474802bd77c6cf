#include "tools/verify.hpp"

#include "graph/float16.hpp"
#include "graph/loop.hpp"
#include "tools/comparison.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

bool is_single(Dtype dtype) { return is_floating(dtype) && !is_double(dtype); }

// A cast to float16 is meant to round, as one to an integer is, so the twin keeps it.
bool can_double(Dtype dtype) { return is_single(dtype) && dtype != Dtype::float16; }

Dtype doubled(Dtype dtype) { return can_double(dtype) ? promote(dtype, Dtype::float64) : dtype; }

// The host's own point, which turns single precision into double and back.
const LoadedOperation& precision_switch() {
    static constexpr clw_point_extension point{
        sizeof point, [](const clw_stage* c, const clw_device*,
                         clw_status (*emit)(void*, const clw_point*), void* sink) {
            const auto body =
                cat("return ",
                    converted("in0", Dtype{c->inputs[0]->dtype}, Dtype{c->outputs[0]->dtype}), ';');
            const clw_point described{sizeof described, CLW_POINT_VALUE, 1, "", body.c_str()};
            return emit(sink, &described);
        }};
    static const LoadedOperation operation = [] {
        LoadedOperation made{{"precision", "", CLW_OP_UNKNOWN_LENGTH, {{"x"}}, {{"out"}}, {}}};
        made.callbacks.infer = [](const clw_stage* c, clw_outputs* outputs) {
            clw_array type = *c->inputs[0];
            type.dtype += is_double(Dtype{type.dtype}) ? -1 : 1;
            return outputs->add(outputs, &type);
        };
        made.callbacks.extension = [](const void*, const char* name) -> const void* {
            return std::string_view(name) == CLW_EXTENSION_POINT ? &point : nullptr;
        };
        return made;
    }();
    return operation;
}

// Builds the double-precision twin of a graph. Sources keep their dtypes, so that both runs start
// from the same values.
class Widener {
  public:
    Widener(const Graph& graph, const std::map<ArrayId, HostArray>& results, bool has_float64)
        : narrow_(graph), results_(results), has_float64_(has_float64) {
        wide.registry = graph.registry;
        for (const Node& node : graph.nodes) {
            if (!node.is_sink()) {
                add(node);
            }
        }
    }

    Graph wide;
    std::map<ArrayId, ArrayId> twin;
    std::set<ArrayId> inexact; ///< arrays that depend on a floating one
    std::string notes;

  private:
    ArrayId switched(ArrayId array, const Node& at) {
        const auto through = [&](const LoadedOperation& operation, ArrayId x) {
            return wide.add({.operation = &operation, .inputs = {x}, .origin = at.origin})
                .outputs[0];
        };
        const bool is_float16 = wide.arrays[array].dtype == Dtype::float16;
        return through(precision_switch(), is_float16 ? through(float16_widening(), array) : array);
    }

    std::vector<ArrayId> add_as_it_is(Node node) {
        for (ArrayId& input : node.inputs) {
            const bool was_widened =
                wide.arrays[twin.at(input)].dtype != narrow_.arrays[input].dtype;
            input = was_widened ? switched(twin.at(input), node) : twin.at(input);
        }
        for (ArrayId& output : node.outputs) {
            wide.arrays.push_back(narrow_.arrays[output]);
            output = wide.arrays.size() - 1;
        }
        // What was float16 comes back as float32, which may change the outputs' types.
        if (!node.inputs.empty()) {
            wide.infer(node);
        }
        return wide.nodes.emplace_back(std::move(node)).outputs;
    }

    std::vector<ArrayId> add_widened(const Node& original) {
        Node node = original;
        node.wide = true;
        node.outputs.clear();
        for (ArrayId& input : node.inputs) {
            input = twin.at(input);
        }
        for (const Option& option : node.operation->options) {
            const Value* value = node.options.find(option.name);
            if (option.type == CLW_OPTION_DTYPE && value != nullptr) {
                node.options.set(option.name,
                                 doubled(parse_dtype(value->text).value_or(Dtype::float64)));
            }
        }
        try {
            return wide.add(node).outputs;
        } catch (const Error&) {
            return add_as_it_is(original);
        }
    }

    // Rounding may move the step at which `until` holds, so the twin runs as many as the loop did.
    // That count is known only for a loop that is not inside another.
    std::vector<ArrayId> add_loop(const Node& original) {
        const Loop& loop = *original.loop;
        Node node{.input_names = original.input_names, .origin = original.origin};
        for (size_t k = 0; k < loop.carried.size(); ++k) {
            node.inputs.push_back(twin.at(original.inputs[k]));
        }
        LoopBuilder builder(wide, node);
        Loop& own = builder.loop;
        twin[loop.step] = own.step;
        for (size_t k = 0; k < loop.carried.size(); ++k) {
            twin[loop.carried[k]] = own.carried[k];
            if (is_floating(narrow_.arrays[loop.carried[k]].dtype)) {
                inexact.insert(loop.carried[k]);
            }
        }
        for (const Node& inner : loop.body) {
            add(inner);
        }
        const auto twin_of = [&](ArrayId array) { return twin.at(array); };
        std::ranges::transform(loop.next, std::back_inserter(own.next), twin_of);
        std::ranges::transform(loop.collected, std::back_inserter(own.collected), twin_of);
        own.times = loop.times;
        if (const auto steps = results_.find(original.outputs.back()); steps != results_.end()) {
            std::memcpy(&own.times, steps->second.data.get(), sizeof own.times);
        } else if (loop.until) {
            own.until = twin_of(*loop.until);
        }
        if (std::ranges::any_of(loop.results(), [&](ArrayId a) { return inexact.contains(a); })) {
            inexact.insert(original.outputs.begin(), original.outputs.end());
        }
        return wide.add(builder.finish()).outputs;
    }

    void add(const Node& node) {
        const auto outputs = node.loop                              ? add_loop(node)
                             : node.inputs.empty() || !has_float64_ ? add_as_it_is(node)
                                                                    : add_widened(node);
        const bool from_inexact =
            std::ranges::any_of(node.inputs, [&](ArrayId a) { return inexact.contains(a); });
        for (size_t port = 0; port < outputs.size(); ++port) {
            const Dtype dtype = wide.arrays[outputs[port]].dtype;
            if (can_double(dtype) && !node.inputs.empty()) {
                notes += cat("verify: ", node.origin->title(), " cannot be widened, and ran in ",
                             dtype, '\n');
            }
            twin[node.outputs[port]] =
                is_single(dtype) && has_float64_ ? switched(outputs[port], node) : outputs[port];
            if (from_inexact || is_floating(dtype)) {
                inexact.insert(node.outputs[port]);
            }
        }
    }

    const Graph& narrow_;
    const std::map<ArrayId, HostArray>& results_;
    bool has_float64_;
};

// Rounding may rightly move an index or a comparison, so integers that come from floating values
// are counted and not judged.
std::string judge(const Origin& sink, const HostArray& got, const HostArray& want, bool inexact) {
    const auto [error, unequal] = difference(got, want);
    const bool floating = is_floating(got.type.dtype);
    const bool misshapen = got.type.shape != want.type.shape;
    const auto finding = misshapen  ? cat("the shape is ", shape_text(got.type.shape), " against ",
                                          shape_text(want.type.shape))
                         : floating ? fmt::format("the relative error is {:.2g}", error)
                                    : cat(unequal, " of ", got.type.count(), " values differ");
    // The two runs may round to neighbouring float16 values.
    const bool is_float16 = got.type.dtype == Dtype::float16;
    const double limit = is_float16 ? 1e-3 : verify_tolerance;
    if (floating ? !(error <= limit) : unequal > 0 && !inexact) {
        throw sink.locate(failure(
            "--verify failed: against an unfused run in double precision, ", finding,
            floating && !misshapen ? cat(", above the limit of ", is_float16 ? "1e-3" : "1e-4")
                                   : "",
            floating ? "; cast the data to float64" : ""));
    }
    return cat("verify: ", sink.title(), ": ", finding, '\n');
}

} // namespace

std::set<ArrayId> arrays_to_verify(const Graph& graph) {
    std::set<ArrayId> arrays = sink_inputs(graph);
    for (const Node& node : graph.nodes) {
        if (node.loop) {
            arrays.insert(node.outputs.back());
        }
    }
    return arrays;
}

std::string verify_job(const Graph& graph, const std::map<ArrayId, HostArray>& results,
                       const std::shared_ptr<Worker>& worker) {
    Widener widener(graph, results, worker->info.limits.has_float64 != 0);
    for (const ArrayId array : sink_inputs(graph)) {
        widener.wide.wanted.insert(widener.twin.at(array));
    }
    RunOptions options;
    options.plan.fusion.enabled = false;
    const auto wanted = run_job(widener.wide, {worker}, options).arrays;
    std::string text = widener.notes;
    for (const Node& node : graph.nodes) {
        for (const ArrayId array : node.is_sink() ? node.inputs : std::vector<ArrayId>()) {
            text += judge(*node.origin, results.at(array), wanted.at(widener.twin.at(array)),
                          widener.inexact.contains(array));
        }
    }
    return text;
}

} // namespace clweave
