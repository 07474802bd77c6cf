// Writing WAV. libsndfile takes whole frames in order, where regions come in any order and may
// cover only some channels, so this writes the file itself.
#include "../common/file.hpp"
#include "../common/formats.hpp"

#include <clweave/sdk/suggest.hpp>

#include <cmath>
#include <cstring>

namespace clweave::io {
namespace {

constexpr int64_t most_channels = 1024; // what libsndfile reads back

struct Encoding {
    std::string_view name;
    int64_t bytes;
    bool is_float;
};

Encoding choose_encoding(const Stage& stage) {
    constexpr std::array<Encoding, 4> encodings{
        {{"pcm16", 2, false}, {"pcm24", 3, false}, {"pcm32", 4, false}, {"float32", 4, true}}};
    const std::string name = stage.has("encoding") ? stage.text("encoding") : "pcm16";
    std::vector<std::string> names;
    for (const Encoding& encoding : encodings) {
        if (encoding.name == name) {
            return encoding;
        }
        names.emplace_back(encoding.name);
    }
    throw invalid("unknown encoding '", name, "'", suggest(name, names)).at("encoding");
}

/// A time axis knows better than the signal's rate, which thinning or framing may leave as it was.
int64_t choose_rate(const Stage& stage) {
    const Axis& axis = stage.input().axes.back();
    const double own = axis.unit == "s" ? 1 / std::abs(axis.step) : stage.input().rate;
    const double rate = stage.has("rate") ? stage.real("rate") : own;
    if (rate == 0) {
        throw invalid("the input has no sample rate; set 'rate', such as 48000");
    }
    if (rate > INT32_MAX || !(std::abs(rate - std::round(rate)) <= 1e-9 * rate)) {
        throw invalid("WAV cannot hold the rate ", rate,
                      "; set 'rate' to a whole number below 2^31")
            .at(stage.has("rate") ? "rate" : "");
    }
    return std::llround(rate);
}

std::string chunk(std::string_view tag, const std::string& body) {
    return cat(tag, encode_unsigned(body.size(), 4), body);
}

/// Everything before the samples; RF64 where a length would not fit 32 bits.
std::string make_header(const Encoding& encoding, int64_t channels, int64_t frames, int64_t rate) {
    constexpr int64_t too_long = 0xffffffff;
    const auto field = [](int64_t value, size_t bytes) {
        return encode_unsigned(bytes == 8 ? value : std::min(value, int64_t{too_long}), bytes);
    };
    const int64_t frame_bytes = channels * encoding.bytes;
    const int64_t bytes = frames * frame_bytes;
    const std::string format =
        cat(field(encoding.is_float ? 3 : 1, 2), field(channels, 2), field(rate, 4),
            field(rate * frame_bytes, 4), field(frame_bytes, 2), field(8 * encoding.bytes, 2));
    const std::string chunks =
        encoding.is_float ? chunk("fmt ", format + field(0, 2)) + chunk("fact", field(frames, 4))
                          : chunk("fmt ", format);
    const int64_t rest = 12 + std::ssize(chunks) + bytes + bytes % 2;
    if (rest < too_long) {
        return cat("RIFF", field(rest, 4), "WAVE", chunks, "data", field(bytes, 4));
    }
    constexpr int64_t ds64_bytes = 36;
    const std::string sizes =
        cat(field(rest + ds64_bytes, 8), field(bytes, 8), field(frames, 8), field(0, 4));
    return cat("RF64", field(too_long, 4), "WAVE", chunk("ds64", sizes), chunks, "data",
               field(too_long, 4));
}

class WavWriter : public Sink {
  public:
    static void check(const FormatFile& file) {
        require_one_input(file);
        const ArrayType& x = file.stage.input();
        if (!is_real(x.dtype) && x.dtype != Dtype::int16) {
            throw bad_file(file.name, "cannot hold ", x.dtype,
                           "; map the samples to real values in [-1, 1], or cast them to int16");
        }
        if (x.rank() < 1 || x.rank() > 2 ||
            (x.rank() == 2 && (x.shape[0] == 0 || x.shape[0] > most_channels))) {
            throw bad_file(file.name, "cannot hold the shape ", shape_text(x.shape),
                           "; transpose or reshape it to [samples], or to [channels, samples] with "
                           "1 to ",
                           most_channels, " channels");
        }
        if (x.axes.front().unit == "s" && x.axes.back().unit != "s") {
            throw bad_file(file.name,
                           "takes [channels, samples], but time runs along the first axis of ", x,
                           "; transpose it");
        }
        choose_encoding(file.stage);
        choose_rate(file.stage);
    }

