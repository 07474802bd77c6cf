// Writing SigMF: the pair of files, or an archive of them.
#include "../archive/archive.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
#include "../common/sample_writer.hpp"

#include <nlohmann/json.hpp>

namespace clweave::io {
namespace {

/// By default, one that keeps every bit.
Encoding sigmf_encoding(const Stage& stage) {
    std::vector<Encoding> all{
        {"float32", 4, true}, {"float64", 8, true}, {"pcm8", 1}, {"pcm16", 2}, {"pcm32", 4}};
    const Dtype dtype = stage.input().dtype;
    std::swap(all[0], all[dtype == Dtype::int16 ? 3 : is_double(dtype) ? 1 : 0]);
    return choose_encoding(stage, all);
}

std::string sigmf_metadata(const Stage& stage) {
    const ArrayType& x = stage.input();
    const Encoding encoding = sigmf_encoding(stage);
    nlohmann::json meta;
    nlohmann::json& global = meta["global"];
    global["core:version"] = "1.0.0";
    global["core:datatype"] = cat(is_complex(x.dtype) ? 'c' : 'r', encoding.is_float ? 'f' : 'i',
                                  8 * encoding.bytes, encoding.bytes == 1 ? "" : "_le");
    global["core:num_channels"] = channels_of(x);
    if (const double rate = output_rate(stage); rate != 0) {
        global["core:sample_rate"] = rate;
    }
    meta["captures"][0]["core:sample_start"] = 0;
    if (const Axis& axis = x.axes.back();
        is_complex(x.dtype) && axis.unit == "s" && axis.centre != 0) {
        meta["captures"][0]["core:frequency"] = axis.centre;
    }
    meta["annotations"] = nlohmann::json::array();
    return meta.dump(2) + '\n';
}

/// Writes one file, of the kind that its name tells.
class SigmfWriter : public Sink {
  public:
    static void check(const FormatFile& file) {
        if (const Dtype dtype = file.stage.input().dtype;
            !is_floating(dtype) && dtype != Dtype::int16) {
            throw bad_file(file.name, "cannot hold ", dtype,
                           "; cast the samples to a floating dtype");
        }
        require_channels(file, 1 << 16);
        sigmf_encoding(file.stage);
    }

    explicit SigmfWriter(const FormatFile& file)
        : stage_(file.stage),
          body_(file, lower_case(file.name).ends_with(".sigmf-meta")
                          ? 0
                          : encoded_bytes(stage_.input(), sigmf_encoding(stage_))) {
        const std::string name = lower_case(file.name);
        if (name.ends_with(".sigmf-meta")) {
            body_.file().write(0, sigmf_metadata(stage_));
            return;
        }
        if (!name.ends_with(".sigmf-data")) {
            member_.emplace(file.name);
        }
        samples_.emplace(stage_, member_ ? *member_ : body_, sigmf_encoding(stage_),
                         channels_of(stage_.input()));
    }

    void write(const std::vector<Block>& inputs) override {
        if (samples_) {
            samples_->write(inputs[0]);
        }
    }

    void finish() override {
        if (samples_) {
            samples_->warn_of_clipping();
        }
        if (member_) {
            const std::string& name = body_.file().name();
            const File meta = File::temporary(name);
            meta.write(0, sigmf_metadata(stage_));
            const std::string base = name.substr(name.rfind('/') + 1);
            const size_t dot = base.rfind('.');
            const std::string stem =
                dot == base.npos || base[0] == '.' ? "recording" : base.substr(0, dot);
            const std::string path = cat(stem, '/', stem);
            write_tar(body_.file(),
                      {{path + ".sigmf-meta", &meta}, {path + ".sigmf-data", &member_->file()}});
        }
        body_.close();
    }

  private:
    Stage stage_;
    Body body_;
    std::optional<Body> member_; ///< an archive's samples, until the end
    std::optional<SampleWriter> samples_;
};

} // namespace

clw_format with_sigmf_writer(clw_format format) { return with_writer<SigmfWriter>(format); }

} // namespace clweave::io
