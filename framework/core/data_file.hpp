// A file that threads read and write at offsets.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace clweave {

/// Every failure is an Error that names the file.
class DataFile {
  public:
    /// `flags` are those of open(2). Messages use the `name`, or else the path.
    DataFile(const std::string& path, int flags, const std::string& name = "");
    DataFile(const DataFile&) = delete;
    DataFile& operator=(const DataFile&) = delete;
    ~DataFile();

    /// A file with no name, in TMPDIR, else /var/tmp: /tmp is often in memory.
    static std::shared_ptr<DataFile> temporary();

    void read(int64_t offset, int64_t bytes, void* data) const;
    void write(int64_t offset, int64_t bytes, const void* data) const;

    /// Gives a stretch back to the file system, where that can take it.
    void discard(int64_t offset, int64_t bytes) const;

    void sync() const;

    /// A network's file system may report a failed write only here. Nothing else may follow.
    void close();

    /// Syncs every file of the file system that holds this one.
    void sync_file_system() const;

    [[nodiscard]] int64_t size() const;

    /// Whether the path that it was opened by still names it.
    [[nodiscard]] bool has_its_name() const;

    /// Whether no other process had it locked. The lock ends with this object.
    [[nodiscard]] bool lock() const;

  private:
    DataFile(int descriptor, std::string name);

    int descriptor_;
    std::string name_;
};

} // namespace clweave
