#include "run/stream/segment_run.hpp"

#include "core/messages.hpp"

namespace clweave {
namespace {

HostArray zeros_of(const ArrayType& type) {
    HostArray array = HostArray::allocate(type);
    std::memset(array.data.get(), 0, static_cast<size_t>(type.bytes()));
    return array;
}

} // namespace

Lengths SegmentRun::input_lengths() const {
    Lengths lengths;
    for (const ArrayId input : segment.inputs) {
        lengths[input] = context_.buffers.at(input).rows();
    }
    return lengths;
}

int64_t SegmentRun::ready() const { return ready_rows(flow_, segment.nodes, input_lengths()); }

std::map<ArrayId, Rows> SegmentRun::needs() const {
    const int64_t limit = declared().limit != unknown ? declared().limit : INT64_MAX;
    const Rows next{done_ / segment.grain * segment.grain, std::min(done_ + segment.block, limit)};
    Reach reach = reach_of(flow_, segment.nodes, next);
    for (auto& [input, rows] : reach.inputs) {
        rows.first =
            segment.nodes.size() == 1 ? std::max(rows.first, reach.first_needed) : rows.first;
    }
    return reach.inputs;
}

// A row comes from an ordinary block if the rows after it leave no doubt, and otherwise from the
// last. So which of the two computes it depends on the stream's length alone, and not on timing.
bool SegmentRun::advance(bool flush, bool was_cut_off) {
    const bool is_complete = std::ranges::all_of(
        segment.inputs, [&](ArrayId input) { return context_.buffers.at(input).has_ended; });
    const int64_t end = ready();
    const bool takes_few =
        end == declared().limit || (context_.plan.is_eager && (flush || is_complete));
    const bool may_run = end > done_ && (takes_few || end - done_ >= segment.block);
    const int64_t count = may_run ? run_block({done_, std::min(end, done_ + segment.block)}) : 0;
    done_ += count;
    if (done_ != declared().limit) {
        if (count > 0 || !is_complete) {
            return count > 0;
        }
        close(was_cut_off);
    }
    has_ended = true;
    for (const ArrayId output : last_node().outputs) {
        if (flow_.streams.contains(output)) {
            context_.buffers.at(output).has_ended = true;
        }
    }
    return true;
}

void SegmentRun::close(bool was_cut_off) {
    Lengths ends = input_lengths();
    try {
        add_true_lengths(flow_, segment.nodes, ends);
    } catch (const Error& error) {
        const Rows whole_steps{done_, ready()};
        if (!was_cut_off || (segment.kind == Segment::Kind::total && whole_steps.end == 0)) {
            throw;
        }
        if (whole_steps.count() > 0) {
            const Reach reach = reach_of(flow_, segment.nodes, whole_steps);
            const Window window =
                make_window(flow_, reach, whole_steps, context_.scope.planning.models.data());
            run_window(window, lowered(window), reach);
        }
        warn(cat("the input was ended early, and its last rows are dropped: ", error.what()),
             error.place);
        return;
    }
    run_last_block(ends);
}

void SegmentRun::run_last_block(const Lengths& ends) {
    const Streaming& own = declared();
    const bool is_over = own.kind == Streaming::Kind::rows
                             ? ends.at(last_node().outputs[0]) <= done_
                             : ends.at(flow_.streams_into(segment.nodes.back())[0]) <=
                                   done_ / own.results * own.step;
    if (is_over && (done_ > 0 || own.kind != Streaming::Kind::total)) {
        return;
    }
    const Rows rows{done_, own.kind == Streaming::Kind::rows ? ends.at(last_node().outputs[0])
                                                             : Rows::to_the_end};
    const Reach reach = reach_of(flow_, segment.nodes, rows, &ends);
    const Window window = make_window(flow_, reach, rows, context_.scope.planning.models.data());
    run_window(window, lowered(window), reach);
}

Program SegmentRun::lowered(const Window& window) const {
    Planning planning = context_.scope.planning;
    planning.plan.wide_indices = planning.plan.wide_indices || !window.positions.empty();
    // A job that is cut loads only the rows that its results need.
    if (segment.kind == Segment::Kind::stateless || segment.kind == Segment::Kind::by_split_rule) {
        planning.cut.forced = std::max<int64_t>(planning.cut.forced, 1);
    }
    return lower(window.graph, planning);
}

Arrays SegmentRun::inputs_of(const Window& window, const Reach& reach) const {
    Directory& directory = *context_.run.directory;
    Arrays arrays = context_.scope.arrays;
    for (const auto& [input, rows] : reach.inputs) {
        arrays[input] = context_.buffers.at(input).window(rows);
    }
    for (const auto& [node, array] : window.positions) {
        arrays[array] = directory.add(HostArray::of(reach.reads.at(node).first));
    }
    for (size_t k = 0; k < window.state_before.size(); ++k) {
        arrays[window.state_before[k]] =
            state_.empty() ? directory.add(zeros_of(declared().state[k])) : state_[k];
    }
    return arrays;
}

void SegmentRun::run_window(const Window& window, const Program& program, const Reach& reach) {
    Scope scope{context_.scope.planning, inputs_of(window, reach)};
    interpret(context_.run, program, scope);
    state_.clear();
    for (const ArrayId array : window.state_after) {
        state_.push_back(scope.arrays.at(array));
    }
    for (size_t port = 0; port < window.results.size(); ++port) {
        const ArrayId output = last_node().outputs[port];
        const auto& result = scope.arrays.at(window.results[port]);
        if (segment.kind == Segment::Kind::total) {
            context_.scope.arrays[output] = result;
            continue;
        }
        if (!result->type().known()) {
            result->close_gaps();
        }
        RowBuffer& buffer = context_.buffers.at(output);
        buffer.append(*result, {0, result->type().shape[buffer.axis()]});
    }
}

} // namespace clweave
