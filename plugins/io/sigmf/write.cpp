// Writing SigMF: the pair of files, or an archive of them.
#include "../archive/archive.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
#include "../common/sample_writer.hpp"

#include <filesystem>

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

    explicit SigmfWriter(const FormatFile& file) : file_(file) {
        const ArrayType& x = file.stage.input();
        const Encoding encoding = sigmf_encoding(file.stage);
        if (!is("sigmf-meta")) {
            const int64_t bytes = encoded_bytes(x, encoding);
            file.require_room(bytes);
            // An archive's samples wait in a temporary file.
            samples_.emplace(file.stage,
                             is("sigmf-data") ? Body(file, 0) : Body::temporary(file, bytes),
                             encoding, channels_of(x));
        }
    }

    void write(const std::vector<Block>& inputs) override {
        if (samples_) {
            samples_->write(inputs);
        }
    }

    void finish() override {
        if (!is("sigmf-data")) {
            File target = File::for_writing(file_.path, file_.name);
            if (samples_) {
                write_archive(target);
            } else {
                target.write(0, sigmf_metadata(file_.stage));
            }
            target.close();
        }
        if (samples_) {
            samples_->finish();
        }
    }

  private:
    [[nodiscard]] bool is(std::string_view extension) const {
        return lower_case(file_.name).ends_with(cat('.', extension));
    }

    void write_archive(const File& target) const {
        const File meta = File::temporary(file_.name);
        meta.write(0, sigmf_metadata(file_.stage));
        const std::filesystem::path name = file_.name;
        const std::string stem =
            name.has_extension() && name.stem().string()[0] != '.' ? name.stem() : "recording";
        const std::string path = cat(stem, '/', stem);
        write_tar(target,
                  {{path + ".sigmf-meta", &meta}, {path + ".sigmf-data", &samples_->file()}});
    }

    FormatFile file_;
    std::optional<SampleWriter> samples_;
};

} // namespace

clw_format with_sigmf_writer(clw_format format) { return with_writer<SigmfWriter>(format); }

} // namespace clweave::io
