// Driving a source, region by region.
#pragma once

#include "graph/graph.hpp"

#include <clweave/sdk/io.hpp>

#include <mutex>
#include <thread>

namespace clweave {

/// Opens a source or a sink. Its stage stays valid until it is closed.
template <class Extension>
std::shared_ptr<void> open_stage(const std::shared_ptr<StageCall>& call, const Extension& extension,
                                 int32_t& access) {
    void* state = nullptr;
    call->check(extension.open(call->stage(), &state, &access));
    return {state, [call, close = extension.close](void* opened) { close(opened); }};
}

/// The first elements of a source, in row-major order, which were read before they were asked for.
struct SourceHead {
    HostArray array; ///< with room for all
    int64_t count = 0;
};

class OpenSource {
  public:
    OpenSource(const Graph& graph, const Node& node);

    /// Returns how many of the region's rows there were.
    int64_t read(const Region& region, std::byte* data);

    /// For a stream. A source that cannot say what has arrived waits for the whole region.
    Arrival read_arrived(const Region& region, std::byte* data, int32_t wait_ms);

    int32_t access = CLW_ACCESS_ANY;
    /// May be null. A source that is read in order stands at its end.
    std::shared_ptr<const SourceHead> head;

  private:
    int64_t read_region(const Region& region, std::byte* data);

    std::shared_ptr<StageCall> call_;
    clw_source source_;
    std::shared_ptr<void> state_;
};

/// One source for many threads. Each thread that reads at one time gets a state of its own.
class SourceReader {
  public:
    SourceReader(const Graph& graph, const Node& node);

    /// Dropping the result gives the state back, if it takes regions in any order.
    std::shared_ptr<OpenSource> open();

    /// Reads the source from its start, on a thread of its own, until the first call of `open`.
    void start_reading();

    /// Whether it was made for this source, perhaps in another expansion of the same graph.
    [[nodiscard]] bool reads(const Graph& graph, const Node& source) const;

  private:
    void read_head(const std::stop_token& stop);

    Graph alone_; ///< the source's node and no other
    std::mutex mutex_;
    std::vector<std::unique_ptr<OpenSource>> idle_;
    std::shared_ptr<const SourceHead> head_; ///< if any state may use it
    std::jthread reading_;                   ///< has the members above to itself until it is joined
};

} // namespace clweave
