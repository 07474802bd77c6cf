// The Stream step: from the sources to a StreamRun, as their rows arrive and until they end.
#include "core/messages.hpp"
#include "core/system.hpp"
#include "run/stream/readers.hpp"
#include "run/stream/stream_run.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

// Unless rows are computed as they come, streams that end within this are arrays like any other.
constexpr int64_t short_stream_bytes = 16 << 20;
// Until the latency is up, fewer bytes than this are not worth waking for.
constexpr int64_t least_bytes = 1 << 20;
constexpr double longest_wait_ms = 50;
constexpr double silent_for_ms = 10'000;

class Follower {
  public:
    Follower(RunState& run, const StreamPlan& plan, Scope& scope)
        : run_(run), plan_(plan), stages_(run, plan, scope),
          // A checkpoint is of known inputs.
          held_bytes_(!run.options.checkpoint.empty() ? INT64_MAX
                      : plan.is_eager                 ? 0
                                                      : short_stream_bytes),
          // The readers should not wait while a block runs, and small devices have small blocks.
          backlog_bytes_(
              std::clamp<int64_t>(scope.planning.models[0].memory_bytes / 4, 4 << 20, 32 << 20)) {
        run.ends_input_on_interrupt = plan.flow.is_live;
        run.status = "waiting for samples";
        if (held_bytes_ == 0) {
            stages_.advance(false);
        }
    }

    Graph follow() {
        StreamReaders readers(plan_.flow.graph, backlog_bytes_);
        while (!stages_.has_finished()) {
            const std::set<ArrayId> open = open_inputs();
            if (open.empty() && bytes_ < held_bytes_) {
                break;
            }
            // Rows wait for the latency only if others were computed less than that before them.
            const double due = flushed_ + run_.options.latency_ms - now_ms();
            const bool is_waiting = !plan_.is_eager || due > 0;
            if (!open.empty() && (is_waiting || !has_new_rows_)) {
                readers.wait(open, is_waiting ? least_bytes : 1,
                             std::min(due > 0 ? due : longest_wait_ms, longest_wait_ms));
            }
            // This follows the wait, since Ctrl-C also stops a pipe's writer, and so ends the pipe.
            if (open.empty() || stages_.has_lost_a_reader() ||
                (plan_.flow.is_live && run_.is_interrupted())) {
                stages_.is_cut_off = true;
                readers.end_soon();
            }
            for (const ArrayId stream : open.empty() ? plan_.flow.inputs : open) {
                take(stream, open.empty() ? Arrived{.has_ended = true} : arrivals(readers, stream));
            }
            advance();
            report(readers);
        }
        run_.status.clear();
        return stages_.finish();
    }

  private:
    // A job that is not live reads each of several pipes as it comes, since one program may fill
    // them in turn. If a live job waits for none of its inputs, one has ended before another.
    std::set<ArrayId> open_inputs() {
        std::set<ArrayId> open;
        for (const ArrayId stream : plan_.flow.inputs) {
            if (!stages_.input(stream).has_ended &&
                (plan_.flow.is_live ? stages_.wants(stream) : stages_.may_want(stream))) {
                open.insert(stream);
            }
        }
        return open;
    }

    // A writer that was stopped along with the job may have left a part of a row.
    Arrived arrivals(StreamReaders& readers, ArrayId stream) const {
        try {
            return readers.take(stream);
        } catch (const Error& error) {
            if (!stages_.is_cut_off) {
                throw;
            }
            warn(cat("the input was ended early, and its last bytes are dropped: ", error.what()),
                 error.place);
            return {.has_ended = true};
        }
    }

