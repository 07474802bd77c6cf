// An output file that several ranks fill at once.
#pragma once

#include "core/data_file.hpp"

#include <clweave/sdk/io.hpp>

#include <set>
#include <shared_mutex>

namespace clweave {

/// Where a sink's input lies in its draft; see clw_placement.
struct DraftPlace {
    std::string path;
    std::string name; ///< for messages
    int64_t offset = 0;
    ArrayType type;
    std::string stamp; ///< tells the draft from another host's file of the same path
};

/// Gives the draft its full size, and the place its stamp.
DraftPlace sized_draft(DraftPlace place);

/// Whether the path names the same file here.
bool is_visible(const DraftPlace& place);

/// One process's way into the draft. Thread-safe.
class SharedDraft {
  public:
    explicit SharedDraft(DraftPlace where);

    /// After `close` it does nothing: a chunk that was overtaken may end after the commit.
    void write(const Region& region, const std::byte* data) const;
    void close();

    const DraftPlace place;
    std::set<int> ranks; ///< the others that have it open; set before any chunk runs

  private:
    mutable std::shared_mutex mutex_;
    std::unique_ptr<DataFile> file_;
};

} // namespace clweave
