#include "sound.hpp"

#include <cstring>
#include <mutex>

namespace clweave::io {

template <class Transfer> int64_t Sound::transfer(const Transfer& call) noexcept {
    try {
        const int64_t bytes = call();
        at_ += bytes;
        return bytes;
    } catch (...) {
        error_ = std::current_exception();
        return 0;
    }
}

Sound::Sound(const File& file, const SoundView& view, int mode)
    : info(view.info), file_(file), view_(view) {
    SF_VIRTUAL_IO io{};
    io.get_filelen = [](void* self) { return static_cast<Sound*>(self)->view_.length; };
    io.tell = [](void* self) { return static_cast<Sound*>(self)->at_; };
    io.seek = [](sf_count_t offset, int whence, void* self) {
        return static_cast<Sound*>(self)->seek(offset, whence);
    };
    io.read = [](void* data, sf_count_t bytes, void* self) {
        Sound& sound = *static_cast<Sound*>(self);
        return sound.transfer([&] { return sound.read(static_cast<std::byte*>(data), bytes); });
    };
    io.write = [](const void* data, sf_count_t bytes, void* self) {
        Sound& sound = *static_cast<Sound*>(self);
        return sound.transfer([&] {
            sound.file_.write(sound.at_, data, bytes);
            return bytes;
        });
    };
    // libsndfile keeps the reason for a failed open in one global.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    sound_.reset(sf_open_virtual(&io, mode, &info, this));
    rethrow();
    if (!sound_) {
        throw bad_file(file.name(), "cannot be ", mode == SFM_READ ? "read" : "written",
                       " as audio: ", sf_strerror(nullptr));
    }
}

int64_t Sound::pass(int64_t most) const {
    const int64_t block = std::min<int64_t>(most, 4096);
    std::vector<float> frames(block * info.channels);
    int64_t done = 0;
    for (int64_t count = 1; count > 0 && done < most && sf_error(*this) == 0; done += count) {
        count = sf_readf_float(*this, frames.data(), std::min(block, most - done));
    }
    return done;
}

Error Sound::lacks(int64_t frames) const {
    rethrow();
    return bad_file(file_.name(), "is cut off or damaged: not all of its ",
                    frames == SF_COUNT_MAX ? "" : cat(frames, ' '), "samples can be read",
                    sf_error(*this) == 0 ? "" : cat(" (", sf_strerror(*this), ')'));
}

void Sound::rethrow() const {
    if (error_) {
        std::rethrow_exception(error_);
    }
}

void Sound::close() {
    sound_.reset();
    rethrow();
}

int64_t Sound::seek(int64_t offset, int whence) {
    const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? at_ : view_.length;
    const bool is_hidden = whence == SEEK_END && view_.hides_end;
    return is_hidden || offset < -from || offset > INT64_MAX / 2 - from ? -1 : at_ = from + offset;
}

int64_t Sound::read(std::byte* data, int64_t bytes) {
    bytes = std::clamp<int64_t>(view_.length - at_, 0, bytes);
    for (int64_t done = 0, count = 0; done < bytes; done += count) {
        const int64_t at = at_ + done;
        const auto next =
            std::ranges::upper_bound(view_.stretches, at, {}, &SoundView::Stretch::at);
        count =
            next == view_.stretches.end() ? bytes - done : std::min(bytes - done, next->at - at);
        const int64_t offset = next[-1].offset + at - next[-1].at;
        file_.read(offset, data + done, count);
        for (const auto& [start, patch] : view_.patches) {
            const int64_t first = std::max(start, offset);
            if (const int64_t end = std::min(start + std::ssize(patch), offset + count);
                first < end) {
                std::memcpy(data + done + first - offset, &patch[first - start], end - first);
            }
        }
    }
    for (int64_t k = 0; view_.shift != 0 && k + 4 <= bytes; k += 4) {
        uint32_t word = 0;
        std::memcpy(&word, data + k, sizeof word);
        word <<= view_.shift;
        std::memcpy(data + k, &word, sizeof word);
    }
    return bytes;
}

} // namespace clweave::io
