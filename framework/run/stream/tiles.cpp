#include "run/stream/tiles.hpp"

#include "run/chunk_runner.hpp"

namespace clweave {

WindowTiles::WindowTiles(Window whole, size_t axis, const Planning& planning)
    : window(std::move(whole)), planning_(planning), axis_(axis),
      shape_(window.graph.arrays[window.results[0]].shape),
      expanded_(expand_for(window.graph, planning)) {}

const std::shared_ptr<const Schedule>& WindowTiles::schedule(int64_t tile) {
    auto& made = schedules_[std::min(tile, rows())];
    if (!made) {
        made = std::make_shared<Schedule>(tiled_window(window, expanded_, axis_, tile, planning_));
    }
    return made;
}

Arrays WindowTiles::run(RunState& run, Arrays inputs, Rows wanted, int64_t tile, Place place) {
    constexpr int64_t most_inline_chunks = 4;
    Destinations results{.may_stay = place == Place::device,
                         .may_stay_afar = false,
                         .on_the_host =
                             place == Place::passing ? OnTheHost::shared : OnTheHost::copied};
    for (const ArrayId result : window.results) {
        results.arrays[result] = run.directory->add(expanded_.arrays[result],
                                                    {.axis = axis_, .most_in_memory = INT64_MAX});
    }
    if (element_count(shape_) == 0) {
        return results.arrays;
    }
    for (const Node& node : expanded_.nodes) {
        if (is_source(node)) {
            inputs[node.outputs[0]] = run.directory->add_source(expanded_, node);
        }
    }
    const auto& planned = schedule(tile);
    const Grid& grid = planned->phases[0].grid;
    const int64_t across = grid.size() / ceil_div(rows(), grid.tile[axis_]);
    int64_t next = wanted.first / grid.tile[axis_] * across;
    const int64_t end = ceil_div(wanted.end, grid.tile[axis_]) * across;
    ChunkRunner runner(run, {planning_, std::move(inputs)}, {planned}, results);
    const bool is_short = end - next <= (run.workers.size() > 1 ? 1 : most_inline_chunks);
    while (is_short && next < end && runner.run_here(next)) {
        ++next;
    }
    runner.add(next, end);
    runner.wait();
    return results.arrays;
}

} // namespace clweave
