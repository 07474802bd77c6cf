// `plot` expands to a `write` in the unlisted format "_plot", so its file appears as any other
// output does. `write` has no options for pictures, and carries them as the words of its `header`.
#include "picture.hpp"

#include <clweave/sdk/format.hpp>
#include <clweave/sdk/plugin.hpp>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <unistd.h>

namespace clweave::plot {
namespace {

Settings carried_settings(const Stage& write) {
    return Settings(write.has("header") ? write.value("header") : Value());
}

class PictureWriter : public Sink {
  public:
    explicit PictureWriter(const FormatFile& file)
        : file_(file), settings_(carried_settings(file.stage)) {
        const std::vector<View> views = views_of(file.stage.inputs, settings_);
        std::vector<Samples> inputs;
        for (size_t k = 0; k < views.size(); ++k) {
            inputs.emplace_back(file.stage.input(k), views[k], settings_.scale);
        }
        picture_ = views[0].is_map ? make_heat_map(inputs[0], settings_)
                                   : make_lines(std::move(inputs), settings_);
    }

    static void check(const FormatFile& file) {
        views_of(file.stage.inputs, carried_settings(file.stage));
    }

    void write(const std::vector<Block>& inputs) override {
        for (size_t k = 0; k < inputs.size(); ++k) {
            picture_->add(k, inputs[k]);
        }
    }

    void finish() override {
        if (picture_->strays.negative > 0) {
            file_.stage.warn("negative values have no logarithm, and '", file_.name, "' leaves ",
                             picture_->strays.negative,
                             " out; map abs2(x) first, or use scale: linear");
        }
        const auto canvas =
            (settings_.svg ? svg_canvas : png_canvas)(settings_.width, settings_.height);
        picture_->draw(*canvas);
        save(canvas->finish());
    }

  private:
    void save(const std::string& bytes) const {
        std::FILE* stream = std::fopen(file_.path.c_str(), "wbe");
        const bool written =
            stream != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
        if ((stream != nullptr && std::fclose(stream) != 0) || !written) {
            throw failure("cannot write '", file_.name,
                          "': ", std::generic_category().message(errno));
        }
    }

    FormatFile file_;
    Settings settings_;
    std::unique_ptr<Picture> picture_;
};

constexpr clw_format picture_format =
    with_writer<PictureWriter>(make_format("_plot", "", "", "header"));

/// `check` does not expand a stage, so `write` is not there to say it.
void require_folder(const std::string& path) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    if (!folder.empty() && access(folder.c_str(), F_OK) != 0 && errno == ENOENT) {
        throw invalid("'", path, "' cannot be written: the folder '", folder, "' does not exist; ",
                      folder.starts_with("~/") ? "only a shell expands ~, so give the full path"
                                               : "create it first")
            .at("path");
    }
}

Outputs infer_plot(const Stage& stage) {
    require_folder(stage.text("path"));
    const View view = views_of(stage.inputs, Settings(pack_options(stage)))[0];
    for (const std::string_view name : {"legend", "zlabel", "yspan"}) {
        if (view.x.slots() > 0 && stage.has(name) && view.is_map == (name == "legend")) {
            stage.warn("'", name, "' has no effect on ", view.is_map ? "a heat map" : "lines",
                       "; remove it, or set 'kind'");
        }
    }
    return {};
}

void expand_plot(const Stage& stage, Subgraph& graph) {
    std::vector<Array> inputs;
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        inputs.push_back(Subgraph::input(port));
    }
    graph.add("write", inputs,
              options({{"path", stage.text("path")},
                       {"format", picture_format.name},
                       {"header", pack_options(stage)}}));
}

void define_plot(Plugin& plugin) {
    plugin
        .operation("plot", "Draws lines or a heat map, with axes in the array's units. Complex "
                           "values are drawn as magnitudes. The file appears whole or not at all.")
        .flags(CLW_OP_UNKNOWN_LENGTH | CLW_OP_WRITES_PATH)
        .input("x", all_types, "At most two axes longer than 1; several inputs are lines",
               CLW_PORT_REPEATED)
        .required<std::string>("path", "The file, or - for standard output")
        .choice("format", {"auto", "png", "svg"}, "By default the extension decides")
        .choice("scale", {"linear", "db", "log"},
                "db is 10 log10(x) of a real power, and 20 log10(abs(x)) of a complex amplitude")
        .choice("kind", {"auto", "lines", "heatmap"},
                "auto draws lines for one axis, or for up to 8 long rows or columns")
        .optional<std::string>("title", "Text above the picture")
        .optional<option::Texts>("legend", "A name for each line")
        .optional<std::string>("xlabel", "The horizontal axis's name, to which its unit is added")
        .optional<std::string>("ylabel", "The vertical axis's name")
        .optional<std::string>("zlabel", "The colour bar's name")
        .optional<double>("min", "The lowest value on the scale, in decibels with db")
        .optional<double>("max", "The highest value on the scale")
        .option<double>("rate", 0,
                        "Samples a second, which puts axes in seconds and hertz; 0 keeps the "
                        "array's own",
                        not_negative)
        .optional<option::Numbers>("xspan", "The first and the last element's positions on the "
                                            "horizontal axis, in place of the array's own")
        .optional<option::Numbers>("yspan", "The same for a heat map's vertical axis")
        .option<Shape>("size", Shape{960, 540}, "Width and height in pixels")
        .infer(infer_plot)
        .expand(expand_plot)
        // The SDK gives an output to every operation that is not a sink.
        .sink([](const Stage&) -> std::unique_ptr<Sink> {
            throw failure("the host ran `plot` without expanding it");
        });
}

} // namespace
} // namespace clweave::plot

CLWEAVE_PLUGIN("plot", "1.0.0", plugin) {
    clweave::plot::define_plot(plugin);
    plugin.service(CLW_SERVICE_FORMAT, &clweave::plot::picture_format);
}