    void take(ArrayId stream, Arrived arrived) {
        RowBuffer& buffer = stages_.input(stream);
        for (Arrived::Piece& piece : arrived.pieces) {
            buffer.append(std::move(piece.data), piece.rows);
        }
        buffer.has_ended = arrived.has_ended;
        bytes_ += arrived.bytes;
        elements_ += arrived.bytes / size_of(plan_.flow.graph.arrays[stream].dtype);
        has_new_rows_ = has_new_rows_ || arrived.bytes > 0;
        if (arrived.lost_elements > 0) {
            run_.count_lost(arrived.lost_elements);
            const Node& source = plan_.flow.graph.producer_of(stream);
            warn(cat(source.origin->title(), ": samples were lost, and zeros stand in their "
                                             "place; --report counts them as samples_lost"),
                 source.origin->place);
        }
    }

    void advance() {
        const double now = now_ms();
        const bool flush = now >= flushed_ + run_.options.latency_ms;
        if (bytes_ >= held_bytes_ && stages_.advance(flush) && flush) {
            flushed_ = now;
        }
        has_new_rows_ = has_new_rows_ && !flush;
    }

    void report(const StreamReaders& readers) {
        constexpr double period_ms = 500;
        const double now = now_ms();
        if (now >= shown_ + period_ms) {
            const int64_t lost = run_.measurements().samples_lost;
            run_.status = fmt::format("{:.4g} samples/s, {} waiting{}",
                                      1e3 * static_cast<double>(elements_) / (now - shown_),
                                      byte_text(readers.backlog()),
                                      lost > 0 ? cat(", ", lost, " samples lost") : "");
            shown_ = now;
            elements_ = 0;
        }
        if (plan_.flow.live_sinks.empty() && now > began_ + silent_for_ms) {
            warn(cat("no result appears until the input ends",
                     plan_.flow.is_live ? ", or Ctrl-C ends it" : "",
                     "; for results now, give a write or a print `live: true`"));
            began_ = INFINITY;
        }
        run_.pause();
    }

    RunState& run_;
    const StreamPlan& plan_;
    StreamRun stages_;
    int64_t held_bytes_; ///< that must arrive before anything runs
    int64_t backlog_bytes_;
    int64_t bytes_ = 0;
    int64_t elements_ = 0;      ///< since `shown_`
    bool has_new_rows_ = false; ///< since the last flush
    double flushed_ = -std::numeric_limits<double>::infinity();
    double began_ = now_ms();
    double shown_ = now_ms();
};

} // namespace

void run_streams(RunState& run, const StreamPlan& plan, Scope& scope) {
    if (plan.flow.is_live && !run.options.checkpoint.empty()) {
        throw invalid("a live job cannot resume, since its input cannot be read again; "
                      "remove --checkpoint");
    }
    Graph rest = Follower(run, plan, scope).follow();
    run_rest(run, std::move(rest), scope);
}

void hold_streams(Graph& graph) {
    graph.prune();
    if (has_streams(graph) && has_live_stages(graph)) {
        throw invalid("a live job cannot run twice, since its input need not end; record some of "
                      "the input, and verify the job on that file");
    }
    Directory directory;
    StreamReaders readers(graph, short_stream_bytes);
    std::map<ArrayId, RowBuffer> buffers;
    std::set<ArrayId> open;
    for (const Node& node : graph.nodes) {
        if (is_stream(graph, node)) {
            buffers.try_emplace(node.outputs[0], directory, graph.arrays[node.outputs[0]]);
            open.insert(node.outputs[0]);
        }
    }
    while (!open.empty()) {
        readers.wait(open, least_bytes, longest_wait_ms);
        std::erase_if(open, [&](ArrayId stream) {
            Arrived arrived = readers.take(stream);
            for (Arrived::Piece& piece : arrived.pieces) {
                buffers.at(stream).append(std::move(piece.data), piece.rows);
            }
            return arrived.has_ended;
        });
    }
    for (auto& [stream, buffer] : buffers) {
        graph.give(stream, {buffer.whole()->type(), buffer.view({0, buffer.rows()})});
    }
    graph.prune();
    graph.infer_all();
}

} // namespace clweave
