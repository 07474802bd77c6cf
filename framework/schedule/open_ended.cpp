#include "schedule/open_ended.hpp"

#include "graph/parts.hpp"
#include "kernel/offsets.hpp"
#include "schedule/phases.hpp"

#include <numeric>

namespace clweave {
namespace {

// The expansions of one graph for two lengths may differ by a slice or a pad, and then number their
// arrays differently. This name is the same in both: the array's stage, its operation, and how many
// arrays with that stage and operation came before.
using ArrayName = std::tuple<StageNumber, std::string, size_t>;

std::map<ArrayName, ArrayId> named_arrays(const Graph& graph) {
    std::map<ArrayName, ArrayId> names;
    for (const Node& node : graph.nodes) {
        for (const ArrayId array : node.outputs) {
            ArrayName name(node.origin->full_number(), node.name(), 0);
            while (!names.emplace(name, array).second) {
                ++std::get<2>(name);
            }
        }
    }
    return names;
}

// All that can make a chunk's result depend on the stream's length: the regions that it reads of
// the stream, the text of its value points, in which `n0` is a constant, and its own shape. Two
// chunks with equal meanings compute the same values.
std::vector<std::string> meaning_of(const Chunker& chunker, const Phase& phase, int64_t number,
                                    ArrayId stream) {
    const Chunk chunk = chunker.cut(phase.targets, phase.region(number));
    std::vector<std::string> meaning;
    for (const ChunkNode& node : chunk.nodes) {
        const ChunkArray& array = chunk.arrays[node.outputs[0]];
        const Form& form = chunker.formed().forms[node.node];
        if (node.kind == ChunkNode::load && array.whole == stream && array.is_needed) {
            meaning.push_back(shape_text(array.region.start) + shape_text(array.region.shape));
        } else if (node.kind == ChunkNode::same && form.is(CLW_POINT_VALUE)) {
            meaning.push_back(form.as_point->body);
            // A flat index holds every length but the first.
            const Shape& whole = chunker.shape(array.whole);
            if (uses_flat_index(*form.as_point) && !whole.empty()) {
                meaning.push_back(shape_text({whole.begin() + 1, whole.end()}));
            }
        }
    }
    meaning.push_back(
        shape_text(phase.region(number).value_or(Region::whole(phase.grid.shape)).shape));
    return meaning;
}

// Checking every chunk would take too long, so these stand for all: the first few, the last, and
// some evenly between.
std::set<int64_t> some_of(int64_t chunks) {
    constexpr int64_t samples = 32;
    std::set<int64_t> some{chunks - 1};
    for (int64_t k = 0; k < std::min(samples, chunks); ++k) {
        some.insert({k, chunks / samples * k});
    }
    some.erase(-1);
    return some;
}

// A reshape to [-1, 3] refuses a length that 3 does not divide. These are the numbers of which the
// stand-in length may have to be a multiple, judged by the known lengths beside each unknown one.
std::vector<int64_t> likely_units(const Graph& graph) {
    constexpr int64_t largest = 1 << 24;
    std::set<int64_t> units{1};
    for (const ArrayType& type : graph.arrays) {
        Shape known = type.shape;
        if (std::erase(known, unknown) != 0 && element_count(known) > 0) {
            for (const int64_t unit : std::set(units)) {
                const int64_t both = std::lcm(unit, std::min(element_count(known), largest));
                units.insert(both <= largest && units.size() < 16 ? both : 1);
            }
        }
    }
    return {units.begin(), units.end()};
}

} // namespace

OpenEnded::OpenEnded(Graph graph, ArrayId stream, Planning planning)
    : graph_(std::move(graph)), stream_(stream), planning_(std::move(planning)) {
    planning_.cut.streamed = planning_.cut.overlap = planning_.plan.expanded = true;
    std::set<ArrayId> streamed{stream};
    for (Node& node : graph_.nodes) {
        node.streamed =
            std::ranges::any_of(node.inputs, [&](ArrayId a) { return streamed.contains(a); });
        if (node.streamed) {
            streamed.insert(node.outputs.begin(), node.outputs.end());
        }
    }
}

Graph OpenEnded::typed(int64_t rows) const {
    Graph graph = graph_;
    graph.arrays[stream_].shape[0] = rows;
    graph.infer_all();
    return expand_for(ready_part_before_loops(graph), planning_);
}

std::unique_ptr<OpenEnded> OpenEnded::plan(const Graph& graph, ArrayId stream,
                                           const Planning& planning) {
    const int64_t row = element_count(graph.arrays[stream].shape, 1);
    for (const int64_t unit : likely_units(graph)) {
        // Frames multiply the count of elements, which must stay below 2^58.
        for (const int power : {48, 40}) {
            try {
                std::unique_ptr<OpenEnded> made(new OpenEnded(graph, stream, planning));
                if (made->plan_with(unit, (int64_t{1} << power) / row / unit * unit)) {
                    return made;
                }
            } catch (const Error&) {
                // If the real length fails too, that error is the one to show.
            }
        }
    }
    return nullptr;
}

bool OpenEnded::plan_with(int64_t unit, int64_t stand_in) {
    expanded_ = typed(stand_in);
    chunker_ = std::make_unique<Chunker>(expanded_, planning_.models[0], planning_.plan.fusion);
    early_ = {expanded_, cut_into_phases(*chunker_, planning_.cut), planning_.plan};
    // The stream's rows are dropped once they are read, so no sink or later stage may need the
    // stream itself, and no phase that reads it may wait for another phase.
    bool is_possible =
        !expanded_.wanted.contains(stream_) && !sink_inputs(expanded_).contains(stream_);
    std::erase_if(early_.phases, [&](Phase& phase) {
        bool reads_stream = false;
        bool reads_staged = false;
        for (const ChunkArray& array : chunker_->cut(phase.targets, std::nullopt).arrays) {
            reads_stream = reads_stream || array.whole == stream_;
            reads_staged = reads_staged || phase.targets.staged.contains(array.whole);
        }
        is_possible = is_possible && !(reads_stream && reads_staged);
        phase.grid.lead = phase.grid.shape.empty() ? 0
                                                   : std::ranges::max_element(phase.grid.shape) -
                                                         phase.grid.shape.begin();
        return !reads_stream;
    });
    // A first chunk that reaches far into the stream depends on the stream's end.
    for (size_t k = 0; k < early_.phases.size() && is_possible; ++k) {
        is_possible = rows_of(k, 0).second < stand_in / 1024;
    }
    if (!is_possible || early_.phases.empty()) {
        return false;
    }
    fit_schedule(early_, *chunker_);
    for (size_t k = 0; k < early_.phases.size() && is_possible; ++k) {
        is_possible = only_advances(k);
    }
    return is_possible && find_margin(unit);
}

// Whether no chunk starts before an earlier one did, for the rows behind a chunk are dropped. Only
// some chunks are checked; if another turns back, reading the dropped rows fails.
bool OpenEnded::only_advances(size_t phase) const {
    int64_t reached = 0;
    for (const int64_t chunk : some_of(early_.phases[phase].chunks())) {
        const auto [first, end] = rows_of(phase, chunk);
        if (first < end && first < std::exchange(reached, first)) {
            return false;
        }
    }
    return true;
}

// How many chunks of each phase need no more than so many rows. The search starts from `done`.
std::vector<int64_t> OpenEnded::chunks_within(int64_t rows, std::vector<int64_t> done) const {
    for (size_t k = 0; k < done.size(); ++k) {
        while (done[k] < early_.phases[k].chunks() && rows_of(k, done[k]).second <= rows) {
            ++done[k];
        }
    }
    return done;
}

// Near its end a stream's chunks change: a filter is padded, and the last chunk is short. This
// finds how far past the first few chunks the end must lie for those chunks to keep their meaning.
bool OpenEnded::find_margin(int64_t unit) {
    constexpr int64_t trial_chunks = 3;
    std::vector<int64_t> done;
    int64_t needed = 0;
    for (size_t k = 0; k < early_.phases.size(); ++k) {
        done.push_back(std::min(trial_chunks, early_.phases[k].chunks()));
        needed = std::max(needed, rows_of(k, done[k] - 1).second);
    }
    done = chunks_within(needed, done);
    for (int64_t extra = 0; extra <= 16 * needed; extra = std::max(2 * extra, needed / 8 + 1)) {
        const int64_t rows = (ceil_div(needed + extra, unit) + 1) * unit;
        if (matching(rows, done)) {
            margin_ = rows - needed + needed / trial_chunks;
            // A fixed margin must also do for a longer stream. It does not for a job that takes the
            // first half of its input.
            const int64_t later = 16 * (needed + margin_);
            return matching(ceil_div(later + margin_, unit) * unit, chunks_within(later, done))
                .has_value();
        }
    }
    return false;
}

std::pair<int64_t, int64_t> OpenEnded::rows_of(size_t phase, int64_t chunk) const {
    const Phase& own = early_.phases[phase];
    std::pair<int64_t, int64_t> rows(INT64_MAX, 0);
    for (const ChunkArray& array : chunker_->cut(own.targets, own.region(chunk)).arrays) {
        if (array.whole == stream_ && array.is_needed) {
            rows = {std::min(rows.first, array.region.start[0]),
                    std::max(rows.second, array.region.end(0))};
        }
    }
    return {std::min(rows.first, rows.second), rows.second};
}

// The early phases for a stream of so many rows, or nothing if one of the `done` chunks would mean
// something else there than it did with the stand-in.
std::optional<Schedule> OpenEnded::matching(int64_t rows, const std::vector<int64_t>& done) const {
    Schedule schedule{typed(rows), early_.phases, early_.plan};
    std::map<ArrayId, ArrayId> twins;
    const auto names = named_arrays(schedule.graph);
    for (const auto& [name, array] : named_arrays(early_.graph)) {
        if (array < graph_.arrays.size() || names.contains(name)) {
            twins[array] = array < graph_.arrays.size() ? array : names.at(name);
        }
    }
    const Chunker chunker(schedule.graph, planning_.models[0], planning_.plan.fusion);
    for (size_t k = 0; k < schedule.phases.size(); ++k) {
        Phase& phase = schedule.phases[k];
        phase.targets.staged.clear();
        phase.loads.clear();
        for (ArrayId& target : phase.targets.arrays) {
            if (!twins.contains(target) ||
                chunker.shape(twins[target]).size() != phase.grid.shape.size()) {
                return std::nullopt;
            }
            target = twins[target];
            if (!phase.grid.shape.empty()) {
                phase.grid.shape[phase.grid.lead] =
                    chunker.shape(phase.targets.arrays[0])[phase.grid.lead];
            }
            if (chunker.shape(target) != phase.grid.shape) {
                return std::nullopt;
            }
        }
        const auto differs = [&](int64_t chunk) {
            return meaning_of(chunker, phase, chunk, stream_) !=
                   meaning_of(*chunker_, early_.phases[k], chunk, stream_);
        };
        if (done[k] > phase.chunks() || std::ranges::any_of(some_of(done[k]), differs)) {
            return std::nullopt;
        }
    }
    return schedule;
}

Schedule OpenEnded::late(int64_t rows, const std::vector<int64_t>& done) const {
    auto schedule = matching(rows, done);
    if (!schedule) {
        throw failure("the stream ended after ", rows,
                      " rows, which changes the meaning of those that ",
                      "were already used; save it to a file, and read that");
    }
    return std::move(*schedule);
}

} // namespace clweave
