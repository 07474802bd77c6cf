// Streaming an operation whose plugin declares nothing, as those of the first release do not.
//
// Such an operation may use true coordinates and the whole length anywhere. So it is never given a
// window. Its blocks are chunks of one long stage, which is typed again as the stream outgrows it.
#pragma once

#include "schedule/schedule.hpp"
#include "stream/window.hpp"

namespace clweave {

/// One node, typed for the first so many rows of its streams.
class LongStage {
  public:
    /// It has many small factors, since an operation may refuse a length that one does not divide.
    static constexpr int64_t first_length = int64_t{4096} * 9 * 5 * 7;

    /// The planning's first device must outlive this.
    LongStage(const Flow& flow, NodeId id, int64_t rows, const Planning& planning);

    /// The rows of the inputs that these rows of the results need, by the split rules.
    [[nodiscard]] Rows needs(Rows results) const;

    [[nodiscard]] int64_t result_rows() const;

    /// All that the values depend on beside the inputs, as far as the host can see it.
    [[nodiscard]] std::vector<std::string> value_texts() const;

    const int64_t length;
    const Window window;
    const Graph expanded;

  private:
    Chunker chunker_;
    size_t result_axis_;
    std::map<ArrayId, size_t> input_axes_;
};

struct Undeclared {
    bool by_split_rule = false; ///< otherwise each element follows from the same one of the inputs
    double rows = 1;            ///< of the results, for each row of the inputs
};

/// Compares the node at two lengths. If it cannot stream, this throws CLW_INVALID with the reason.
Undeclared undeclared_streaming(const Flow& flow, NodeId id);

} // namespace clweave
