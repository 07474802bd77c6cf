// Open files.
#pragma once

#include <clweave/sdk/io.hpp>

#include <bit>
#include <cerrno>
#include <memory>

namespace clweave::io {

static_assert(std::endian::native == std::endian::little, "the formats assume this byte order");

/// "'name' is cut off; ...", pointing at the stage's path.
template <class... Parts> Error bad_file(const std::string& name, const Parts&... parts) {
    return invalid("'", name, "' ", parts...).at("path");
}

inline Error became_shorter(const std::string& name) {
    return failure("'", name, "' became shorter while it was being read").at("path");
}

std::string system_message(int code = errno);

/// The run failed as it tried to `verb` the file, for the reason in errno.
Error system_failure(std::string_view verb, const std::string& name);

/// A descriptor whose transfers are complete or throw, naming the file.
class File {
  public:
    File() = default;
    File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
    /// Fails, as it tried to `verb` the file, if the call that gave the descriptor did.
    File(int descriptor, std::string name, std::string_view verb);
    File(File&& other) noexcept { *this = std::move(other); }
    File& operator=(File&& other) noexcept;
    ~File();

    static File for_reading(const std::string& path, const std::string& name);
    /// Opens a file that exists, to write and to read back.
    static File for_writing(const std::string& path, const std::string& name);
    static File duplicate(int descriptor, const std::string& name);
    /// Has no name in $TMPDIR, or else /var/tmp; `name` is for messages.
    static File temporary(const std::string& name);

    [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// By which a library can open the same file.
    [[nodiscard]] std::string path() const { return cat("/proc/self/fd/", descriptor_); }
    [[nodiscard]] int64_t size() const;
    /// Changes whenever the file is replaced, modified or named otherwise.
    [[nodiscard]] std::string identity() const;

    /// As an offset to write at: wherever the last write ended, as a pipe needs.
    static constexpr int64_t onward = -1;

    /// Returns less than `bytes` only at the end of the file.
    int64_t read_some(int64_t offset, void* data, int64_t bytes) const;
    void read(int64_t offset, void* data, int64_t bytes) const;
    /// Up to `bytes` from `offset`.
    [[nodiscard]] std::string peek(int64_t offset, int64_t bytes) const;
    void write(int64_t offset, const void* data, int64_t bytes) const;
    void write(int64_t offset, std::string_view text) const;
    /// Writes onward, for a live sink: it fails with CLW_CLOSED once a pipe's reader has gone.
    void show(std::string_view text) const;
    /// Some file systems report a full disk only here.
    void close();

  private:
    [[nodiscard]] bool try_write(int64_t offset, std::string_view bytes) const;

    int descriptor_ = -1;
    std::string name_;
};

/// An input's size and time when the first of its open readers began. Each chunk of a run may have
/// a reader of its own, and all must read one version of the file.
class FileWatch {
  public:
    explicit FileWatch(std::string path);

    /// To be called after reading. A file that was removed is still whole for those that have it.
    void require_unchanged() const;

  private:
    std::string path_;
    std::shared_ptr<const std::string> version_;
};

/// The unsigned integer that `bytes` spell.
uint64_t decode_unsigned(std::string_view bytes, std::endian order = std::endian::little);
std::string encode_unsigned(uint64_t value, size_t bytes);

} // namespace clweave::io
