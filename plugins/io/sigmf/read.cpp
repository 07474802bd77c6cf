// SigMF recordings: NAME.sigmf-meta, in JSON, describes the samples in NAME.sigmf-data.
// An archive holds such pairs.
#include "../archive/archive.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
#include "../common/sample_code.hpp"

#include <cmath>

#include <nlohmann/json.hpp>
#include <unistd.h>

namespace clweave::io {
namespace {

using Json = nlohmann::json;

bool is_sigmf_pair(const std::string& path) {
    return lower_case(path).ends_with(".sigmf-meta") || lower_case(path).ends_with(".sigmf-data");
}

/// The recording's file of that kind, "meta" or "data", with its extension in either case.
std::string sigmf_file(const std::string& path, std::string_view kind) {
    const std::string stem = path.substr(0, path.rfind('.'));
    std::string usual = cat(stem, ".sigmf-", kind);
    const std::string upper = cat(stem, kind == "meta" ? ".SIGMF-META" : ".SIGMF-DATA");
    for (const std::string& spelling : {path, usual, upper}) {
        if (lower_case(spelling) == lower_case(usual) && access(spelling.c_str(), F_OK) == 0) {
            return spelling;
        }
    }
    return usual;
}

/// The fields of a .sigmf-meta file that bear on the samples.
class SigmfMeta {
  public:
    explicit SigmfMeta(const Entry& file) : name_(file.name()) {
        constexpr int64_t largest = 256 << 20;
        constexpr int deepest = 64;
        if (file.member().bytes > largest) {
            throw bad_file(name_, "is larger than 256 MiB; remove some annotations");
        }
        try {
            root_ = Json::parse(file.peek(largest), [&](int depth, Json::parse_event_t event,
                                                        const Json& value) {
                if (depth > deepest) {
                    throw bad_file(name_, "is nested more than ", deepest, " deep; correct it");
                }
                return depth != 1 || event != Json::parse_event_t::key || value != "annotations";
            });
        } catch (const Json::exception& error) {
            const std::string_view cause = error.what();
            throw bad_file(name_, "is not JSON in UTF-8: ",
                           printable(cause.substr(cause.find(' ') + 1, 200)), "; correct it");
        }
    }

    [[nodiscard]] const Json& global() const { return member(root_, "global"); }
    [[nodiscard]] const Json& captures() const { return member(root_, "captures"); }

    [[nodiscard]] std::string text(const char* key) const {
        const Json& value = member(global(), key);
        if (!value.is_null() && !value.is_string()) {
            throw wrong(key, "text");
        }
        return value.is_null() ? "" : value.get<std::string>();
    }

    [[nodiscard]] double number(const Json& object, const char* key, double fallback,
                                double least) const {
        const Json& value = member(object, key);
        if (!value.is_null() && (!value.is_number() || value.get<double>() < least)) {
            throw wrong(key, least < 0 ? "a number" : cat("a number of at least ", least));
        }
        return value.is_null() ? fallback : value.get<double>();
    }

    [[nodiscard]] int64_t count(const Json& object, const char* key, double least = 0) const {
        const double value = number(object, key, least, least);
        if (value != std::trunc(value) || value > 0x1p53) {
            throw wrong(key, "a whole number below 2^53");
        }
        return static_cast<int64_t>(value);
    }

    /// From a datatype such as "ci16_le".
    [[nodiscard]] SampleCode code() const {
        const std::string name = text("core:datatype");
        for (const Dtype part : {Dtype::int8, Dtype::int16, Dtype::int32, Dtype::uint8,
                                 Dtype::uint16, Dtype::uint32, Dtype::float32, Dtype::float64}) {
            const auto bits = static_cast<int>(8 * size_of(part));
            const std::string plain =
                cat(name.starts_with('c') ? 'c' : 'r', facts(part).name.front(), bits);
            if (name == plain + "_le" || name == plain + "_be" || (name == plain && bits == 8)) {
                return {part, name.starts_with('c'), name.ends_with("_be"),
                        is_unsigned(part) ? std::ldexp(1.0, bits - 1) : 0};
            }
        }
        throw bad_file(name_,
                       name.empty() ? "has no core:datatype under 'global'"
                                    : cat("has the unknown core:datatype ", in_quotes(name)),
                       "; give one such as cf32_le, ci16_le or cu8");
    }

    [[nodiscard]] const std::string& name() const { return name_; }

    static const Json& member(const Json& object, const char* key) {
        static const Json absent;
        const auto found = object.find(key);
        return found == object.end() ? absent : *found;
    }

  private:
    [[nodiscard]] Error wrong(const char* key, const std::string& wanted) const {
        return bad_file(name_, "has a ", key, " that is not ", wanted, "; correct it");
    }

