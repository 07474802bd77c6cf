#include "run/stream/stream_run.hpp"

namespace clweave {

StreamRun::StreamRun(RunState& run, const StreamPlan& plan, Scope& scope)
    : context_{run, plan, scope} {
    const auto add_buffer = [&](ArrayId stream) {
        context_.buffers.try_emplace(stream, *run.directory, plan.flow.graph.arrays[stream]);
    };
    for (const ArrayId stream : plan.flow.inputs) {
        add_buffer(stream);
        needs_[stream] = {0, Rows::to_the_end};
    }
    for (const Segment& segment : plan.segments) {
        if (segment.kind != Segment::Kind::total) {
            std::ranges::for_each(plan.last_node(segment).outputs, add_buffer);
        }
    }
}

void StreamRun::start() {
    const auto& [run, plan, scope, buffers] = context_;
    const Graph& graph = plan.flow.graph;
    for (const NodeId id : plan.flow.live_sinks) {
        outlets_.push_back({graph.nodes[id].inputs, PendingSink(graph, graph.nodes[id])});
    }
    for (const ArrayId stream : plan.kept) {
        outlets_.push_back(
            {{stream}, {}, RowBuffer(*run.directory, graph.arrays[stream], 8 << 20)});
    }
    if (!plan.before.wanted.empty()) {
        run_graph(run, plan.before, scope, [&](Arrays& early) {
            for (const auto& [id, array] : early) {
                context_.scope.arrays[id] = array;
            }
        });
        run.expect(0);
    }
    for (const Segment& segment : plan.segments) {
        segments_.push_back(SegmentRun::of(context_, segment));
    }
}

bool StreamRun::wants(ArrayId stream) const {
    return may_want(stream) && needs_.at(stream).end > context_.buffers.at(stream).rows();
}

bool StreamRun::is_awaited(const Segment& segment) const {
    return segment.kind == Segment::Kind::total ||
           std::ranges::any_of(context_.plan.last_node(segment).outputs,
                               [&](ArrayId output) { return wants(output); });
}

// A segment asks for its next block only while a later one waits for it. So one stream that is
// ahead of another with which it joins stays in its source.
void StreamRun::find_needs() {
    needs_.clear();
    const auto need = [&](ArrayId stream, Rows rows) {
        Rows& known = needs_.try_emplace(stream, rows).first->second;
        known = hull(known, rows);
    };
    for (const Outlet& outlet : outlets_) {
        for (const ArrayId input : outlet.has_ended ? std::vector<ArrayId>() : outlet.inputs) {
            const int64_t ahead =
                ceil_div(host_piece_bytes, context_.plan.flow.row_bytes(input) + 1);
            need(input, {outlet.taken, outlet.taken + ahead + 1});
        }
    }
    for (auto own = segments_.rbegin(); own != segments_.rend(); ++own) {
        const Segment& segment = (*own)->segment;
        const bool is_read = segment.kind == Segment::Kind::total ||
                             std::ranges::any_of(context_.plan.last_node(segment).outputs,
                                                 [&](ArrayId output) { return may_want(output); });
        if ((*own)->has_ended || !is_read) {
            continue;
        }
        for (const auto& [input, rows] : (*own)->needs()) {
            need(input, {rows.first, is_awaited(segment) ? rows.end : 0});
        }
    }
    for (auto& [stream, buffer] : context_.buffers) {
        buffer.drop_before(may_want(stream) ? needs_[stream].first : INT64_MAX);
    }
}

void StreamRun::drain(Outlet& outlet) {
    // A stream that is kept is copied in large pieces, however short its blocks are.
    constexpr int64_t least_kept_bytes = 1 << 20;
    int64_t least = INT64_MAX;
    int64_t most = 0;
    int64_t row_bytes = 1;
    bool is_complete = true;
    for (const ArrayId input : outlet.inputs) {
        const RowBuffer& buffer = context_.buffers.at(input);
        least = std::min(least, buffer.rows());
        most = std::max(most, buffer.rows());
        row_bytes = std::max(row_bytes, context_.plan.flow.row_bytes(input));
        is_complete = is_complete && buffer.has_ended;
    }
    while (outlet.taken < least &&
           (outlet.sink || is_complete || (least - outlet.taken) * row_bytes >= least_kept_bytes)) {
        const int64_t most_rows =
            ceil_div(outlet.sink ? 2 * host_piece_bytes : host_piece_bytes, row_bytes);
        const Rows rows{outlet.taken, std::min(least, outlet.taken + most_rows)};
        std::vector<std::shared_ptr<std::byte>> views;
        std::vector<const void*> data;
        std::vector<Region> regions;
        for (const ArrayId input : outlet.inputs) {
            data.push_back(views.emplace_back(context_.buffers.at(input).view(rows)).get());
            regions.push_back(context_.buffers.at(input).region(rows));
        }
        if (outlet.sink) {
            context_.run.make_way_for_output();
            outlet.sink->write_each(regions, data);
        } else {
            outlet.kept.value().append(views[0], rows.count());
        }
        outlet.taken = rows.end;
    }
    if (is_complete && most != least && !is_cut_off) {
        throw outlet.sink.value().origin().locate(invalid(
            "its inputs ended after ", least, " and ", most, " rows; they must be equally long"));
    }
    outlet.has_ended = is_complete || (outlet.sink && outlet.sink->is_closed());
}

bool StreamRun::advance(bool flush) {
    if (!std::exchange(has_started_, true)) {
        start();
    }
    bool has_run = false;
    for (bool goes_on = true; goes_on; has_run = has_run || goes_on) {
        goes_on = false;
        for (Outlet& outlet : outlets_) {
            if (!outlet.has_ended) {
                drain(outlet);
            }
        }
        find_needs();
        context_.run.pause();
        for (const auto& own : segments_) {
            if (!own->has_ended && is_awaited(own->segment)) {
                goes_on = own->advance(flush, is_cut_off) || goes_on;
            }
        }
    }
    return has_run;
}

bool StreamRun::has_lost_a_reader() const {
    return std::ranges::any_of(outlets_,
                               [](const Outlet& own) { return own.sink && own.sink->is_closed(); });
}

Graph StreamRun::finish() {
    Arrays& arrays = context_.scope.arrays;
    if (!has_started_) {
        Graph graph = context_.plan.flow.written;
        for (const ArrayId stream : context_.plan.flow.inputs) {
            arrays[stream] = input(stream).whole();
            graph.give(stream, {graph.arrays[stream], nullptr});
        }
        graph.prune();
        return graph;
    }
    for (Outlet& outlet : outlets_) {
        if (outlet.sink) {
            outlet.sink->finish();
            context_.run.sinks.push_back(std::move(*outlet.sink));
        } else {
            arrays[outlet.inputs[0]] = outlet.kept.value().whole();
        }
    }
    return context_.plan.rest();
}

} // namespace clweave
