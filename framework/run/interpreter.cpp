#include "run/interpreter.hpp"

#include "checkpoint/identity.hpp"
#include "checkpoint/saved_work.hpp"
#include "core/system.hpp"
#include "program/copies.hpp"

namespace clweave {
namespace {

void run_host_call(RunState& run, const Program& program, NodeId id, Scope& scope) {
    const Node& node = program.graph.nodes[id];
    if (!node.is_sink()) {
        const auto array = run.directory->add_source(program.graph, node);
        if (const auto& early = run.options.early_reads) {
            const auto started = early->take(program.graph, node);
            array->source = started ? started : array->source;
        }
        scope.arrays[node.outputs[0]] = array;
        return;
    }
    const double start = now_ms();
    run.hide_progress();
    PendingSink& sink = scope.sinks.try_emplace(id, program.graph, node).first->second;
    if (run.ends_input_on_interrupt) {
        sink.allow_closing(); // It may share its pipe with a live sink.
    }
    if (sink.draft()) {
        finish_draft(run, program, sink, scope);
    }
    sink.replay(scope.arrays, [&] { run.pause(); });
    sink.finish();
    run.sinks.push_back(std::move(scope.sinks.extract(id).mapped()));
    if (run.options.execute.trace) {
        run.note(node.origin->title(), start);
    }
}

// Sinks open first, so that a path that cannot be written does not cost the whole run. They cannot
// be resumed, so with a checkpoint they open only once their inputs are complete.
void begin(RunState& run, const Program& program, Scope& scope) {
    run.expect(program.effort());
    if (run.checkpoint) {
        scope.identities = array_identities(program.graph);
        return;
    }
    for (const Step& step : program.steps) {
        const auto* call = std::get_if<HostCall>(&step.action);
        if (call != nullptr && program.graph.nodes[call->node].is_sink()) {
            const Node& node = program.graph.nodes[call->node];
            PendingSink& sink =
                scope.sinks.try_emplace(call->node, program.graph, node).first->second;
            if (!other_ranks(run.workers).empty() && offers_placement(program.graph, node)) {
                share_draft(run, sink);
            }
        }
    }
}

void open_checkpoint(RunState& run, const Graph& graph, const Arrays& given, Planning& planning) {
    std::multimap<std::string, std::string> devices;
    for (const auto& worker : run.workers) {
        devices.emplace(worker->info.name, worker->info.identity);
    }
    run.checkpoint = open_checkpoint(run.options.checkpoint, graph, given, devices, planning);
}

} // namespace

void run_rest(RunState& run, Graph rest, Scope& scope) {
    Arrays given;
    for (const Node& node : rest.nodes) {
        if (node.operation == nullptr) {
            const ArrayId id = node.outputs[0];
            StoredArray& array = *(given[id] = scope.arrays.at(id));
            if (!array.type().known()) {
                array.close_gaps();
            }
            rest.arrays[id].shape = array.type().shape;
        }
    }
    scope.arrays.clear();
    rest.infer_all();
    // Pieces that wait on a device leave less of it to the chunks, unless they fill most of it and
    // will have to go. A checkpoint's cut must not depend on where pieces happen to lie.
    Planning planning = scope.planning;
    int64_t held = 0;
    for (const auto& worker : run.workers) {
        held = std::max(held, worker->held_bytes(*run.directory));
    }
    const double free =
        1 - static_cast<double>(held) / static_cast<double>(planning.models[0].memory_bytes);
    planning.cut.room = free >= 0.125 && !run.checkpoint ? free : 1;
    run_graph(run, rest, {planning, std::move(given), scope.steps},
              [&](Arrays& results) { scope.arrays = std::move(results); });
}

void interpret(RunState& run, const Program& program, Scope& scope) {
    for (const Step& step : program.steps) {
        if (!scope.steps) {
            run.replanner->forget_shortages();
        }
        if (const auto* call = std::get_if<HostCall>(&step.action)) {
            run_host_call(run, program, call->node, scope);
        } else if (const auto* exchange = std::get_if<Exchange>(&step.action)) {
            run_exchange(run, program, *exchange, scope);
        } else if (const auto* map = std::get_if<Map>(&step.action)) {
            run_map(run, program, *map, scope);
        } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
            run_repeat(run, program, *repeat, step.frees, scope);
        } else if (const auto* resolve = std::get_if<Resolve>(&step.action)) {
            run_rest(run, resolve->rest, scope);
        } else {
            run_streams(run, *std::get<Stream>(step.action).plan, scope);
        }
        for (const ArrayId array : step.frees) {
            scope.arrays.erase(array);
        }
    }
}

void run_graph(RunState& run, const Graph& graph, const Scope& start,
               const std::function<void(Arrays&)>& then, std::shared_ptr<const Program> program) {
    Planning planning = start.planning;
    // A stream cannot be read twice. Its step runs the rest of the graph by another call, once the
    // input is known, and that call opens the checkpoint and can start again.
    const bool reads_streams = has_streams(graph);
    if (!run.options.checkpoint.empty() && !run.checkpoint && !reads_streams) {
        open_checkpoint(run, graph, start.arrays, planning);
    }
    const size_t finished_sinks = run.sinks.size();
    for (std::optional<Error> setback;; program.reset()) {
        try {
            program = program ? program : std::make_shared<Program>(lower(graph, planning));
        } catch (const Error& error) {
            throw setback.value_or(error);
        }
        try {
            Scope scope{planning, start.arrays, start.steps};
            if (!scope.steps && !reads_streams) {
                begin(run, *program, scope);
            }
            interpret(run, *program, scope);
            then(scope.arrays);
            return;
        } catch (const Error& error) {
            if (reads_streams ||
                !run.replanner->plan_again(error, start.arrays, planning, run.dropped)) {
                throw;
            }
            setback = error;
        }
        run.sinks.erase(run.sinks.begin() + static_cast<ptrdiff_t>(finished_sinks),
                        run.sinks.end());
    }
}

} // namespace clweave
