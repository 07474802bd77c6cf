// Copies that need no device: the Exchange step, and an array's way from its holders to a sink.
#include "core/system.hpp"
#include "program/copies.hpp"
#include "run/chunk_runner.hpp"

namespace clweave {
namespace {

std::shared_ptr<StoredArray> read_in_order(RunState& run, OpenSource& source, const ArrayType& type,
                                           const Shape& grain) {
    const Grid grid = contiguous_regions(type.shape, source.access == CLW_ACCESS_WHOLE
                                                         ? INT64_MAX
                                                         : host_piece_bytes / size_of(type.dtype));
    auto copy = run.directory->add(type, {grid.finest_axis(), grain});
    const HostArray piece = HostArray::allocate({type.dtype, grid.tile});
    for (int64_t k = 0; k < grid.size(); ++k) {
        run.pause();
        source.read(grid[k], piece.data.get());
        copy->add(grid[k], piece.data.get());
    }
    return copy;
}

void run_copy(RunState& run, const Scope& scope, const Map& map, const Destinations& destinations) {
    ChunkRunner runner(run, scope, map, destinations);
    runner.add(0, map.phase().chunks());
    runner.wait();
}

} // namespace

void run_exchange(RunState& run, const Program& program, const Exchange& exchange, Scope& scope) {
    const ArrayId id = exchange.array;
    const auto from = scope.arrays.at(id); // It must outlive its open source.
    if (const auto source = from->source ? from->source->open() : nullptr;
        source && source->access != CLW_ACCESS_ANY) {
        scope.arrays[id] =
            read_in_order(run, *source, from->type(), exchange.grain.value_or(Shape()));
    } else if (exchange.grain && (source || from->uses_a_file())) {
        const Map map = exchange_map(program.graph, exchange, from->type(), scope.planning);
        const Destinations copy = stored_results(run, map, map.stored, scope.planning);
        run_copy(run, scope, map, copy);
        scope.arrays[id] = copy.arrays.at(id);
    }
}

// A draft with no name leaves nothing behind after a kill, but only this host can reach it.
void share_draft(const RunState& run, PendingSink& sink) {
    const auto ranks = other_ranks(run.workers);
    for (const bool for_all_hosts : {false, true}) {
        const auto& draft = sink.share(for_all_hosts);
        for (const auto& [number, rank] : ranks) {
            if (rank->open(draft)) {
                draft->ranks.insert(number);
            } else if (!for_all_hosts) {
                break;
            }
        }
        if (draft->ranks.size() == ranks.size()) {
            return;
        }
    }
}

void finish_draft(RunState& run, const Program& program, PendingSink& sink, const Scope& scope) {
    const ArrayId id = sink.inputs()[0];
    if (!sink.was_written() && scope.arrays.at(id)->uses_another_rank()) {
        const Map map = writing_map(program.graph, id, scope.arrays.at(id)->type(), scope.planning);
        run_copy(run, scope, map, {.sinks = {&sink}});
    }
    const auto ranks = other_ranks(run.workers);
    const std::vector writers(sink.draft()->ranks.begin(), sink.draft()->ranks.end());
    parallel_for(writers.size(), [&](size_t k) { ranks.at(writers[k])->close(sink.draft()); });
}

} // namespace clweave