    std::string name_;
    Json root_;
};

/// The path of the samples, given that of either file.
std::string sigmf_data_path(const SigmfMeta& meta, const std::string& given, std::string usual) {
    const std::string dataset = meta.text("core:dataset");
    if (dataset.find_first_of(std::string_view("/\0", 2)) != std::string::npos || dataset == "-") {
        throw bad_file(meta.name(), "has the core:dataset ", in_quotes(dataset),
                       "; give the name of a file in its folder");
    }
    return dataset.empty() ? std::move(usual) : given.substr(0, given.rfind('/') + 1) + dataset;
}

class SigmfReader {
  public:
    explicit SigmfReader(const FormatFile& source) {
        const SigmfMeta meta =
            is_sigmf_pair(source.path) ? open_pair(source) : open_archive(source);
        const double centre = read_captures(meta, source.stage);
        fit_to_size(meta);
        contents_ = code_.contents(source, packed_.shape);
        contents_.sample_axis = packed_.shape.size() == 1 ? 0 : 1;
        contents_.access = samples_->access(source);
        contents_.order = packed_.order();
        contents_.type.rate = meta.number(meta.global(), "core:sample_rate", 0, 0);
        contents_.type.axes.back().centre =
            code_.is_iq && (contents_.type.rate != 0 || source.stage.has("rate")) ? centre : 0;
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        samples_->read(packed_, region, data);
        if (samples_watch_) {
            samples_watch_->require_unchanged();
        }
        code_.decode(data, region.count(), contents_.type.dtype);
        return std::nullopt;
    }

  private:
    SigmfMeta open_pair(const FormatFile& source) {
        if (source.stage.has("dataset")) {
            throw invalid(
                "the option 'dataset' chooses among the recordings of an archive; remove it")
                .at("dataset");
        }
        const std::string name = sigmf_file(source.path, "meta");
        SigmfMeta meta(Entry(name, name));
        code_ = meta.code();
        const std::string path =
            sigmf_data_path(meta, source.path, sigmf_file(source.path, "data"));
        samples_watch_.emplace(path);
        samples_.emplace(path, path);
        source.stage.reads_file(name);
        source.stage.reads_file(path);
        return meta;
    }

    SigmfMeta open_archive(const FormatFile& source) {
        const Archive archive(source);
        const Entry text = archive.choose(source, ".sigmf-meta");
        SigmfMeta meta(text);
        code_ = meta.code();
        const std::string& name = text.member().name;
        const std::string path =
            sigmf_data_path(meta, name, name.substr(0, name.size() - 4) + "data");
        for (const Entry& entry : archive.entries(lower_case(path))) {
            samples_ = entry.member().name.size() == path.size() ? entry : samples_;
        }
        if (!samples_) {
            throw bad_file(source.name, "lacks the samples, '", printable(path), "'");
        }
        return meta;
    }

    /// Returns the frequency that all captures share, or 0.
    double read_captures(const SigmfMeta& meta, const Stage& stage) {
        const Json& captures = meta.captures();
        if (!captures.is_array() && !captures.is_null()) {
            throw bad_file(meta.name(), "has 'captures' that are not a list; correct it");
        }
        double centre = 0;
        bool is_retuned = false;
        for (size_t k = 0; k < captures.size(); ++k) {
            const double frequency = meta.number(captures[k], "core:frequency", 0, -HUGE_VAL);
            const int64_t header = meta.count(captures[k], "core:header_bytes");
            if (k == 0) {
                centre = frequency;
                packed_.offset = header;
            } else if (header != 0) {
                throw bad_file(meta.name(), "has header bytes between its captures; save each "
                                            "capture as a recording of its own");
            }
            is_retuned = is_retuned || frequency != centre;
            last_start_ = meta.count(captures[k], "core:sample_start");
        }
        if (is_retuned && !stage.has("centre")) {
            stage.warn("'", meta.name(),
                       "' has captures at several frequencies, so a spectrum's axis is relative to "
                       "the tuning; set 'centre' to choose one");
        }
        return is_retuned ? 0 : centre;
    }

    void fit_to_size(const SigmfMeta& meta) {
        const int64_t size = samples_->member().bytes;
        const std::string& name = samples_->name();
        const int64_t channels = meta.count(meta.global(), "core:num_channels", 1);
        const int64_t bytes =
            size - packed_.offset - meta.count(meta.global(), "core:trailing_bytes");
        const int64_t frame = channels * size_of(code_.stored());
        if (bytes < 0 || bytes % frame != 0) {
            throw bad_file(name, "is cut off, or is not as '", meta.name(), "' describes it: its ",
                           size, " bytes do not make whole samples of ", frame, " bytes");
        }
        if (last_start_ - meta.count(meta.global(), "core:offset") > bytes / frame) {
            throw bad_file(name, "is cut off, or is not as '", meta.name(),
                           "' describes it: a capture starts at sample ", last_start_,
                           ", but it has ", bytes / frame);
        }
        packed_.shape = channels == 1 ? Shape{bytes / frame} : Shape{channels, bytes / frame};
        packed_.item_bytes = size_of(code_.stored());
        packed_.is_transposed = true;
    }

    SampleCode code_;
    std::optional<Entry> samples_;
    std::optional<FileWatch> samples_watch_; ///< `read` watches only the file that it was given
    Packed packed_;
    int64_t last_start_ = 0;
    Contents contents_;
};

} // namespace

Formats sigmf_formats() {
    // The samples are committed first, so that metadata never describes a file that is absent.
    constexpr const char* pair = "sigmf-data sigmf-meta";
    const clw_format reader = with_reader<SigmfReader>(make_format("sigmf", pair, "dtype dataset"));
    const auto writer = [](const char* extensions, uint32_t flags) {
        return with_sigmf_writer(
            make_format("sigmf", extensions, "", "rate encoding", flags | CLW_FORMAT_YIELDS));
    };
    return {reader, also_for("sigmf sigmf.gz sigmf.xz sigmf.zip", reader),
            writer(pair, CLW_FORMAT_FILE_SET), writer("sigmf", 0)};
}

} // namespace clweave::io
