#include "sample_writer.hpp"

#include "formats.hpp"

#include <clweave/sdk/suggest.hpp>

#include <cmath>
#include <cstring>

namespace clweave::io {

Encoding choose_encoding(const Stage& stage, const std::vector<Encoding>& encodings) {
    std::vector<std::string> names;
    for (const Encoding& encoding : encodings) {
        if (!stage.has("encoding") || encoding.name == stage.text("encoding")) {
            return encoding;
        }
        names.emplace_back(encoding.name);
    }
    const std::string& name = stage.text("encoding");
    throw invalid("unknown encoding '", name, "'", suggest(name, names)).at("encoding");
}

// A time axis knows better than the signal's rate, which thinning or framing may leave as it was.
double output_rate(const Stage& stage) {
    if (stage.has("rate")) {
        return stage.real("rate");
    }
    const ArrayType& x = stage.input();
    const double step = std::abs(x.axes.back().step);
    return x.axes.back().unit != "s" || (x.rate != 0 && 1 / x.rate == step) ? x.rate : 1 / step;
}

void require_channels(const FormatFile& file, int64_t most) {
    require_one_input(file);
    const ArrayType& x = file.stage.input();
    if (x.rank() < 1 || x.rank() > 2 || channels_of(x) == 0 || channels_of(x) > most) {
        throw bad_file(
            file.name, "cannot hold the shape ", shape_text(x.shape),
            "; transpose or reshape it to [samples], or to [channels, samples] with 1 to ", most,
            " channels");
    }
    if (x.axes.front().unit == "s" && x.axes.back().unit != "s") {
        throw bad_file(file.name,
                       "takes [channels, samples], but time runs along the first axis of ", x,
                       "; transpose it");
    }
}

SampleWriter::SampleWriter(const Stage& stage, Body body, Encoding encoding, int64_t channels)
    : stage_(stage), body_(std::move(body)), encoding_(encoding), channels_(channels),
      parts_(is_complex(stage.input().dtype) ? 2 : 1),
      full_scale_(std::ldexp(1.0, static_cast<int>(8 * encoding.bytes - 1))) {
    if (body_.is_live() && channels > 1 && stage.input().known()) {
        unfinished_ = File::temporary(body_.file().name());
    }
}

void SampleWriter::write(const std::vector<Block>& inputs) {
    const Block& block = inputs[0];
    const ArrayType& x = stage_.input();
    const auto write_part = x.dtype == Dtype::int16 ? &SampleWriter::write_as<int16_t>
                            : is_double(x.dtype)    ? &SampleWriter::write_as<double>
                                                    : &SampleWriter::write_as<float>;
    count_ += block.region.count();
    if (channels_ > 1) {
        (this->*write_part)(block.region, block.data);
        return;
    }
    for_each_run(block.region, x.shape, [&](int64_t index, int64_t done, int64_t count) {
        (this->*write_part)({{0, index}, {1, count}}, block.data + done * size_of(x.dtype));
    });
}

void SampleWriter::finish() {
    body_.close();
    if (clipped_ > 0) {
        stage_.warn(clipped_, " of ", count_ * parts_,
                    parts_ == 1 ? " samples" : " parts of samples", " were clipped in '",
                    body_.file().name(), "' (the peak is ", static_cast<float>(peak_),
                    "); scale them to [-1, 1], or write floating samples");
    }
}

template <class T> void SampleWriter::write_as(const Region& region, const std::byte* data) {
    constexpr int64_t block_samples = 1 << 16;
    constexpr double scale = std::is_integral_v<T> ? 0x1p-15 : 1;
    const int64_t frames = region.shape[1];
    const int64_t sample_bytes = parts_ * encoding_.bytes;
    const int64_t frame_bytes = channels_ * sample_bytes;
    const int64_t step = ceil_div(block_samples, channels_);
    std::vector<std::byte> mixed;
    for (int64_t done = 0; done < frames; done += step) {
        const int64_t count = std::min(step, frames - done);
        const int64_t offset = (region.start[1] + done) * frame_bytes;
        mixed.resize(count * frame_bytes);
        if (region.shape[0] < channels_ && body_.is_live()) {
            unfinished_.read_some(offset, mixed.data(), std::ssize(mixed));
        } else if (region.shape[0] < channels_) {
            body_.file().read_some(body_.start() + offset, mixed.data(), std::ssize(mixed));
        }
        for (int64_t row = 0; row < region.shape[0]; ++row) {
            const T* from = reinterpret_cast<const T*>(data) + (row * frames + done) * parts_;
            for (int64_t k = 0; k < count; ++k) {
                std::byte* to = &mixed[k * frame_bytes + (region.start[0] + row) * sample_bytes];
                for (int64_t part = 0; part < parts_; ++part) {
                    const uint64_t bits = encode(*from++ * scale);
                    std::memcpy(to + part * encoding_.bytes, &bits, encoding_.bytes);
                }
            }
        }
        if (body_.is_live() && region.end(0) < channels_) {
            unfinished_.write(offset, mixed.data(), std::ssize(mixed));
        } else {
            body_.write(offset, mixed.data(), std::ssize(mixed));
        }
    }
}

uint64_t SampleWriter::encode(double sample) {
    if (encoding_.is_float) {
        return encoding_.bytes == sizeof sample
                   ? std::bit_cast<uint64_t>(sample)
                   : std::bit_cast<uint32_t>(static_cast<float>(sample));
    }
    if (std::isnan(sample)) {
        throw failure("a sample for '", body_.file().name(), "' is NaN, which ", encoding_.name,
                      " cannot hold; map it with where(isnan(x), 0, x)");
    }
    clipped_ += std::abs(sample) > 1 ? 1 : 0;
    peak_ = std::max(peak_, std::abs(sample));
    const double least = encoding_.zero == 0 ? -full_scale_ : 0;
    return std::llrint(
        std::clamp(sample * full_scale_ + encoding_.zero, least, least + 2 * full_scale_ - 1));
}

} // namespace clweave::io
