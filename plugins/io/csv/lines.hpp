// A text file or a pipe as whole lines, a block at a time. UTF-16 comes out as UTF-8.
#pragma once

#include "../common/pipe.hpp"
#include "encoding.hpp"

namespace clweave::io {

/// "'file', line 3, column 2: ...". Columns count from 1; 0 names none.
template <class... Parts>
std::string at_line(const std::string& file, int64_t line, size_t column, const Parts&... parts) {
    return cat("'", file, "', line ", line, column == 0 ? "" : cat(", column ", column), ": ",
               parts...);
}

template <class... Parts> Error bad_line(const Parts&... place_and_parts) {
    return invalid(at_line(place_and_parts...)).at("path");
}

inline Error unclosed_quote(const std::string& file, int64_t line) {
    return bad_line(file, line, 0,
                    "a quote is never closed, or not within 1 MiB; close or remove it");
}

/// The bytes of the first line, with its LF, CRLF or CR.
size_t line_length(std::string_view lines);

class TextLines {
  public:
    struct Position {
        int64_t offset = 0;
        int64_t line = 1;
    };

    /// Thrown where a pipe has no further line yet. Nothing is passed, so the call can be repeated.
    struct Pending {};

    static constexpr size_t longest_cell = 1 << 20;

    /// Starts after any byte order mark. It reads `block` bytes at a time.
    explicit TextLines(File file, int64_t block = 1 << 16)
        : name_(file.name()), file_(std::move(file)), block_(block) {}
    /// Borrows the pipe.
    TextLines(Pipe& pipe, std::string name) : name_(std::move(name)), pipe_(&pipe) {}

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] int64_t line() const { return position_.line; }
    [[nodiscard]] Position position() const { return position_; }
    void seek(Position position);

    /// The lines in memory from the position on, each with its line end; none at the end of the
    /// file.
    std::string_view lines() {
        if (at_ == whole_) {
            extend();
        }
        return {buffer_.data() + at_, whole_ - at_};
    }

    /// Adds to `lines`, which moves them, and says whether there were more.
    bool extend();

    void pass(size_t bytes, int64_t lines);
    /// Passes whole lines of that many bytes.
    void pass_lines(size_t bytes);

  private:
    void read_block();
    void find_encoding();
    void decode();

    std::string name_;
    File file_;
    Pipe* pipe_ = nullptr;
    int64_t block_ = 1 << 16;
    bool knows_encoding_ = false;
    std::optional<Recoder> utf16_;
    std::string undecoded_;
    std::string buffer_;
    Position position_;
    int64_t next_ = 0; ///< the next block's offset in the file
    bool ended_ = false;
    size_t at_ = 0;
    size_t whole_ = 0; ///< the end of the last whole line
};

} // namespace clweave::io
