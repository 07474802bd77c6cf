// Writing WAV and FLAC. libsndfile takes whole frames in order, where regions come in any order and
// may cover only some channels. So WAV is written here, and FLAC is encoded at the end.
#include "../common/formats.hpp"
#include "../common/sample_writer.hpp"
#include "sound.hpp"

#include <cmath>

namespace clweave::io {
namespace {

Encoding wav_encoding(const Stage& stage) {
    return choose_encoding(stage, {{"pcm16", 2}, {"pcm24", 3}, {"pcm32", 4}, {"float32", 4, true}});
}

Encoding flac_encoding(const Stage& stage) {
    return choose_encoding(stage, {{"pcm16", 2}, {"pcm24", 3}});
}

int whole_rate(const FormatFile& file) {
    const double rate = output_rate(file.stage);
    if (rate == 0) {
        throw invalid("the input has no sample rate; set 'rate', such as 48000");
    }
    if (rate > INT32_MAX || !(std::abs(rate - std::round(rate)) <= 1e-9 * rate)) {
        throw invalid("'", file.name, "' cannot hold the rate ", rate,
                      "; set 'rate' to a whole number")
            .at(file.stage.has("rate") ? "rate" : "");
    }
    return static_cast<int>(std::lround(rate));
}

void require_audio(const FormatFile& file, int64_t most_channels) {
    const Dtype dtype = file.stage.input().dtype;
    if (!is_real(dtype) && dtype != Dtype::int16) {
        throw bad_file(file.name, "cannot hold ", dtype,
                       "; map the samples to real values in [-1, 1], or cast them to int16");
    }
    require_channels(file, most_channels);
}

std::string chunk(std::string_view tag, const std::string& body) {
    return cat(tag, encode_unsigned(body.size(), 4), body);
}

constexpr int64_t too_long = 0xffffffff;

/// Everything before the samples. Where a length is unknown or does not fit 32 bits, it is RF64 if
/// it `may_grow`, and otherwise has all bits set, which readers take for "up to the end".
std::string make_header(const Encoding& encoding, int64_t channels, int64_t rate, int64_t bytes,
                        bool may_grow) {
    const auto field = [](int64_t value, size_t size) {
        return encode_unsigned(size == 8 ? value : std::min(value, too_long), size);
    };
    const int64_t frame_bytes = channels * encoding.bytes;
    bytes = bytes == unknown ? too_long * frame_bytes : bytes;
    const int64_t frames = bytes / frame_bytes;
    const std::string format =
        cat(field(encoding.is_float ? 3 : 1, 2), field(channels, 2), field(rate, 4),
            field(rate * frame_bytes, 4), field(frame_bytes, 2), field(8 * encoding.bytes, 2));
    const std::string chunks =
        encoding.is_float ? chunk("fmt ", format + field(0, 2)) + chunk("fact", field(frames, 4))
                          : chunk("fmt ", format);
    const int64_t rest = 12 + std::ssize(chunks) + bytes + bytes % 2;
    if (rest < too_long || !may_grow) {
        return cat("RIFF", field(rest, 4), "WAVE", chunks, "data", field(bytes, 4));
    }
    constexpr int64_t ds64_bytes = 36;
    const std::string sizes =
        cat(field(rest + ds64_bytes, 8), field(bytes, 8), field(frames, 8), field(0, 4));
    return cat("RF64", field(too_long, 4), "WAVE", chunk("ds64", sizes), chunks, "data",
               field(too_long, 4));
}

class WavWriter : public SampleWriter {
  public:
    static void check(const FormatFile& file) {
        require_audio(file, 1024); // what libsndfile reads back
        wav_encoding(file.stage);
        whole_rate(file);
        if (file.is_live) {
            require_growth_along(file.stage.input().rank() - 1, file.stage.inputs);
        }
    }

    explicit WavWriter(const FormatFile& file)
        : SampleWriter(file.stage,
                       {file, encoded_bytes(file.stage.input(), wav_encoding(file.stage)),
                        header_of(file), 2},
                       wav_encoding(file.stage), channels_of(file.stage.input())) {}

  private:
    static Body::Header header_of(const FormatFile& file) {
        return [file, encoding = wav_encoding(file.stage), rate = whole_rate(file)](int64_t bytes) {
            if (file.is_live && !file.is_stream && bytes >= too_long) {
                file.stage.warn("'", file.name,
                                "' is past 4 GiB, so its header states no length; some programs "
                                "will read only that much");
            }
            return make_header(encoding, channels_of(file.stage.input()), rate,
                               file.is_stream ? unknown : bytes, !file.is_live);
        };
    }
};

class FlacWriter : public SampleWriter {
  public:
    static void check(const FormatFile& file) {
        require_audio(file, 8);
        flac_encoding(file.stage);
        if (const int rate = whole_rate(file); rate > 655350 || (rate > 65535 && rate % 10 != 0)) {
            throw bad_file(file.name, "cannot hold the rate ", rate,
                           ": above 65535, FLAC takes multiples of 10 up to 655350; write WAV");
        }
    }

    explicit FlacWriter(const FormatFile& file)
        : SampleWriter(
              file.stage,
              Body::temporary(file, encoded_bytes(file.stage.input(), flac_encoding(file.stage))),
              flac_encoding(file.stage), channels_of(file.stage.input())),
          file_(File::for_writing(file.path, file.name)),
          info_{0, whole_rate(file), static_cast<int>(channels_of(file.stage.input())),
                flac_encoding(file.stage).bytes == 2 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24} {}

    void finish() override {
        SoundView from(0, file().size());
        SoundView to;
        from.info = to.info = info_;
        from.info.format |= SF_FORMAT_RAW | SF_ENDIAN_LITTLE;
        to.info.format |= SF_FORMAT_FLAC;
        const Sound source(file(), from);
        Sound flac(file_, to, SFM_WRITE);
        sf_command(flac, SFC_UPDATE_HEADER_NOW, nullptr, 0); // even with no samples
        std::vector<int> block(size_t{4096} * info_.channels);
        while (const int64_t count = sf_read_int(source, block.data(), std::ssize(block))) {
            if (sf_write_int(flac, block.data(), count) != count) {
                flac.rethrow();
                throw failure("cannot write '", file_.name(), "': ", sf_strerror(flac));
            }
        }
        source.rethrow();
        flac.close();
        file_.close();
        SampleWriter::finish();
    }

  private:
    File file_;
    SF_INFO info_;
};

} // namespace

clw_format with_wav_writer(clw_format format) { return with_writer<WavWriter>(format); }
clw_format with_flac_writer(clw_format format) { return with_writer<FlacWriter>(format); }

} // namespace clweave::io