    explicit WavWriter(const FormatFile& file)
        : stage_(file.stage), file_(File::for_writing(file.path, file.name)),
          encoding_(choose_encoding(stage_)),
          channels_(stage_.input().rank() == 2 ? stage_.input().shape[0] : 1),
          full_scale_(std::ldexp(1.0, static_cast<int>(8 * encoding_.bytes - 1))) {
        const std::string header =
            make_header(encoding_, channels_, stage_.input().shape.back(), choose_rate(stage_));
        const int64_t bytes = stage_.input().count() * encoding_.bytes;
        start_ = std::ssize(header);
        file_.write(0, header);
        file_.resize(start_ + bytes + bytes % 2);
    }

    void write(const std::vector<Block>& inputs) override {
        if (stage_.input().dtype == Dtype::int16) {
            write_as<int16_t>(inputs[0], 0x1p-15);
        } else if (stage_.input().dtype == Dtype::float32) {
            write_as<float>(inputs[0], 1);
        } else {
            write_as<double>(inputs[0], 1);
        }
    }

    void finish() override {
        file_.close();
        if (clipped_ > 0) {
            stage_.warn(clipped_, " of ", stage_.input().count(), " samples were clipped in '",
                        file_.name(), "' (the peak is ", static_cast<float>(peak_),
                        "); scale them to [-1, 1], or set 'encoding: float32'");
        }
    }

  private:
    template <class T> void write_as(const Block& block, double scale) {
        constexpr int64_t block_samples = 1 << 16;
        const Region& region = block.region;
        const int64_t first = region.shape.size() == 2 ? region.start[0] : 0;
        const int64_t rows = region.shape.size() == 2 ? region.shape[0] : 1;
        const int64_t frames = region.shape.back();
        const int64_t frame_bytes = channels_ * encoding_.bytes;
        const int64_t step = block_samples / channels_;
        const auto* samples = reinterpret_cast<const T*>(block.data);
        std::vector<std::byte> mixed;
        for (int64_t done = 0; done < frames; done += step) {
            const int64_t count = std::min(step, frames - done);
            const int64_t offset = start_ + (region.start.back() + done) * frame_bytes;
            mixed.resize(count * frame_bytes);
            if (rows < channels_) {
                file_.read(offset, mixed.data(), std::ssize(mixed));
            }
            for (int64_t row = 0; row < rows; ++row) {
                for (int64_t k = 0; k < count; ++k) {
                    const uint32_t bits = encode(samples[row * frames + done + k] * scale);
                    std::memcpy(&mixed[k * frame_bytes + (first + row) * encoding_.bytes], &bits,
                                encoding_.bytes);
                }
            }
            file_.write(offset, mixed.data(), std::ssize(mixed));
        }
    }

    uint32_t encode(double sample) {
        if (encoding_.is_float) {
            return std::bit_cast<uint32_t>(static_cast<float>(sample));
        }
        if (std::isnan(sample)) {
            throw failure("a sample for '", file_.name(), "' is NaN, which ", encoding_.name,
                          " cannot hold; map it with where(isnan(x), 0, x)");
        }
        clipped_ += std::abs(sample) > 1 ? 1 : 0;
        peak_ = std::max(peak_, std::abs(sample));
        return static_cast<uint32_t>(
            std::llrint(std::clamp(sample * full_scale_, -full_scale_, full_scale_ - 1)));
    }

    Stage stage_;
    File file_;
    Encoding encoding_;
    int64_t channels_;
    double full_scale_;
    int64_t start_ = 0;
    int64_t clipped_ = 0;
    double peak_ = 0;
};

} // namespace

clw_format with_wav_writer(clw_format format) { return with_writer<WavWriter>(format); }

} // namespace clweave::io
