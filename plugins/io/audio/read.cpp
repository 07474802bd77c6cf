// Audio, through libsndfile.
#include "../common/cache.hpp"
#include "../common/formats.hpp"
#include "survey.hpp"

#include <cmath>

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
        : file_(File::for_reading(source.path, source.name)),
          survey_(remembered<AudioSurvey>(file_.identity(), [&] { return survey_audio(file_); })) {
        const SF_INFO& info = sound_.emplace(file_, survey_->view).info;
        for (const std::string& warning : survey_->warnings) {
            source.stage.warn(warning);
        }
        Dtype dtype = choose_dtype(source);
        const bool is_iq = is_complex(dtype);
        part_ = real_of(dtype);
        if (source.keep_integers && part_ == source.stage.floating(Dtype::int16) &&
            fits_int16(sound_->encoding())) {
            part_ = Dtype::int16;
            dtype = is_iq ? Dtype::int32 : Dtype::int16;
            contents_.full_scale = 32768;
            contents_.is_paired = is_iq;
        }
        contents_.type = {dtype, is_iq || info.channels == 1
                                     ? Shape{survey_->frames}
                                     : Shape{info.channels, survey_->frames}};
        contents_.type.rate = info.samplerate;
        contents_.type.axes.back().centre = is_iq ? survey_->centre : 0;
        contents_.access = survey_->is_ordered ? Access::ordered : Access::any;
        contents_.sample_axis = contents_.type.rank() == 1 ? 0 : 1;
        contents_.order = column_major(contents_.type.rank());
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (region.count() == 0) {
            return std::nullopt;
        }
        if (region.start.back() != position_) {
            seek(region.start.back());
        }
        if (part_ == Dtype::int16) {
            read_as(sf_readf_short, region, data);
        } else if (part_ == Dtype::float64) {
            read_as(sf_readf_double, region, data);
        } else {
            read_as(sf_readf_float, region, data);
            keep_below_one(reinterpret_cast<float*>(data),
                           region.count() * size_of(contents_.type.dtype) / size_of(part_));
        }
        return std::nullopt;
    }

  private:
    [[nodiscard]] Dtype choose_dtype(const FormatFile& source) const {
        const Stage& stage = source.stage;
        const Dtype dtype =
            stage.has("dtype") ? stage.dtype("dtype") : stage.floating(Dtype::int16);
        if (!is_floating(dtype)) {
            throw invalid("audio is read as float32 or float64; for ", dtype, ", add a cast stage")
                .at("dtype");
        }
        if (is_complex(dtype) && sound_->info.channels != 2) {
            throw invalid(dtype, " takes I and Q from two channels, but '", source.name, "' has ",
                          sound_->info.channels, "; remove 'dtype', and add a cast stage")
                .at("dtype");
        }
        if (sound_->encoding() == SF_FORMAT_DOUBLE && !is_double(dtype) &&
            (!stage.has("dtype") || is_complex(dtype))) {
            stage.warn("'", source.name, "' holds float64 samples, which are rounded to float32; ",
                       "set 'dtype: ", is_complex(dtype) ? "complex128" : "float64",
                       "' to keep them");
        }
        return dtype;
    }

    void seek(int64_t frame) {
        if (survey_->is_ordered && frame < position_) {
            sound_.emplace(file_, survey_->view);
            position_ = 0;
        }
        position_ = survey_->is_ordered ? position_ + sound_->pass(frame - position_)
                                        : sf_seek(*sound_, frame, SEEK_SET);
        if (position_ != frame || (survey_->is_ordered && sf_error(*sound_) != 0)) {
            throw sound_->lacks(survey_->frames);
        }
    }

    template <class T> using ReadFrames = sf_count_t (*)(SNDFILE*, T*, sf_count_t);

    template <class T> void read_frames(ReadFrames<T> function, T* to, int64_t frames) {
        if (function(*sound_, to, frames) != frames || sf_error(*sound_) != 0) {
            throw sound_->lacks(survey_->frames);
        }
        position_ += frames;
    }

    template <class T> void read_as(ReadFrames<T> function, const Region& region, std::byte* data) {
        constexpr int64_t block_samples = 1 << 16;
        const int64_t channels = sound_->info.channels;
        const int64_t frames = region.shape.back();
        auto* out = reinterpret_cast<T*>(data);
        if (region.shape.size() == 1) {
            read_frames(function, out, frames);
            return;
        }
        const int64_t block = std::min(frames, ceil_div(block_samples, channels));
        std::vector<T> mixed(block * channels);
        for (int64_t done = 0; done < frames; done += block) {
            const int64_t count = std::min(block, frames - done);
            read_frames(function, mixed.data(), count);
            for (int64_t row = 0; row < region.shape[0]; ++row) {
                for (int64_t k = 0; k < count; ++k) {
                    out[row * frames + done + k] = mixed[k * channels + region.start[0] + row];
                }
            }
        }
    }

    /// The largest 32-bit samples round up to 1, which is outside [-1, 1).
    void keep_below_one(float* samples, int64_t count) const {
        if (sound_->encoding() == SF_FORMAT_PCM_32) {
            std::replace(samples, samples + count, 1.0F, std::nextafter(1.0F, 0.0F));
        }
    }

    File file_;
    std::shared_ptr<const AudioSurvey> survey_;
    std::optional<Sound> sound_;
    Dtype part_; ///< in which the library gives a sample, or I or Q
    int64_t position_ = 0;
    Contents contents_;
};

constexpr clw_format audio_format(const char* name, const char* extensions, uint32_t flags = 0) {
    return with_reader<AudioReader>(make_format(name, extensions, "dtype", "rate encoding", flags));
}

} // namespace

Formats audio_formats() {
    return {with_wav_writer(audio_format("wav", "wav wave rf64", CLW_FORMAT_LIVE)),
            audio_format("aiff", "aif aiff aifc"),
            audio_format("flac", "flac"),
            with_flac_writer(make_format("flac", "flac", "", "rate encoding", CLW_FORMAT_YIELDS)),
            audio_format("w64", "w64", CLW_FORMAT_YIELDS),
            audio_format("caf", "caf", CLW_FORMAT_YIELDS),
            audio_format("ogg", "ogg oga", CLW_FORMAT_YIELDS),
            audio_format("opus", "opus", CLW_FORMAT_YIELDS),
            audio_format("mp3", "mp3 mp2", CLW_FORMAT_YIELDS)};
}

} // namespace clweave::io
