// Choosing among the formats that all plugins offer.
#include "../common/numbers.hpp"
#include "operations.hpp"

#include <clweave/abi/unloaded.h>
#include <clweave/sdk/suggest.hpp>

#include <cstring>

namespace clweave::io {
namespace {

std::vector<std::string> words(const char* list) { return split(text_or_empty(list), ' '); }

bool contains(const std::vector<std::string>& list, const std::string& word) {
    return std::ranges::find(list, word) != list.end();
}

/// Copies, so that the fields which an older plugin's table lacks are zero.
std::vector<clw_format> offered_formats(const Stage& stage, Direction direction) {
    std::vector<clw_format> formats;
    for (const clw_format* offered : stage.services<clw_format>(CLW_SERVICE_FORMAT)) {
        clw_format f{};
        std::memcpy(&f, offered, std::min(sizeof f, offered->struct_size));
        const bool reads = f.probe && f.open_reader && f.read_region && f.close_reader;
        const bool writes =
            f.check_writer && f.open_writer && f.write_region && f.finish_writer && f.close_writer;
        if (f.name != nullptr && (direction == Direction::read ? reads : writes)) {
            formats.push_back(f);
        }
    }
    std::stable_partition(formats.begin(), formats.end(),
                          [](const clw_format& f) { return (f.flags & CLW_FORMAT_YIELDS) == 0; });
    return formats;
}

/// Without those that only another operation uses.
std::vector<std::string> names_of(const std::vector<clw_format>& formats) {
    std::vector<std::string> names;
    for (const clw_format& format : formats) {
        if (format.name[0] != '_' && !contains(names, format.name)) {
            names.emplace_back(format.name);
        }
    }
    return names;
}

/// Lines on the plugins that did not load, one of which may have the format that was asked for.
std::string unloaded_plugins(const Stage& stage) {
    std::string lines;
    for (const char* reason : stage.services<char>(CLW_SERVICE_UNLOADED_PLUGIN)) {
        lines += cat('\n', reason);
    }
    return lines;
}

clw_format by_name(const Stage& stage, const std::vector<clw_format>& formats,
                   const std::string& name, std::string_view verb) {
    for (const clw_format& format : formats) {
        if (format.name == name) {
            return format;
        }
    }
    throw invalid("cannot ", verb, " the format '", name, "'", suggest(name, names_of(formats)),
                  unloaded_plugins(stage))
        .at("format");
}

std::string_view way_out(const std::string& extension, std::string_view verb) {
    const auto is = [&](const char* list) { return contains(words(list), extension); };
    if (verb == "write") {
        return is("svg") ? "draw it with op: plot, or " : "";
    }
    return is("gz bz2 xz zst zip")                    ? "unpack it, or "
           : is("m4a jpg jpeg tif tiff xls xlsx ods") ? "convert it, or "
                                                      : "";
}

clw_format by_extension(const Stage& stage, const std::vector<clw_format>& formats,
                        const std::string& path, std::string_view verb) {
    const std::string file = lower_case(path.substr(path.rfind('/') + 1));
    for (const clw_format& format : formats) {
        for (const std::string& extension : words(format.extensions)) {
            if (file.ends_with('.' + extension)) {
                return format;
            }
        }
    }
    const size_t dot = file.rfind('.');
    throw invalid(dot == std::string::npos
                      ? cat("'", path, "' has no extension to tell its format")
                      : cat("cannot ", verb, " '", path, "': no format has the extension '",
                            file.substr(dot), "'"),
                  "; ", way_out(file.substr(dot + 1), verb),
                  "if it has a known format, set 'format' to one of ", join(names_of(formats)),
                  unloaded_plugins(stage))
        .at("path");
}

void check_options(const Stage& stage, const clw_format& format, Direction direction) {
    const bool reading = direction == Direction::read;
    const auto own = words(reading ? format.read_options : format.write_options);
    const bool keeps_float16 = stage.has("dtype") && stage.dtype("dtype") == Dtype::float16;
    if (keeps_float16 && (format.flags & CLW_FORMAT_FLOAT16) == 0) {
        throw invalid("the ", format.name,
                      " format does not hold float16; remove 'dtype' and add a cast stage")
            .at("dtype");
    }
    for (const std::string& key : stage.options.keys) {
        const bool common = key == "path" || key == "format" || key == "live" ||
                            (key == "dtype" && keeps_float16) ||
                            (reading && (key == "rate" || key == "centre" || key == "sample_axis"));
        if (!common && !contains(own, key)) {
            throw invalid("the option '", key, "' does not apply to the ", format.name,
                          " format; remove it", key == "dtype" ? " and add a cast stage" : "")
                .at(key);
        }
    }
}

} // namespace

std::vector<std::string> output_paths(const clw_format& format, const std::string& path) {
    const size_t stem = path.rfind('.') + 1;
    std::vector<std::string> paths = words(format.extensions);
    const std::string own = lower_case(path.substr(stem));
    if ((format.flags & CLW_FORMAT_FILE_SET) == 0 || !contains(paths, own)) {
        return {path};
    }
    for (std::string& extension : paths) {
        extension = extension == own ? path : path.substr(0, stem) + extension;
    }
    return paths;
}

clw_format choose_format(const Stage& stage, const std::string& path, Direction direction) {
    const auto formats = offered_formats(stage, direction);
    const std::string_view verb = direction == Direction::read ? "read" : "write";
    const clw_format format = stage.has("format")
                                  ? by_name(stage, formats, stage.text("format"), verb)
                              : path == "-" ? by_name(stage, formats, "raw", verb)
                                            : by_extension(stage, formats, path, verb);
    check_options(stage, format, direction);
    if (is_live(stage) && (format.flags & CLW_FORMAT_LIVE) == 0) {
        auto able = formats;
        std::erase_if(able, [](const clw_format& f) { return (f.flags & CLW_FORMAT_LIVE) == 0; });
        throw invalid("the ", format.name,
                      " format cannot be written live; remove 'live', or write ", "one of ",
                      join(names_of(able)))
            .at("live");
    }
    return format;
}

} // namespace clweave::io
