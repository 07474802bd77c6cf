// Planning the chunks of a stream before its length is known.
//
// The graph is typed and cut with a huge stand-in for the length. A chunk may run while the stream
// arrives if it would compute the same values in a stream that ended a little after its input.
// Once the stream has ended, the same phases are typed with the real length for the last chunks.
#pragma once

#include "schedule/schedule.hpp"

namespace clweave {

class OpenEnded {
  public:
    /// `stream` is a given array whose first length is unknown. Null if the stages that read it
    /// need its length, all of it at once, or a second pass. The planning's devices must outlive
    /// this.
    static std::unique_ptr<OpenEnded> plan(const Graph& graph, ArrayId stream,
                                           const Planning& planning);

    /// Only the phases that read the stream.
    [[nodiscard]] const Schedule& early() const { return early_; }

    /// The rows of the stream that a chunk reads, from the first to before the second.
    [[nodiscard]] std::pair<int64_t, int64_t> rows_of(size_t phase, int64_t chunk) const;

    /// How many rows past those must have arrived.
    [[nodiscard]] int64_t margin() const { return margin_; }

    /// The same phases once the stream has ended. `done` has how many chunks of each have run.
    [[nodiscard]] Schedule late(int64_t rows, const std::vector<int64_t>& done) const;

  private:
    OpenEnded(Graph graph, ArrayId stream, Planning planning);

    [[nodiscard]] Graph typed(int64_t rows) const;
    [[nodiscard]] std::optional<Schedule> matching(int64_t rows,
                                                   const std::vector<int64_t>& done) const;
    [[nodiscard]] std::vector<int64_t> chunks_within(int64_t rows, std::vector<int64_t> done) const;
    [[nodiscard]] bool only_advances(size_t phase) const;
    bool plan_with(int64_t unit, int64_t stand_in);
    bool find_margin(int64_t unit);

    Graph graph_;
    ArrayId stream_;
    Planning planning_;
    Graph expanded_; ///< with the stand-in
    std::unique_ptr<Chunker> chunker_;
    Schedule early_;
    int64_t margin_ = 0;
};

} // namespace clweave
