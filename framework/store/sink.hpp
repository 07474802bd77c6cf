// Driving a sink, region by region.
#pragma once

#include "store/directory.hpp"
#include "store/shared_draft.hpp"

namespace clweave {

/// Dropping a sink without a commit aborts it.
class PendingSink {
  public:
    PendingSink(const Graph& graph, const Node& node);

    /// Whether it takes its inputs' chunks as they come.
    [[nodiscard]] bool takes_any_region() const { return access_ == CLW_ACCESS_ANY; }

    /// The same region of each input. Threads take turns.
    void write(const Region& region, const std::vector<const void*>& data);

    /// For a sink that offers_placement. From then on, regions go straight into the draft, and one
    /// with no data is taken to be there already.
    const std::shared_ptr<SharedDraft>& share(bool for_all_hosts);

    /// Null unless it was shared.
    [[nodiscard]] const std::shared_ptr<SharedDraft>& draft() const { return draft_; }
    [[nodiscard]] bool was_written() const { return was_written_; }

    /// A region for each input.
    void write_each(const std::vector<Region>& regions, const std::vector<const void*>& data);

    /// From now on it is no failure if the reader goes away, as it never is for a live sink.
    void allow_closing() { may_close_ = true; }

    /// Whether its reader has gone.
    [[nodiscard]] bool is_closed() const { return is_closed_; }

    /// Writes all of each input, in order, unless `write` has had them. `pause` is called between
    /// pieces.
    void replay(const Arrays& arrays, const std::function<void()>& pause);

    void finish();
    void commit();

    /// The file that its commit replaces, if the plugin says so.
    [[nodiscard]] const std::optional<std::string>& file() const { return file_; }
    [[nodiscard]] const Origin& origin() const { return *origin_; }
    [[nodiscard]] const std::vector<ArrayId>& inputs() const { return inputs_; }

  private:
    /// Calls the plugin, unless the reader has gone.
    void call(const std::function<clw_status()>& callback);

    std::shared_ptr<StageCall> call_;
    clw_sink sink_;
    const clw_placement* placement_;
    std::shared_ptr<SharedDraft> draft_;
    int32_t access_ = CLW_ACCESS_ANY;
    std::shared_ptr<void> state_;
    std::shared_ptr<const Origin> origin_;
    std::vector<ArrayId> inputs_;
    std::optional<std::string> file_;
    std::vector<ArrayType> types_;
    bool may_close_;
    bool was_written_ = false;
    bool is_closed_ = false;
    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

} // namespace clweave
