// Faults of an audio file's container that libsndfile passes over in silence.
#pragma once

#include "../common/formats.hpp"
#include "untagged.hpp"

namespace clweave::io {

/// For WAV and AIFF, of which libsndfile reads as much as both the header and the file allow.
void check_sample_chunk(const FormatFile& source, const Untagged& audio, int64_t frames);

/// Refuses what `cat` made of several files.
void check_not_joined(const Untagged& audio);

} // namespace clweave::io
