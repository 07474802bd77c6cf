// Reading a job's inputs while its devices open.
#pragma once

#include "store/source.hpp"

namespace clweave {

/// Starts a thread for each of a graph's larger files, which reads until the run itself first opens
/// that source. A failure is left for the run to meet.
class EarlyReads {
  public:
    /// The files that it reads take at most `most_bytes` in all.
    EarlyReads(const Graph& graph, int64_t most_bytes);

    /// The reader that has started on this source of the expanded graph, once; or null.
    std::shared_ptr<SourceReader> take(const Graph& graph, const Node& source);

  private:
    std::vector<std::shared_ptr<SourceReader>> readers_;
};

} // namespace clweave
