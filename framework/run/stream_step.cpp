// The Stream step: sources of unknown length, such as pipes.
#include "graph/parts.hpp"
#include "run/chunk_runner.hpp"
#include "schedule/open_ended.hpp"

#include <numeric>

namespace clweave {
namespace {

constexpr int64_t stream_block_bytes = 1 << 20;
constexpr int64_t stream_window_bytes = 64 << 20;
// A stream that ends within this is an array like any other.
constexpr int64_t short_stream_bytes = 16 << 20;

class StreamReader {
  public:
    StreamReader(const Graph& graph, const Node& node, Directory& directory)
        : array(node.outputs[0]),
          stored(directory.add(graph.arrays[array], {.most_in_memory = stream_window_bytes})),
          source_(graph, node), shape_(graph.arrays[array].shape),
          row_bytes_(element_count(shape_, 1) * size_of(graph.arrays[array].dtype)) {
        if (std::exchange(shape_[0], 0) != unknown || row_bytes_ <= 0) {
            throw node.origin->locate(
                invalid("a stream's unknown axis must be its first, and its rows not empty"));
        }
    }

    /// Reads until so many bytes have come in all, or to the end. `pause` is called between blocks.
    void read(int64_t most, const std::function<void()>& pause) {
        Region region = Region::whole(shape_);
        const int64_t block_rows = ceil_div(stream_block_bytes, row_bytes_);
        std::vector<std::byte> block(block_rows * row_bytes_);
        while (!ended_ && bytes() < most) {
            region.set(0, rows(), rows() + block_rows);
            region.shape[0] = source_.read(region, block.data());
            ended_ = region.shape[0] < block_rows;
            stored->add(region, block.data());
            shape_[0] += region.shape[0];
            pause();
        }
    }

    /// Reads what is left, and gives the array its length.
    void finish(Graph& graph, const std::function<void()>& pause) {
        read(INT64_MAX, pause);
        stored->set_shape(graph.arrays[array].shape = shape_);
    }

    [[nodiscard]] bool has_ended() const { return ended_; }
    [[nodiscard]] int64_t rows() const { return shape_[0]; }
    [[nodiscard]] int64_t bytes() const { return rows() * row_bytes_; }

    const ArrayId array;
    const std::shared_ptr<StoredArray> stored;

