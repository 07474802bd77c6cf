// The finished chunks of a job, in a folder from which the same command resumes.
#pragma once

#include "checkpoint/journal.hpp"

namespace clweave {

class Checkpoint {
  public:
    /// Reads what the folder has, and refuses another job's. Its `settings` then replace those of
    /// `header`, so that the job is cut as it was before.
    Checkpoint(std::string folder, JournalHeader header);
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint();

    [[nodiscard]] int64_t setting(const std::string& name) const;

    /// Refuses a device whose choice for a key is not the one that earlier chunks had.
    void check_tunings(
        const std::string& device,
        const std::function<std::optional<std::string>(const std::string&)>& choice) const;

    /// Null if that chunk is still to do.
    [[nodiscard]] const std::vector<SavedPiece>* find(const std::string& key) const;

    /// Thread-safe.
    std::vector<SavedPiece> save(JournalRecord record, const std::vector<const std::byte*>& data);

    /// After the outputs are in place.
    void remove();

  private:
    void adopt(const std::string& path);
    [[nodiscard]] Error refusal(const std::string& why) const;

    std::string folder_;
    JournalHeader header_;
    std::unique_ptr<DataFile> lock_;
    std::vector<std::string> paths_;
    int64_t last_number_ = 0;
    std::map<std::string, std::vector<SavedPiece>> found_;
    std::map<std::string, Choices> tunings_; ///< of the chunks that were found, by device
    std::mutex mutex_;
    std::optional<JournalWriter> writer_;
    int64_t saved_ = 0;
    int64_t next_file_at_ = 0;
    double synced_at_ = 0;
};

} // namespace clweave
