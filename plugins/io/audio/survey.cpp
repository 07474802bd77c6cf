#include "survey.hpp"

#include "chunks.hpp"

namespace clweave::io {
namespace {

using namespace std::string_view_literals;

/// Of the ID3 tag that some programs put first, past which libsndfile cannot seek.
int64_t id3_bytes(const File& file) {
    const std::string tag = file.peek(0, 10);
    if (tag.size() < 10 || !tag.starts_with("ID3")) {
        return 0;
    }
    int64_t bytes = 0;
    for (const char seven_bits : tag.substr(6)) {
        bytes = bytes << 7 | (seven_bits & 0x7f);
    }
    return std::min(bytes + ((tag[5] & 0x10) != 0 ? 20 : 10), file.size()); // 10 are a footer
}

class AudioSurveyor {
  public:
    explicit AudioSurveyor(const File& file) : file_(file), origin_(id3_bytes(file)) {
        survey_.view = {origin_, file.size() - origin_};
    }

    AudioSurvey run() {
        std::optional<AudioChunks> chunks = read_chunks(file_, origin_);
        if (chunks) {
            survey_.view.patches = chunks->patches;
        }
        if (chunks && (chunks->outgrows_header || file_.peek(origin_, 4) == "riff")) {
            // libsndfile would take samples for chunks, and in W64 chunks for samples.
            const auto& stretches = chunks->samples.stretches;
            const int64_t first = stretches.size() > 1 ? stretches[1].at : chunks->samples.length;
            const int64_t most = chunks->outgrows_header ? 1 << 20 : first;
            survey_.view.length = stretches[0].offset - origin_ + std::min(first, most);
        }
        const SoundView shown = survey_.view;
        const Sound header(file_, shown);
        const int container = header.info.format & SF_FORMAT_TYPEMASK;
        const int encoding = header.encoding();
        const bool is_mpeg =
            encoding >= SF_FORMAT_MPEG_LAYER_I && encoding <= SF_FORMAT_MPEG_LAYER_III;
        survey_.frames = header.info.frames;
        survey_.is_ordered = header.info.seekable == 0 || header.info.frames == SF_COUNT_MAX ||
                             is_mpeg || container == SF_FORMAT_OGG;
        if (chunks) {
            use_chunks(*chunks, header);
        } else if (container == SF_FORMAT_FLAC) {
            // The marker, and the header of a STREAMINFO block that is the last or is not.
            refuse_second(origin_ + 1, {"fLaC\0\0\0\x22"sv, "fLaC\x80\0\0\x22"sv});
            require_last_frame(header);
        } else if (container == SF_FORMAT_OGG) {
            refuse_second(origin_ + 1, {"OggS\0\2\0\0\0\0\0\0\0\0"sv}); // a stream's first page
            require_last_page();
        } else if (!is_mpeg) {
            throw bad_file(file_.name(), "is audio, but not WAV, W64, AIFF, CAF, FLAC, Ogg or MP3; "
                                         "convert it to one of them");
        }
        if (is_mpeg || survey_.frames == SF_COUNT_MAX) {
            survey_.view.hides_end = is_mpeg;
            count_frames();
        }
        return std::move(survey_);
    }

  private:
    template <class... Parts> void warn(const Parts&... parts) {
        survey_.warnings.push_back(cat("'", file_.name(), "' ", parts...));
    }

    void warn_of_unread(int64_t bytes) {
        warn("has ", bytes, " bytes after the samples that its header counts; they are not read");
    }

    void use_chunks(AudioChunks& chunks, const Sound& header) {
        survey_.centre = chunks.centre;
        if (chunks.is_unstated) {
            warn("does not state its length; it is read to its end");
        } else if (chunks.unread > 0 && chunks.samples.length > 0) {
            warn_of_unread(chunks.unread);
        } else if (chunks.unread > 0 && header.info.frames == 0) {
            throw bad_file(
                file_.name(), "was never finished: its header counts no samples, but ",
                chunks.unread,
                " bytes follow; rewrite it with `sox --ignore-length`, or read it as raw "
                "with 'offset' ",
                chunks.samples.stretches[0].offset);
        }
        SF_INFO& bare = chunks.samples.info;
        const bool is_big = sf_command(header, SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) == SF_TRUE;
        bare = {0, header.info.samplerate, header.info.channels,
                SF_FORMAT_RAW | header.encoding() | (is_big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE)};
        if (!settle_padding(chunks, header.encoding()) && !chunks.outgrows_header) {
            return;
        }
        if (header.encoding() > SF_FORMAT_ALAW) {
            throw bad_file(file_.name(),
                           "has more compressed samples than its first header counts; "
                           "convert it to PCM");
        }
        survey_.view = std::move(chunks.samples);
        survey_.frames = Sound(file_, survey_.view).info.frames;
    }

