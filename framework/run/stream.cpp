#include "run/stream.hpp"

#include "schedule/open_ended.hpp"

#include <numeric>

namespace clweave {
namespace {

constexpr int64_t stream_block_bytes = 1 << 20;
constexpr int64_t stream_window_bytes = 64 << 20;

// Hands out each phase's chunks as their rows arrive. Returns how many each has done.
std::vector<int64_t> follow(Stream& stream, const OpenEnded& plan, Dispatcher& dispatcher,
                            size_t devices, Run& run) {
    const auto& phases = plan.early().phases;
    std::vector<int64_t> next(phases.size());
    std::map<Task, int64_t> first_rows; // of the chunks that are unfinished, or next
    while (!stream.has_ended()) {
        for (size_t k = 0; k < phases.size(); ++k) {
            for (; next[k] < phases[k].chunks(); ++next[k]) {
                const auto [first, end] = plan.rows_of(k, next[k]);
                first_rows[{k, next[k]}] = first;
                if (end + plan.margin() > stream.rows()) {
                    break;
                }
                dispatcher.add({{k, next[k]}});
                run.wait(dispatcher, 2 * devices);
            }
        }
        const auto unfinished = dispatcher.unfinished();
        std::erase_if(first_rows, [&](const auto& entry) {
            return entry.first.chunk < next[entry.first.phase] && !unfinished.contains(entry.first);
        });
        int64_t needed = stream.rows();
        for (const auto& entry : first_rows) {
            needed = std::min(needed, entry.second);
        }
        if (std::ranges::any_of(next, [](int64_t count) { return count > 0; })) {
            stream.store->drop_before(needed);
        }
        stream.read(stream.bytes() + 1, [&] { run.pause(); });
    }
    run.wait(dispatcher, 0);
    return next;
}

} // namespace

Stream::Stream(const Graph& graph, const Node& node)
    : array(node.outputs[0]),
      store(std::make_shared<PieceStore>(graph.arrays[array].dtype, 0, stream_window_bytes)),
      source_(graph, node), type_(graph.arrays[array]),
      row_bytes_(element_count(type_.shape, 1) * size_of(type_.dtype)) {
    if (type_.shape[0] != unknown || row_bytes_ <= 0) {
        throw node.origin->locate(
            invalid("a stream's unknown axis must be its first, and its rows not empty"));
    }
}

ArrayType Stream::type() const {
    ArrayType now = type_;
    now.shape[0] = rows_;
    return now;
}

void Stream::read(int64_t most, const std::function<void()>& pause) {
    Region region = Region::whole(type_.shape);
    const int64_t block_rows = ceil_div(stream_block_bytes, row_bytes_);
    std::vector<std::byte> block(block_rows * row_bytes_);
    while (!ended_ && bytes() < most) {
        region.set(0, rows_, rows_ + block_rows);
        region.shape[0] = source_.read(region, block.data());
        ended_ = region.shape[0] < block_rows;
        store->add(region, block.data());
        rows_ += region.shape[0];
        pause();
    }
}

std::optional<AfterStream> run_stream(Stream& stream, const Graph& graph, const Stores& given,
                                      const Planning& planning, const Crew& crew,
                                      const RunOptions& options, Run& run) {
    const auto plan = OpenEnded::plan(graph, stream.array, planning);
    if (!plan) {
        return std::nullopt;
    }
    const Schedule& early = plan->early();
    std::vector<size_t> numbers(early.phases.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    Stores results;
    for (const Phase& phase : early.phases) {
        for (const ArrayId target : phase.targets.arrays) {
            results[target] = store_for(early.graph, phase, target);
        }
    }
    const Prepared before(early, planning, crew, options.execute);
    Inputs inputs{std::make_shared<Sources>(before.work->schedule.graph), given};
    inputs.spool(early.graph);
    inputs.stores[stream.array] = stream.store;
    const auto done =
        follow(stream, *plan, *run.dispatch(before, numbers, inputs, results), crew.size(), run);

    if (std::ranges::all_of(done, [](int64_t count) { return count == 0; })) {
        return std::nullopt;
    }
    const Prepared after(plan->late(stream.rows(), done), planning, crew, options.execute);
    const Schedule& late = after.work->schedule;
    AfterStream rest{late.graph};
    std::vector<Task> tasks;
    for (const size_t k : numbers) {
        for (size_t j = 0; j < late.phases[k].targets.arrays.size(); ++j) {
            const ArrayId target = late.phases[k].targets.arrays[j];
            rest.stores[target] = results.at(early.phases[k].targets.arrays[j]);
            rest.graph.give(target, {late.graph.arrays[target], nullptr});
        }
        for (int64_t chunk = done[k]; chunk < late.phases[k].chunks(); ++chunk) {
            tasks.push_back({k, chunk});
        }
    }
    inputs.sources = std::make_shared<Sources>(late.graph);
    const auto dispatcher = run.dispatch(after, numbers, inputs, rest.stores);
    dispatcher->add(tasks);
    run.wait(*dispatcher, 0);
    rest.graph.prune();
    return rest;
}

} // namespace clweave