  private:
    OpenSource source_;
    Shape shape_; ///< so far
    int64_t row_bytes_;
    bool ended_ = false;
};

// Hands out each phase's chunks as their rows arrive. Returns how many each has done.
std::vector<int64_t> follow(RunState& run, StreamReader& stream, const OpenEnded& plan,
                            ChunkRunner& runner) {
    const auto& phases = plan.early().phases;
    std::vector<int64_t> next(phases.size());
    std::map<ChunkId, int64_t> first_rows; // of the chunks that are unfinished, or next
    while (!stream.has_ended()) {
        for (size_t k = 0; k < phases.size(); ++k) {
            for (; next[k] < phases[k].chunks(); ++next[k]) {
                const auto [first, end] = plan.rows_of(k, next[k]);
                first_rows[{k, next[k]}] = first;
                if (end + plan.margin() > stream.rows()) {
                    break;
                }
                runner.add(k, next[k], next[k] + 1);
                runner.wait(2 * std::ssize(run.workers));
            }
        }
        std::erase_if(first_rows, [&](const auto& entry) {
            return entry.first.number < next[entry.first.phase] &&
                   !runner.is_unfinished(entry.first);
        });
        int64_t needed = stream.rows();
        for (const auto& entry : first_rows) {
            needed = std::min(needed, entry.second);
        }
        if (std::ranges::any_of(next, [](int64_t count) { return count > 0; })) {
            stream.stored->drop_before(needed);
        }
        stream.read(stream.bytes() + 1, [&] { run.pause(); });
    }
    runner.wait();
    return next;
}

// Runs the phases that read the stream while it arrives, and drops the rows behind them. Their
// results join the scope's arrays, on the host, since a stream cannot be read again if a device is
// lost. Returns the expanded graph that goes on from those results. Returns nothing, with every row
// kept, if the phases need the stream's length or all of it.
std::optional<Graph> run_early_phases(RunState& run, StreamReader& stream, const Graph& graph,
                                      Scope& scope) {
    const auto plan = OpenEnded::plan(graph, stream.array, scope.planning);
    if (!plan) {
        return std::nullopt;
    }
    const auto early = std::make_shared<const Schedule>(plan->early());
    std::vector<size_t> numbers(early->phases.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto with_sources = [&](const Graph& expanded) {
        Scope own{scope.planning, scope.arrays};
        for (const Node& node : expanded.nodes) {
            if (is_source(node)) {
                own.arrays[node.outputs[0]] = run.directory->add_source(expanded, node);
                run_exchange(run, {node.outputs[0]}, own.arrays);
            }
        }
        return own;
    };
    Destinations results{.may_stay = false};
    for (const Phase& phase : early->phases) {
        for (const ArrayId target : phase.targets.arrays) {
            results.arrays[target] = array_for(run, early->graph, phase, target);
        }
    }
    std::optional<ChunkRunner> runner;
    const auto done =
        follow(run, stream, *plan,
               runner.emplace(run, with_sources(early->graph), early, numbers, results));
    runner.reset();
    if (std::ranges::all_of(done, [](int64_t count) { return count == 0; })) {
        return std::nullopt;
    }

    const auto late = std::make_shared<const Schedule>(plan->late(stream.rows(), done));
    Graph rest = late->graph;
    const Arrays by_early_id = std::exchange(results.arrays, {});
    for (const size_t k : numbers) {
        for (size_t j = 0; j < late->phases[k].targets.arrays.size(); ++j) {
            const ArrayId target = late->phases[k].targets.arrays[j];
            results.arrays[target] = by_early_id.at(early->phases[k].targets.arrays[j]);
            results.arrays[target]->set_shape(rest.arrays[target].shape);
            rest.give(target, {rest.arrays[target], nullptr});
        }
    }
    runner.emplace(run, with_sources(late->graph), late, numbers, results);
    for (const size_t k : numbers) {
        runner->add(k, done[k], late->phases[k].chunks());
    }
    runner->wait();
    scope.arrays.insert(results.arrays.begin(), results.arrays.end());
    rest.prune();
    return rest;
}

} // namespace

// Each stream becomes a given array. All but the last are read to their ends first.
void run_streams(RunState& run, Graph graph, Scope& scope) {
    const auto pause = [&] { run.pause(); };
    std::optional<StreamReader> stream;
    for (Node& node : graph.nodes) {
        if (is_stream(graph, node)) {
            if (stream) {
                stream->finish(graph, pause);
            }
            stream.emplace(graph, node, *run.directory);
            scope.arrays[stream->array] = stream->stored;
            node.operation = nullptr;
        }
    }
    // A checkpoint is of known inputs.
    stream.value().read(run.options.checkpoint.empty() ? short_stream_bytes : INT64_MAX, pause);
    const auto after_early =
        stream->has_ended() ? std::nullopt : run_early_phases(run, *stream, graph, scope);
    stream->finish(graph, pause);
    if (after_early) {
        run_graph(run, *after_early, {scope.planning, scope.arrays},
                  [&](Arrays& results) { scope.arrays = std::move(results); });
        graph.infer_all();
        graph = rest_after(graph, ready_part_before_loops(graph));
    }
    run_rest(run, std::move(graph), scope);
}

void hold_streams(Graph& graph) {
    graph.prune();
    Directory directory;
    for (Node& node : graph.nodes) {
        if (is_stream(graph, node)) {
            StreamReader stream(graph, node, directory);
            stream.finish(graph, [] {});
            const ArrayType& type = graph.arrays[stream.array];
            node = Node::giving(stream.array, node.origin,
                                {type, stream.stored->view(Region::whole(type.shape))});
        }
    }
    graph.infer_all();
}

} // namespace clweave
