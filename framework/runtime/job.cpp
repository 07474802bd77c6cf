#include "runtime/job.hpp"

#include "core/system.hpp"
#include "runtime/executor.hpp"

namespace clweave {
namespace {

std::map<ArrayId, HostArray> run_part(const Graph& part, Context& context,
                                      const RunOptions& options, JobResult& result) {
    const double start = now_ms();
    Executor executor(context, load_plan(part, context, options.plan), result.measurements);
    result.measurements.spans.push_back({"plan and build", "host", start, now_ms()});
    executor.upload();
    executor.compute(options.repeat);
    std::ranges::move(executor.download(), std::back_inserter(result.sinks));
    std::map<ArrayId, HostArray> arrays;
    for (const ArrayId array : part.wanted) {
        arrays[array] = executor.fetch(array);
    }
    return arrays;
}

// Leaves in `graph` what `part` did not run, with the results that it needs as given arrays.
void continue_after(const Graph& part, const std::map<ArrayId, HostArray>& arrays, Graph& graph) {
    for (const auto& [id, array] : arrays) {
        graph.give(id, array);
    }
    std::erase_if(graph.nodes, [&](const Node& node) {
        return node.is_sink() && std::ranges::count(part.nodes, node.origin, &Node::origin) != 0;
    });
    graph.prune();
    graph.infer_all();
}

} // namespace

void JobResult::commit() {
    std::ranges::stable_sort(sinks, {}, &PendingSink::stage_number);
    for (PendingSink& sink : sinks) {
        sink.commit();
    }
    sinks.clear();
}

void read_streams(Graph& graph) {
    graph.prune();
    bool changed = false;
    for (Node& node : graph.nodes) {
        if (node.extension<clw_source>(CLW_EXTENSION_SOURCE) != nullptr &&
            !graph.arrays[node.outputs[0]].known()) {
            node.given = read_stream(graph, node);
            node.operation = nullptr;
            graph.arrays[node.outputs[0]] = node.given.type;
            changed = true;
        }
    }
    if (changed) {
        graph.infer_all();
    }
}

JobResult run_job(Graph graph, Context& context, const RunOptions& options) {
    const double start = now_ms();
    const int64_t built_before = context.programs.built();
    context.transfers.bytes_to_device = context.transfers.bytes_from_device = 0;
    context.pool.reset_peak();
    JobResult result;
    read_streams(graph);
    for (bool last = false; !last;) {
        const Graph part = ready_part(graph);
        last = part.nodes.size() == graph.nodes.size();
        result.arrays = run_part(part, context, options, result);
        if (!last) {
            continue_after(part, result.arrays, graph);
        }
    }
    Measurements& measured = result.measurements;
    measured.device = context.device().name;
    measured.programs_built = context.programs.built() - built_before;
    measured.bytes_to_device = context.transfers.bytes_to_device;
    measured.bytes_from_device = context.transfers.bytes_from_device;
    measured.peak_device_bytes = context.pool.peak_bytes();
    measured.wall_ms = now_ms() - start;
    return result;
}

} // namespace clweave
