// A source of unknown length, such as a pipe.
#pragma once

#include "run/run.hpp"

namespace clweave {

class Stream {
  public:
    Stream(const Graph& graph, const Node& node);

    /// Reads until so many bytes have come in all, or to the end. `pause` is called between blocks.
    void read(int64_t bytes, const std::function<void()>& pause);

    [[nodiscard]] bool has_ended() const { return ended_; }
    [[nodiscard]] int64_t rows() const { return rows_; }
    [[nodiscard]] int64_t bytes() const { return rows_ * row_bytes_; }

    /// With the length so far.
    [[nodiscard]] ArrayType type() const;

    const ArrayId array;
    const std::shared_ptr<PieceStore> store;

  private:
    OpenSource source_;
    ArrayType type_;
    int64_t row_bytes_;
    int64_t rows_ = 0;
    bool ended_ = false;
};

/// What is left of a graph's first part once a stream has been through it.
struct AfterStream {
    Graph graph; ///< expanded
    Stores stores;
};

/// Runs the phases that read the stream while it arrives, and drops the rows behind them. In
/// `graph` the stream is a given array of unknown length, and `given` has the other given arrays.
/// Nullopt, with every row kept, if those phases need its length or all of it.
std::optional<AfterStream> run_stream(Stream& stream, const Graph& graph, const Stores& given,
                                      const Planning& planning, const Crew& crew,
                                      const RunOptions& options, Run& run);

} // namespace clweave
