// WAV, AIFF and FLAC, through libsndfile.
#include "layout.hpp"

#include <cmath>
#include <cstring>
#include <mutex>

namespace clweave::io {
namespace {

bool fits_int16(int encoding) {
    constexpr std::array narrow{SF_FORMAT_PCM_S8,  SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16,
                                SF_FORMAT_ULAW,    SF_FORMAT_ALAW,   SF_FORMAT_IMA_ADPCM,
                                SF_FORMAT_MS_ADPCM};
    return std::ranges::count(narrow, encoding) > 0;
}

class AudioReader {
  public:
    explicit AudioReader(const FormatFile& source)
        : audio_(File::for_reading(source.path, source.name)) {
        check_not_joined(audio_);
        open(source.name);
        check_length(source);
        const Dtype dtype = choose_dtype(source);
        contents_.type = {dtype, info_.channels == 1 ? Shape{info_.frames}
                                                     : Shape{info_.channels, info_.frames}};
        contents_.sample_axis = info_.channels == 1 ? 0 : 1;
        contents_.order = column_major(contents_.type.rank());
        contents_.type.rate = info_.samplerate;
        contents_.full_scale = dtype == Dtype::int16 ? 32768 : 0;
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (region.count() == 0) {
            return std::nullopt;
        }
        if (contents_.type.dtype == Dtype::int16) {
            read_as(sf_readf_short, region, data);
        } else if (contents_.type.dtype == Dtype::float64) {
            read_as(sf_readf_double, region, data);
        } else {
            read_as(sf_readf_float, region, data);
            keep_below_one(reinterpret_cast<float*>(data), region.count());
        }
        return std::nullopt;
    }

  private:
    [[nodiscard]] int encoding() const { return info_.format & SF_FORMAT_SUBMASK; }

    void open(const std::string& name) {
        // libsndfile keeps the reason for a failed open in one global.
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        sound_.reset(audio_.open(info_));
        if (!sound_) {
            const std::string_view cause = sf_strerror(nullptr);
            throw bad_file(name, "cannot be read as audio (", cause, "); ",
                           cause.find("unimplemented") == cause.npos
                               ? "copy it again, or set 'format' to what it is"
                               : "convert it to a WAV of at most 32 bits");
        }
        if (info_.seekable == 0 || encoding() == SF_FORMAT_MPEG_LAYER_III) {
            throw bad_file(name, "has an encoding without random access, such as GSM or MP3; ",
                           "convert it to PCM");
        }
    }

    void check_length(const FormatFile& source) {
        const int container = info_.format & SF_FORMAT_TYPEMASK;
        constexpr std::array chunked{SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64,
                                     SF_FORMAT_AIFF};
        if (std::ranges::count(chunked, container) > 0) {
            check_sample_chunk(source, audio_, info_.frames);
        } else if (container != SF_FORMAT_FLAC) {
            throw bad_file(source.name, "is audio, but not WAV, AIFF or FLAC; convert it to one");
        } else if (info_.frames == SF_COUNT_MAX) {
            throw bad_file(source.name, "does not state its length; encode it again, to a file");
        } else if (info_.frames > 0) {
            std::vector<float> last(info_.channels);
            seek(info_.frames - 1);
            read_frames(sf_readf_float, last.data(), 1);
        }
    }

    [[nodiscard]] Dtype choose_dtype(const FormatFile& source) const {
        const Stage& stage = source.stage;
        const Dtype usual = stage.floating(Dtype::int16);
        const Dtype dtype = stage.has("dtype") ? stage.dtype("dtype") : usual;
        if (!is_real(dtype)) {
            throw invalid("audio is read as float32 or float64; for ", dtype, ", add a cast stage")
                .at("dtype");
        }
        if (encoding() == SF_FORMAT_DOUBLE && !stage.has("dtype")) {
            stage.warn("'", source.name, "' holds float64 samples, which are rounded to float32; ",
                       "set 'dtype: float64' to keep them");
        }
        return source.keep_integers && dtype == usual && fits_int16(encoding()) ? Dtype::int16
                                                                                : dtype;
    }

    [[nodiscard]] Error damaged() const {
        return bad_file(audio_.file.name(), "is cut off or damaged: not all of the ", info_.frames,
                        " samples that its header promises can be read; copy it again");
    }

    void seek(int64_t frame) {
        if (frame != position_ && sf_seek(sound_.get(), frame, SEEK_SET) != frame) {
            throw damaged();
        }
        position_ = frame;
    }

    template <class T> using ReadFrames = sf_count_t (*)(SNDFILE*, T*, sf_count_t);

    template <class T> void read_frames(ReadFrames<T> function, T* to, int64_t frames) {
        if (function(sound_.get(), to, frames) != frames || sf_error(sound_.get()) != 0) {
            throw damaged();
        }
        position_ += frames;
    }

    template <class T> void read_as(ReadFrames<T> function, const Region& region, std::byte* data) {
        constexpr int64_t block_samples = 1 << 16;
        const int64_t channels = info_.channels;
        const int64_t frames = region.shape.back();
        const int64_t block =
            channels == 1 ? frames : std::min(frames, ceil_div(block_samples, channels));
        std::vector<T> mixed(channels == 1 ? 0 : block * channels);
        auto* out = reinterpret_cast<T*>(data);
        seek(region.start.back());
        for (int64_t done = 0; done < frames; done += block) {
            const int64_t count = std::min(block, frames - done);
            read_frames(function, channels == 1 ? out + done : mixed.data(), count);
            for (int64_t row = 0; channels > 1 && row < region.shape[0]; ++row) {
                for (int64_t k = 0; k < count; ++k) {
                    out[row * frames + done + k] = mixed[k * channels + region.start[0] + row];
                }
            }
        }
    }

    /// The largest 32-bit samples round up to 1, which is outside [-1, 1).
    void keep_below_one(float* samples, int64_t count) const {
        if (encoding() == SF_FORMAT_PCM_32) {
            std::replace(samples, samples + count, 1.0F, std::nextafter(1.0F, 0.0F));
        }
    }

    Untagged audio_;
    SF_INFO info_{};
    std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
    int64_t position_ = 0;
    Contents contents_;
};

} // namespace

const clw_format wav_format = with_wav_writer(
    with_reader<AudioReader>(make_format("wav", "wav wave rf64", "dtype", "rate encoding")));
const clw_format aiff_format =
    with_reader<AudioReader>(make_format("aiff", "aif aiff aifc", "dtype"));
const clw_format flac_format = with_reader<AudioReader>(make_format("flac", "flac", "dtype"));

} // namespace clweave::io
