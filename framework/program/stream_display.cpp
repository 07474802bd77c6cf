#include "program/stream_display.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

// "2, 3, 5.1"
std::string stage_list(const Flow& flow, const Nodes& nodes) {
    std::set<StageNumber> numbers;
    for (const NodeId id : nodes) {
        numbers.insert(flow.graph.nodes[id].origin->full_number());
    }
    std::vector<std::string> texts;
    std::ranges::transform(numbers, std::back_inserter(texts), number_text);
    return join(texts);
}

// "512 rows (10.7 ms)"
std::string rows_text(const Flow& flow, ArrayId stream, double rows) {
    const Axis& axis = flow.graph.arrays[stream].axes[flow.axis(stream)];
    const double seconds = rows * std::abs(axis.step);
    const auto time = seconds < 1 ? fmt::format(" ({:.4g} ms)", 1e3 * seconds)
                                  : fmt::format(" ({:.1f} s)", seconds);
    return fmt::format("{:.0f} row{}{}", rows, rows == 1 ? "" : "s", axis.unit == "s" ? time : "");
}

} // namespace

std::string flow_text(const Flow& flow) {
    Nodes streaming;
    for (NodeId id = 0; id < flow.graph.nodes.size(); ++id) {
        const Node& node = flow.graph.nodes[id];
        if (flow.declared.contains(id) || flow.live_sinks.contains(id) ||
            (!node.is_sink() && flow.inputs.contains(node.outputs[0]))) {
            streaming.push_back(id);
        }
    }
    std::string text = cat("Stages that stream: ", stage_list(flow, streaming), '\n');
    for (const auto& [id, reason] : flow.waiting) {
        text += cat("The job keeps the stream for ", flow.graph.nodes[id].origin->title(),
                    ", since ", reason, '\n');
    }
    return text + (flow.live_sinks.empty() ? "Results appear when the input ends\n" : "");
}

std::string segment_text(const StreamPlan& plan, const Segment& segment) {
    const Flow& flow = plan.flow;
    const ArrayId input = *segment.inputs.begin();
    // For each stream, its rows for one of the input's, and its delay in the input's rows.
    std::map<ArrayId, std::pair<double, double>> streams;
    std::pair<double, double> last;
    for (const NodeId id : segment.nodes) {
        const Streaming& own = flow.declared.at(id);
        last = {0, 0};
        for (const ArrayId read : flow.streams_into(id)) {
            const auto [pace, delay] = streams.try_emplace(read, 1, 0).first->second;
            const int64_t waits = own.step - 1 + own.ahead + std::min<int64_t>(own.history, 0);
            last = {pace * static_cast<double>(own.results) / static_cast<double>(own.step),
                    std::max(last.second,
                             delay + static_cast<double>(std::max<int64_t>(waits, 0)) / pace)};
        }
        streams[flow.graph.nodes[id].outputs[0]] = last;
    }
    const auto stages = stage_list(flow, segment.nodes);
    const auto head =
        cat("Stream through ", stages.find(',') != std::string::npos ? "stages " : "stage ", stages,
            ": blocks of ", plan.is_eager && segment.kind != Segment::Kind::total ? "up to " : "",
            rows_text(flow, input, static_cast<double>(segment.block) / last.first));
    if (segment.kind == Segment::Kind::total) {
        return head + "; the result comes at the end\n";
    }
    if (segment.kind == Segment::Kind::by_split_rule) {
        return head + "; the plugin declares no delay, and streams by its split rule\n";
    }
    return cat(head, "; they add ",
               last.second > 0 ? "a delay of up to " + rows_text(flow, input, last.second)
                               : "no delay",
               '\n');
}

} // namespace clweave
