#include "layout.hpp"

#include <utility>

namespace clweave::io {
namespace {

/// Where a WAV or AIFF file's samples start, and how many bytes its header says they take.
struct SampleChunk {
    int64_t start;
    uint64_t claimed;
};

bool starts_container(std::string_view kind) {
    return kind == "RIFF" || kind == "RIFX" || kind == "RF64" || kind == "FORM";
}

std::endian order_of(std::string_view kind) {
    return kind == "RIFX" || kind == "FORM" ? std::endian::big : std::endian::little;
}

std::optional<SampleChunk> find_samples(const File& file, int64_t origin) {
    const std::string kind = file.peek(origin, 4);
    std::optional<uint64_t> rf64_bytes;
    std::string chunk;
    for (int64_t at = origin + 12; (chunk = file.peek(at, 24)).size() >= 8;) {
        const uint64_t bytes = decode_unsigned(chunk.substr(4, 4), order_of(kind));
        if (chunk.starts_with("data") || chunk.starts_with("SSND")) {
            return SampleChunk{at + 8, rf64_bytes.value_or(bytes)};
        }
        if (kind == "RF64" && chunk.starts_with("ds64") && chunk.size() == 24) {
            rf64_bytes = decode_unsigned(chunk.substr(16));
        }
        at += static_cast<int64_t>(8 + bytes + bytes % 2);
    }
    return std::nullopt;
}

/// What ffmpeg, SoX and arecord put for a length when they write to a pipe.
bool is_placeholder(uint64_t bytes) {
    constexpr uint64_t sox_wav = 0x7ffff000;
    constexpr uint64_t sox_aiff = 0x7f000008;
    constexpr uint64_t largest_frame = 0x1000; // SoX rounds down to whole frames
    return bytes == 0xffffffff || (bytes > sox_wav - largest_frame && bytes <= 0x80000000) ||
           (bytes > sox_aiff - largest_frame && bytes <= sox_aiff);
}

bool starts_with_tag(std::string_view bytes) {
    return bytes.size() >= 3 &&
           std::ranges::all_of(bytes.substr(0, 3), [](char c) { return c >= ' ' && c <= '~'; });
}

Error joined(const File& file, int64_t second) {
    return bad_file(file.name(), "is several files end to end, the second from byte ", second,
                    "; join them as audio, as `sox a.wav b.wav both.wav` does");
}

/// The start of a second file looks like one more chunk.
void check_later_chunks(const File& file, int64_t at, std::endian order) {
    for (std::string chunk; (chunk = file.peek(at, 9)).size() == 9;) {
        // A chunk of odd length may lack its byte of padding.
        const int64_t padding = chunk[0] == 0 ? 1 : 0;
        chunk.erase(0, padding);
        if (starts_container(chunk.substr(0, 4))) {
            throw joined(file, at + padding);
        }
        if (!starts_with_tag(chunk)) {
            return;
        }
        at += padding + static_cast<int64_t>(8 + decode_unsigned(chunk.substr(4, 4), order));
    }
}

/// FLAC does not state where its bytes end, so this reads them all.
void check_one_flac_stream(const Untagged& audio) {
    using namespace std::string_view_literals;
    // The marker, and the header of a STREAMINFO block of 34 bytes that is the last or is not.
    constexpr std::array starts{"fLaC\0\0\0\x22"sv, "fLaC\x80\0\0\x22"sv};
    constexpr int64_t block = 1 << 20;
    for (int64_t at = audio.origin + 1; at < audio.origin + audio.length; at += block) {
        const std::string bytes = audio.file.peek(at, block + std::ssize(starts[0]));
        for (size_t k = 0; (k = bytes.find("fLaC", k)) != bytes.npos; ++k) {
            if (std::ranges::count(starts, bytes.substr(k, starts[0].size())) > 0) {
                throw joined(audio.file, at + static_cast<int64_t>(k));
            }
        }
    }
}

} // namespace

void check_sample_chunk(const FormatFile& source, const Untagged& audio, int64_t frames) {
    const File& file = audio.file;
    const auto chunk = find_samples(file, audio.origin);
    if (!chunk) {
        throw bad_file(source.name, "is cut off or damaged before its samples; save it again");
    }
    const uint64_t present = file.size() - chunk->start;
    if (chunk->claimed > present && !is_placeholder(chunk->claimed)) {
        throw bad_file(source.name, "is cut off: its header promises ", chunk->claimed,
                       " bytes of samples, but it has ", present,
                       "; copy it again, or rewrite it with an audio editor");
    }
    const uint64_t used = chunk->claimed + chunk->claimed % 2;
    if (chunk->claimed > present) {
        source.stage.warn("'", source.name, "' does not state its length; it is read to its end");
    } else if (used < present && (chunk->claimed > 0 || frames == 0) &&
               !starts_with_tag(file.peek(chunk->start + static_cast<int64_t>(used), 3))) {
        if (frames == 0) {
            throw bad_file(source.name, "was never finished: its header counts no samples, but ",
                           present - used,
                           " bytes follow; rewrite it with `sox --ignore-length`, or read it as "
                           "raw with 'offset' ",
                           chunk->start);
        }
        source.stage.warn("'", source.name, "' has ", present - used,
                          " bytes after the samples that its header counts; they are not read");
    }
}

void check_not_joined(const Untagged& audio) {
    const std::string kind = audio.file.peek(audio.origin, 4);
    if (kind == "fLaC") {
        check_one_flac_stream(audio);
    } else if (starts_container(kind)) {
        const auto chunk = find_samples(audio.file, audio.origin);
        if (chunk && std::cmp_less(chunk->claimed, audio.file.size() - chunk->start)) {
            check_later_chunks(audio.file, chunk->start + static_cast<int64_t>(chunk->claimed),
                               order_of(kind));
        }
    }
}

} // namespace clweave::io
