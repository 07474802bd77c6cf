// What a writer puts after its header, in a draft or live.
#pragma once

#include "file.hpp"

#include <clweave/sdk/format.hpp>

#include <functional>

namespace clweave::io {

class Body {
  public:
    /// The header for a body of that many bytes, which in a live pipe may be `unknown`. A live
    /// header's own size must not depend on them.
    using Header = std::function<std::string(int64_t bytes)>;

    /// Writes the header. `bytes` is `unknown` for a stream; without a header, it may be too few.
    Body(const FormatFile& file, int64_t bytes, Header header = {}, int64_t alignment = 1);
    /// One in a temporary file, with no header, from which `file` is made at the end.
    static Body temporary(FormatFile file, int64_t bytes);

    [[nodiscard]] const File& file() const { return file_; }
    [[nodiscard]] int64_t start() const { return start_; }
    [[nodiscard]] bool is_live() const { return is_live_; }
    /// A live body is written in order, and anything else in any.
    [[nodiscard]] Access access() const { return is_live_ ? Access::ordered : Access::any; }

    /// A live file gets the data first and then a header that counts it, so that it is always
    /// valid.
    void write(int64_t offset, const void* data, int64_t bytes);
    /// Pads a file to a multiple of the alignment, and closes it.
    void close();

  private:
    File file_;
    Header header_;
    bool is_live_ = false;
    bool is_stream_ = false;
    int64_t alignment_ = 1;
    int64_t start_ = 0;
    int64_t end_ = 0; ///< of what was written, from `start_`
};

/// Writes a header, and then the one input's elements.
class PackedWriter : public Sink {
  public:
    static void check(const FormatFile& file);

    explicit PackedWriter(const FormatFile& file, Body::Header header = {});

    [[nodiscard]] Access access() const override { return body_.access(); }
    void write(const std::vector<Block>& inputs) override;
    void finish() override { body_.close(); }

  private:
    ArrayType type_;
    Body body_;
};

/// What `type` takes at `item_bytes` an element, or `unknown`.
inline int64_t stored_bytes(const ArrayType& type, int64_t item_bytes) {
    return type.known() ? type.count() * item_bytes : unknown;
}

} // namespace clweave::io
