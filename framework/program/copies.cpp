#include "program/copies.hpp"

namespace clweave {
namespace {

Map copying_map(const Graph& graph, ArrayId array, const ArrayType& type, const Grid& grid,
                const Planning& planning) {
    const Node& producer = graph.producer_of(array);
    Graph alone{graph.registry,
                {is_source(producer) ? producer : Node::giving(array, producer.origin)},
                graph.arrays};
    alone.arrays[array] = type;
    const auto bytes = static_cast<double>(ArrayType{type.dtype, grid.tile}.bytes());
    const Phase phase{.targets = {{array}},
                      .grid = grid,
                      .loads = {{array, grid.tile}},
                      .effort = 2 * bytes + 1,
                      .overlaps = true,
                      .is_copy = true};
    Map map{std::make_shared<Schedule>(Schedule{std::move(alone), {phase}})};
    if (planning.models[0].workers > 1) {
        map.loads = loads_by_chunk(*map.schedule, phase, nullptr);
    }
    return map;
}

// Enough for every worker, and no larger than the host should hold for each lane.
int64_t most_copied_elements(const ArrayType& type, const Planning& planning) {
    const int64_t workers = planning.models[0].workers;
    const int64_t share = workers > 1 ? type.bytes() / (4 * workers) : type.bytes();
    return std::clamp<int64_t>(share, 4096, 4 << 20) / size_of(type.dtype);
}

// For chunks that will read boxes of the shape `grain`.
Grid banded_grid(const ArrayType& type, const Shape& grain, const FileOrder& order,
                 const Planning& planning) {
    const size_t axis = Grid{type.shape, grain}.finest_axis();
    Shape band = type.shape;
    band[axis] =
        std::min(band[axis], ceil_div(band[axis], planning.ranks * grain[axis]) * grain[axis]);
    const bool is_banded =
        band != type.shape && file_reads(band, type.shape, type.dtype, order).bytes <=
                                  4 * static_cast<double>(ArrayType{type.dtype, band}.bytes());
    const Grid within = contiguous_regions(is_banded ? band : type.shape,
                                           most_copied_elements(type, planning), order);
    return {type.shape, within.tile, is_banded ? axis : within.lead};
}

bool only_reshapes(const Phase& phase, const FormedGraph& graph) {
    if (phase.targets.arrays.size() != 1 || phase.loads.size() != 1) {
        return false;
    }
    const ArrayId loaded = phase.loads.begin()->first;
    ArrayId array = phase.targets.arrays[0];
    while (array != loaded && graph.forms[graph.producer[array]].is(CLW_POINT_RESHAPE)) {
        array = graph.node(graph.producer[array]).inputs[0];
    }
    return array == loaded && array != phase.targets.arrays[0];
}

} // namespace

// A checkpoint knows its chunks by their regions, so its cut must not depend on the ranks.
void copy_reshapes_on_the_host(Schedule& schedule, const FormedGraph& graph,
                               const Planning& planning) {
    const Device& device = planning.models[0];
    for (Phase& phase : schedule.phases) {
        if (device.resumable != 0 || schedule.plan.fusion.in_loop || phase.chunks() == 1 ||
            !only_reshapes(phase, graph)) {
            continue;
        }
        const ArrayId target = phase.targets.arrays[0];
        const ArrayType type = graph.type(target);
        phase.is_copy = planning.ranks > 1 || type.bytes() > device.memory_bytes / 2;
        const auto reader = std::ranges::find_if(
            schedule.phases, [&](const Phase& later) { return later.loads.contains(target); });
        if (planning.ranks > 1 && reader != schedule.phases.end() &&
            graph.forms[graph.producer[phase.loads.begin()->first]].kind == Form::source) {
            phase.grid = banded_grid(type, reader->loads.at(target), {}, planning);
            phase.effort = 2 * static_cast<double>(ArrayType{type.dtype, phase.grid.tile}.bytes());
        }
        phase.peak_bytes = phase.is_copy ? 0 : phase.peak_bytes;
    }
}

Map exchange_map(const Graph& graph, const Exchange& exchange, const ArrayType& type,
                 const Planning& planning) {
    const Shape& grain = exchange.grain.value();
    Map map = copying_map(graph, exchange.array, type,
                          banded_grid(type, grain, exchange.order, planning), planning);
    map.stored[exchange.array] = grain;
    return map;
}

bool offers_placement(const Graph& graph, const Node& sink) {
    const auto* extension = sink.extension<clw_placement>(CLW_EXTENSION_PLACEMENT);
    int32_t offered = 0;
    if (extension != nullptr && sink.inputs.size() == 1 && graph.arrays[sink.inputs[0]].known() &&
        graph.arrays[sink.inputs[0]].bytes() > most_returned_bytes) {
        const StageCall call(graph, sink);
        call.check(extension->is_offered(call.stage(), &offered));
    }
    return offered != 0;
}

Map writing_map(const Graph& graph, ArrayId array, const ArrayType& type,
                const Planning& planning) {
    return copying_map(graph, array, type,
                       contiguous_regions(type.shape, most_copied_elements(type, planning)),
                       planning);
}

} // namespace clweave
