// A checkpoint's file: a header, then records that are only ever appended. docs/chunks.md gives
// the format.
#pragma once

#include "core/data_file.hpp"

#include <clweave/sdk/io.hpp>

#include <map>
#include <optional>

namespace clweave {

inline constexpr int journal_version = 1;

/// The choice for each tuning key.
using Choices = std::map<std::string, std::string>;

struct JournalHeader {
    std::map<std::string, std::string> identity;
    std::map<std::string, int64_t> settings;
    std::map<std::string, std::string> plugins; ///< the first release recorded none
    std::map<std::string, std::string> services;
};

struct SavedPiece {
    size_t target = 0; ///< among its phase's
    Region region;
    int64_t bytes = 0;
    std::shared_ptr<DataFile> file;
    int64_t offset = 0;
};

struct JournalRecord {
    std::string key;
    std::string device; ///< its identity
    Choices tunings;
    std::vector<SavedPiece> pieces;
};

struct JournalContents {
    int version = 0;                     ///< 0 if the file is too damaged to say
    std::optional<JournalHeader> header; ///< absent if damaged, or of another version
    std::vector<JournalRecord> records;  ///< up to the first that is damaged
    bool is_damaged = false;             ///< by more than a last record that was cut off
};

/// Checks every checksum, and holds no more than a line and a block in memory beside the records.
JournalContents read_journal(const std::shared_ptr<DataFile>& file);

class JournalWriter {
  public:
    JournalWriter(const std::string& path, const JournalHeader& header);

    /// Writes the record with each piece's data, and sets where the pieces lie.
    void append(JournalRecord& record, const std::vector<const std::byte*>& data);

    void sync() const { file_->sync(); }

  private:
    void write_line(const std::string& start, const std::string& json);

    std::shared_ptr<DataFile> file_;
    int64_t end_ = 0;
};

} // namespace clweave
