// Driving sources and sinks, region by region.
#pragma once

#include "fuse/forms.hpp"
#include "store/piece_store.hpp"

#include <mutex>

namespace clweave {

class OpenSource {
  public:
    OpenSource(const Graph& graph, const Node& node);

    /// Returns how many of the region's rows there were.
    int64_t read(const Region& region, std::byte* data);

    int32_t access = CLW_ACCESS_ANY;

  private:
    std::shared_ptr<StageCall> call_;
    clw_source source_;
    std::shared_ptr<void> state_;
};

/// The sources of one run. Each thread that reads one at a time gets a state of its own.
class Sources {
  public:
    /// The graph must outlive this.
    explicit Sources(const Graph& graph) : graph_(graph) {}

    /// Dropping it gives the state back, if it takes regions in any order.
    std::shared_ptr<OpenSource> open(ArrayId array);

    /// Copies a source to the host's own storage, unless it takes regions in any order.
    std::shared_ptr<PieceStore> spool(ArrayId array);

  private:
    const Graph& graph_;
    std::mutex mutex_;
    std::multimap<ArrayId, std::unique_ptr<OpenSource>> idle_;
};

/// Where a chunk's loads come from: a store if there is one, and otherwise the array's source.
struct Inputs {
    std::shared_ptr<Sources> sources;
    Stores stores;

    /// Chunks read in any order, so this gives a store to each source that cannot.
    void spool(const Graph& graph);
};

/// Dropping a sink without a commit aborts it.
class PendingSink {
  public:
    PendingSink(const Graph& graph, const Node& node);

    /// Whether it takes its inputs' chunks as they come.
    [[nodiscard]] bool takes_any_region() const { return access_ == CLW_ACCESS_ANY; }

    /// The same region of each input. Threads take turns.
    void write(const Region& region, const std::vector<const void*>& data);

    /// Writes all of each input, in order. `pause` is called between pieces.
    void replay(const Stores& stores, const std::function<void()>& pause);

    void finish();
    void commit();

    [[nodiscard]] const Origin& origin() const { return *origin_; }
    [[nodiscard]] const std::vector<ArrayId>& inputs() const { return inputs_; }

  private:
    void write_each(const std::vector<Region>& regions, const std::vector<const void*>& data);

    std::shared_ptr<StageCall> call_;
    clw_sink sink_;
    int32_t access_ = CLW_ACCESS_ANY;
    std::shared_ptr<void> state_;
    std::shared_ptr<const Origin> origin_;
    std::vector<ArrayId> inputs_;
    std::vector<ArrayType> types_;
    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

} // namespace clweave
