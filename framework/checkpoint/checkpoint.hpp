// The finished chunks of a job, in a folder from which the same command resumes.
#pragma once

#include "checkpoint/folder_lock.hpp"
#include "checkpoint/journal.hpp"

#include <functional>
#include <mutex>
#include <set>

namespace clweave {

class Checkpoint {
  public:
    /// Reads what the folder has, and refuses another job's. Its `settings` then replace those of
    /// `header`, so that the job is cut as it was before.
    Checkpoint(std::string folder, JournalHeader header);
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint();

    /// A setting that the checkpoint lacks is refused, unless it has a fallback.
    [[nodiscard]] int64_t setting(const std::string& name,
                                  std::optional<int64_t> fallback = {}) const;

    /// Refuses a device whose choice for a key is not the one that earlier chunks had.
    void check_tunings(
        const std::string& device,
        const std::function<std::optional<std::string>(const std::string&)>& choice) const;

    /// The pieces of the chunks that earlier runs finished, by key.
    [[nodiscard]] const std::map<std::string, std::vector<SavedPiece>>& chunks() const {
        return found_;
    }

    /// Thread-safe.
    std::vector<SavedPiece> save(JournalRecord record, const std::vector<const std::byte*>& data);

    /// What `save_loop` last wrote for this loop in an earlier run, if anything.
    [[nodiscard]] std::vector<JournalRecord> loop_records(const std::string& identity) const;

    /// Replaces the loop's file in one step, by one with the records that `write` appends.
    void save_loop(const std::string& identity, const std::function<void(JournalWriter&)>& write);

    /// After the outputs are in place.
    void remove();

  private:
    [[nodiscard]] std::vector<JournalRecord> adopt(const std::string& path);
    [[nodiscard]] std::string loop_path(const std::string& identity) const;
    [[nodiscard]] Error refusal(const std::string& why) const;

    std::string folder_;
    JournalHeader header_;
    std::optional<FolderLock> lock_;
    std::vector<std::string> paths_;
    std::set<std::string> loop_paths_;
    int64_t last_number_ = 0;
    std::map<std::string, std::vector<SavedPiece>> found_;
    std::map<std::string, std::vector<JournalRecord>> loops_; ///< by path
    std::map<std::string, Choices> tunings_; ///< of the chunks that were found, by device
    std::mutex mutex_;
    std::optional<JournalWriter> writer_;
    int64_t saved_ = 0;
    int64_t next_file_at_ = 0;
    double synced_at_ = 0;
};

} // namespace clweave
