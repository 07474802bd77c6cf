#include "schedule/open_ended.hpp"

#include "kernel/offsets.hpp"

#include <numeric>

namespace clweave {
namespace {

// Expansions for two lengths may differ by a slice or a pad, so an array goes by its stage, its
// operation, and how many like it came before.
using ArrayName = std::tuple<int, std::string, size_t>;

std::map<ArrayName, ArrayId> named_arrays(const Graph& graph) {
    std::map<ArrayName, ArrayId> names;
    for (const Node& node : graph.nodes) {
        for (const ArrayId array : node.outputs) {
            ArrayName name(node.origin->number, node.name(), 0);
            while (!names.emplace(name, array).second) {
                ++std::get<2>(name);
            }
        }
    }
    return names;
}

// What a chunk reads of a stream, and the text of its value points, which may hold a length.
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
    meaning.push_back(shape_text(phase.region(number).value_or(Region::whole(phase.shape)).shape));
    return meaning;
}

// The first of so many chunks, the last, and some between.
std::set<int64_t> some_of(int64_t chunks) {
    constexpr int64_t samples = 32;
    std::set<int64_t> some{chunks - 1};
    for (int64_t k = 0; k < std::min(samples, chunks); ++k) {
        some.insert({k, chunks / samples * k});
    }
    some.erase(-1);
    return some;
}

// A reshape may need a length that some number divides.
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
    planning_.cut.streamed = planning_.cut.overlap = true;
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
    return expand_for(ready_part(graph), planning_);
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
    early_ = cut_schedule(*chunker_, planning_.cut);
    // The stream is not kept, so nothing may want it as it is.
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
        phase.lead =
            phase.shape.empty() ? 0 : std::ranges::max_element(phase.shape) - phase.shape.begin();
        return !reads_stream;
    });
    for (size_t k = 0; k < early_.phases.size() && is_possible; ++k) {
        is_possible = rows_of(k, 0).second < stand_in / 1024;
    }
    if (!is_possible || early_.phases.empty()) {
        return false;
    }
    fit_schedule(early_, *chunker_, planning_.plan);
    for (size_t k = 0; k < early_.phases.size() && is_possible; ++k) {
        is_possible = only_advances(k);
    }
    return is_possible && find_margin(unit);
}

// Rows are dropped once a chunk starts after them. The stream's store refuses a turn back that
// this misses.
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

// Phases advance at unlike rates, so each is tried with the last chunk that would run.
std::vector<int64_t> OpenEnded::chunks_within(int64_t rows, std::vector<int64_t> done) const {
    for (size_t k = 0; k < done.size(); ++k) {
        while (done[k] < early_.phases[k].chunks() && rows_of(k, done[k]).second <= rows) {
            ++done[k];
        }
    }
    return done;
}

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
            // It must hold further on too, as it does not for the first half of a stream.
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

std::optional<Schedule> OpenEnded::matching(int64_t rows, const std::vector<int64_t>& done) const {
    Schedule schedule{typed(rows), early_.phases, true};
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
        for (ArrayId& target : phase.targets.arrays) {
            if (!twins.contains(target) ||
                chunker.shape(twins[target]).size() != phase.shape.size()) {
                return std::nullopt;
            }
            target = twins[target];
            if (!phase.shape.empty()) {
                phase.shape[phase.lead] = chunker.shape(phase.targets.arrays[0])[phase.lead];
            }
            if (chunker.shape(target) != phase.shape) {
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