    /// 24 bits in four bytes are the high three as WAV has it, and the low three as ALSA has it,
    /// under the same header. Says whether the samples must be read bare.
    bool settle_padding(AudioChunks& chunks, int encoding) {
        constexpr uint64_t extensible = 0xfffe;
        chunks.format.resize(26);
        const auto field = [&](size_t at, size_t bytes) {
            return decode_unsigned(chunks.format.substr(at, bytes));
        };
        const uint64_t channels = field(2, 2);
        const bool is_extensible = field(0, 2) == extensible;
        const bool names_32 = is_extensible && field(14, 2) == 32;
        const uint64_t bits = field(names_32 ? 18 : 14, 2);
        // Some files have three bytes to a sample and a wrong size of frame.
        const bool is_tight = field(8, 4) == field(4, 4) * channels * 3 ||
                              (chunks.samples.length % 4 != 0 && chunks.samples.length % 3 == 0);
        if (field(is_extensible ? 24 : 0, 2) != 1 || bits <= 16 || bits > 24 ||
            field(12, 2) != 4 * channels || is_tight || chunks.samples.length == 0) {
            return false;
        }
        chunks.samples.info.format = SF_FORMAT_RAW | SF_FORMAT_PCM_32 | SF_ENDIAN_LITTLE;
        const int spare = 32 - static_cast<int>(bits);
        const Padding padding = find_padding(chunks.samples, spare);
        if ((padding.is_sign_on_top || padding.is_zero_on_top) &&
            !(names_32 && padding.is_zero_below)) {
            chunks.samples.shift = spare;
        } else if (encoding == SF_FORMAT_FLOAT) { // Cool Edit's, which libsndfile tells
            chunks.samples.info.format = SF_FORMAT_RAW | SF_FORMAT_FLOAT | SF_ENDIAN_LITTLE;
        } else if (!padding.is_zero_below && !names_32) {
            warn("states ", bits,
                 " bits in four bytes, but uses all four; they are read as 32 bits");
        }
        return true;
    }

    struct Padding {
        bool is_sign_on_top = true;
        bool is_zero_on_top = true;
        bool is_zero_below = true;
    };

    /// Reads on for as long as the samples may be the low bits.
    [[nodiscard]] Padding find_padding(const SoundView& samples, int spare) const {
        const Sound sound(file_, samples);
        std::vector<int> words(size_t{1024} * samples.info.channels);
        Padding padding;
        for (int64_t count = 1; count > 0 && (padding.is_sign_on_top || padding.is_zero_on_top);) {
            count = sf_read_int(sound, words.data(), std::ssize(words));
            for (int64_t k = 0; k < count; ++k) {
                padding.is_sign_on_top &= words[k] << spare >> spare == words[k];
                padding.is_zero_on_top &= words[k] >> (32 - spare) == 0;
                padding.is_zero_below &= words[k] << (32 - spare) == 0;
            }
        }
        sound.rethrow();
        return padding;
    }

    /// Compressed streams do not state where their bytes end, so this reads them all.
    void refuse_second(int64_t from, std::initializer_list<std::string_view> starts) const {
        constexpr int64_t block = 1 << 20;
        for (int64_t at = from; at < file_.size(); at += block) {
            const std::string bytes = file_.peek(at, block + 16);
            for (const std::string_view start : starts) {
                if (const size_t found = bytes.find(start); found != bytes.npos) {
                    throw joined_files(file_, at + static_cast<int64_t>(found));
                }
            }
        }
    }

    void require_last_frame(const Sound& sound) const {
        if (!survey_.is_ordered && survey_.frames > 0 &&
            (sf_seek(sound, -1, SEEK_END) < 0 || sound.pass(1) != 1 || sf_error(sound) != 0)) {
            throw sound.lacks(survey_.frames);
        }
    }

    /// libsndfile takes an Ogg stream's length from the last page that is whole.
    void require_last_page() {
        constexpr size_t header_bytes = 27;
        constexpr int64_t tail_bytes = 1 << 17;
        const std::string tail =
            file_.peek(std::max<int64_t>(file_.size() - tail_bytes, 0), tail_bytes);
        const std::string page = tail.substr(std::min(tail.rfind("OggS\0"sv), tail.size()));
        size_t bytes = header_bytes;
        if (page.size() >= header_bytes) {
            const size_t segments = static_cast<uint8_t>(page[header_bytes - 1]);
            bytes += segments;
            for (const char segment : page.substr(header_bytes, segments)) {
                bytes += static_cast<uint8_t>(segment);
            }
        }
        if (bytes > page.size()) {
            throw bad_file(file_.name(), "is cut off within a page of its Ogg stream");
        }
        if (constexpr char is_last = 4; (page[5] & is_last) == 0) {
            warn("does not mark the end of its stream, so it may be cut off");
        }
    }

    void count_frames() {
        const Sound sound(file_, survey_.view);
        survey_.frames = sound.pass(INT64_MAX);
        const int64_t stated = sound.info.frames;
        if (sf_error(sound) != 0 || (stated != SF_COUNT_MAX && survey_.frames < stated)) {
            throw sound.lacks(stated);
        }
        // An MP3 is decoded only as far as the count in its first frame says.
        constexpr int64_t usual_tags = 4096;
        const int64_t end = origin_ + sound.position();
        refuse_second(end, {"Xing\0\0\0"sv, "Info\0\0\0"sv});
        if (file_.size() - end > usual_tags) {
            warn_of_unread(file_.size() - end);
        }
    }

    const File& file_;
    int64_t origin_;
    AudioSurvey survey_;
};

} // namespace

AudioSurvey survey_audio(const File& file) { return AudioSurveyor(file).run(); }

} // namespace clweave::io
