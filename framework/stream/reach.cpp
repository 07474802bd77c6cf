#include "stream/reach.hpp"

#include <numeric>

namespace clweave {
namespace {

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

} // namespace

Reach reach_of(const Flow& flow, const Nodes& nodes, Rows results, const Lengths* ends) {
    Reach reach;
    reach.inputs[flow.graph.nodes[nodes.back()].outputs[0]] = results;
    for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
        const Streaming& own = flow.declared.at(*id);
        const Rows wanted = reach.inputs.extract(flow.graph.nodes[*id].outputs[0]).mapped();
        const int64_t first_step = wanted.first / own.results;
        const int64_t needed = first_step * own.step - own.history;
        reach.first_needed = id == nodes.rbegin() ? needed : reach.first_needed;
        int64_t steps = std::min(first_step, floor_div(needed, own.step));
        reach.meets_the_start = reach.meets_the_start || steps < 0;
        Rows read{0, Rows::to_the_end};
        if (ends == nullptr) {
            read.end =
                std::max<int64_t>(ceil_div(wanted.end, own.results) * own.step + own.ahead, 0);
        }
        const bool may_repeat_rows = own.kind == Streaming::Kind::rows && own.state.empty();
        for (const ArrayId input :
             ends != nullptr && may_repeat_rows ? flow.streams_into(*id) : Nodes()) {
            // An operation may refuse an input that is too short for one result.
            const int64_t spare = ends->at(input) - std::max<int64_t>(own.ahead, 0);
            steps = std::min(steps, floor_div(spare, own.step) - 1);
        }
        read.first = std::max<int64_t>(steps, 0) * own.step;
        reach.reads[*id] = read;
        for (const ArrayId input : flow.streams_into(*id)) {
            const Rows own_rows{read.first, ends != nullptr ? ends->at(input) : read.end};
            const auto known = reach.inputs.try_emplace(input, own_rows).first;
            known->second = hull(known->second, own_rows);
        }
    }
    return reach;
}

int64_t ready_rows(const Flow& flow, const Nodes& nodes, Lengths lengths) {
    int64_t rows = 0;
    for (const NodeId id : nodes) {
        const Streaming& own = flow.declared.at(id);
        int64_t least = INT64_MAX;
        for (const ArrayId input : flow.streams_into(id)) {
            least = std::min(least, lengths.at(input));
        }
        rows = std::max<int64_t>(floor_div(least - own.ahead, own.step), 0) * own.results;
        rows = own.limit != unknown ? std::min(rows, own.limit) : rows;
        lengths[flow.graph.nodes[id].outputs[0]] = rows;
    }
    return rows;
}

int64_t grain_after(const Streaming& node, int64_t grain) {
    return std::lcm(grain, node.step) / node.step * node.results;
}

} // namespace clweave
