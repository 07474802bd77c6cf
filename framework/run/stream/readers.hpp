// Reading streams on threads of their own, so that input keeps arriving while kernels run.
#pragma once

#include "stream/flow.hpp"

#include <thread>

namespace clweave {

/// What a source has given since it was last asked.
struct Arrived {
    struct Piece {
        std::shared_ptr<std::byte> data;
        int64_t rows = 0;
    };

    std::vector<Piece> pieces;
    int64_t bytes = 0;
    int64_t lost_elements = 0;
    bool has_ended = false;
};

class StreamReaders {
  public:
    /// Opens each source of the graph whose length is unknown, and starts to read it. Past
    /// `most_untaken_bytes` of a source, its pipe pushes back.
    StreamReaders(const Graph& graph, int64_t most_untaken_bytes);
    StreamReaders(const StreamReaders&) = delete;
    StreamReaders& operator=(const StreamReaders&) = delete;

    /// Does not wait long for a source that is blocked.
    ~StreamReaders();

    /// Returns once one of these streams has ended or has so many bytes, or after so long.
    void wait(const std::set<ArrayId>& streams, int64_t bytes, double ms);

    /// Throws the source's failure, once the rows before that have been taken.
    Arrived take(ArrayId stream);

    /// Each stream then ends after what has already reached its source.
    void end_soon();

    /// The bytes that have arrived and were not taken, those in the sources included.
    [[nodiscard]] int64_t backlog() const;

  private:
    struct Shared;

    std::shared_ptr<Shared> shared_;
    std::vector<std::thread> threads_;
};

} // namespace clweave
