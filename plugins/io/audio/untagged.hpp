// An audio file as libsndfile is given it.
#pragma once

#include "../common/file.hpp"

#include <cstdio>

#include <sndfile.h>

namespace clweave::io {

/// A file without the ID3 tag that some programs put first, past which libsndfile cannot seek.
struct Untagged {
    File file;
    int64_t origin = 0;
    int64_t length = 0;
    int64_t at = 0;

    explicit Untagged(File opened) : file(std::move(opened)) {
        if (const std::string tag = file.peek(0, 10); tag.size() == 10 && tag.starts_with("ID3")) {
            for (const char seven_bits : tag.substr(6)) {
                origin = origin << 7 | (seven_bits & 0x7f);
            }
            origin += (tag[5] & 0x10) != 0 ? 20 : 10; // with a footer, or without
        }
        length = std::max<int64_t>(file.size() - origin, 0);
    }

    /// The result borrows this.
    SNDFILE* open(SF_INFO& info) {
        SF_VIRTUAL_IO io{};
        io.get_filelen = [](void* self) { return static_cast<Untagged*>(self)->length; };
        io.tell = [](void* self) { return static_cast<Untagged*>(self)->at; };
        io.seek = [](sf_count_t offset, int whence, void* self) {
            return static_cast<Untagged*>(self)->seek(offset, whence);
        };
        io.read = [](void* data, sf_count_t bytes, void* self) {
            return static_cast<Untagged*>(self)->read(data, bytes);
        };
        return sf_open_virtual(&io, SFM_READ, &info, this);
    }

    int64_t seek(int64_t offset, int whence) {
        const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? at : length;
        return offset < -from || offset > INT64_MAX / 2 - from ? -1 : at = from + offset;
    }

    int64_t read(void* data, int64_t bytes) noexcept {
        try {
            const int64_t got = file.read_some(origin + at, data, bytes);
            at += got;
            return got;
        } catch (const std::exception&) {
            return 0; // which the reader reports as damage
        }
    }
};

} // namespace clweave::io
