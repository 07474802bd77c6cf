// libsndfile, on chosen stretches of a file.
#pragma once

#include "../common/file.hpp"

#include <cstdio>
#include <map>
#include <memory>

#include <sndfile.h>

namespace clweave::io {

/// What libsndfile is given as its file.
struct SoundView {
    struct Stretch {
        int64_t at;     ///< in the view
        int64_t offset; ///< in the file
    };

    std::vector<Stretch> stretches;
    std::map<int64_t, std::string> patches; ///< bytes shown in place of the file's, by its offsets
    int64_t length = 0;
    SF_INFO info{};         ///< for bare samples, or for writing; else the header tells
    int shift = 0;          ///< how far to move each 32-bit word to the left
    bool hides_end = false; ///< so that the MP3 decoder does not guess the length from the size

    SoundView() = default;
    SoundView(int64_t offset, int64_t bytes) { add(offset, bytes); }

    void add(int64_t offset, int64_t bytes) {
        stretches.push_back({length, offset});
        length += bytes;
    }
};

class Sound {
  public:
    /// Borrows the file and the view.
    Sound(const File& file, const SoundView& view, int mode = SFM_READ);
    Sound(const Sound&) = delete;
    Sound& operator=(const Sound&) = delete;

    operator SNDFILE*() const { return sound_.get(); }
    [[nodiscard]] int encoding() const { return info.format & SF_FORMAT_SUBMASK; }
    /// How far into the view the library has read.
    [[nodiscard]] int64_t position() const { return at_; }

    /// Decodes and drops up to `most` frames, and returns how many. It stops at an error.
    [[nodiscard]] int64_t pass(int64_t most) const;
    /// The library gave fewer frames than were counted.
    [[nodiscard]] Error lacks(int64_t frames) const;
    /// Throws what a transfer threw under the library, if one did.
    void rethrow() const;
    /// Completes a file that was written.
    void close();

    SF_INFO info;

  private:
    int64_t seek(int64_t offset, int whence);
    int64_t read(std::byte* data, int64_t bytes);
    template <class Transfer> int64_t transfer(const Transfer& call) noexcept;

    const File& file_;
    const SoundView& view_;
    int64_t at_ = 0;
    std::exception_ptr error_;
    std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
};

} // namespace clweave::io
