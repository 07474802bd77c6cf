// The chunks of WAV, AIFF, W64 and CAF. libsndfile reads one chunk of samples, as far as both its
// header and the file allow, and does not say what it left out.
#pragma once

#include "sound.hpp"

#include <optional>

namespace clweave::io {

struct AudioChunks {
    SoundView samples;            ///< all of them, bare
    bool outgrows_header = false; ///< the first chunk's header counts only a part of them
    bool is_unstated = false;     ///< no header gives their end, so it is the file's
    int64_t unread = 0;           ///< bytes at the end that are neither samples, chunks nor tags
    std::string format;           ///< a little-endian WAV's `fmt ` chunk
    std::map<int64_t, std::string> patches; ///< for a header that libsndfile misreads
    double centre = 0;                      ///< a radio's frequency, from an `auxi` chunk
};

/// Nothing for another container. Refuses a file that is cut off, or is several.
std::optional<AudioChunks> read_chunks(const File& file, int64_t origin);

Error joined_files(const File& file, int64_t second);

} // namespace clweave::io
