// A source: an operation that runs on the host, and is asked for its array region by region.
#include <clweave/sdk.hpp>

#include <filesystem>
#include <fstream>

using namespace clweave;

namespace {

// A binary PGM file is "P5", its width, height and largest value as text, one blank, and its rows.
class Image : public Source {
  public:
    explicit Image(const Stage& stage) : path_(stage.text("path")), file_(path_, std::ios::binary) {
        if (!file_) {
            throw invalid("cannot open ", path_).at("path");
        }
        file_.imbue(std::locale::classic());
        const bool is_binary_pgm = file_.get() == 'P' && file_.get() == '5';
        const int64_t width = number();
        shape_ = {number(), width};
        if (!is_binary_pgm || number() > 255 || file_.get() == EOF) {
            throw invalid(path_, " is not a binary PGM image with 8 bits a pixel").at("path");
        }
        start_ = file_.tellg();
        if (std::cmp_not_equal(std::filesystem::file_size(path_), start_ + type().bytes())) {
            throw invalid(path_, " does not hold exactly ", shape_text(shape_), " pixels")
                .at("path");
        }
    }

    [[nodiscard]] ArrayType type() const { return {Dtype::uint8, shape_}; }

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        for_each_run(region, shape_, [&](int64_t in_file, int64_t in_region, int64_t count) {
            if (!file_.seekg(start_ + in_file)
                     .read(reinterpret_cast<char*>(data) + in_region, count)) {
                throw failure("cannot read ", path_);
            }
        });
        return std::nullopt;
    }

  private:
    // The header's next number, past any comments. A bad one fails the stream.
    int64_t number() {
        while ((file_ >> std::ws).peek() == '#') {
            file_.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        }
        int64_t value = 0;
        if (file_ >> value; value <= 0) {
            file_.setstate(std::ios::failbit);
        }
        return value;
    }

    std::string path_;
    std::ifstream file_;
    Shape shape_;
    int64_t start_ = 0;
};

std::unique_ptr<Source> open_image(const Stage& stage) {
    auto image = std::make_unique<Image>(stage);
    if (image->type().shape != stage.output().shape) {
        throw failure(stage.text("path"), " has changed its size since the job began");
    }
    return image;
}

} // namespace

CLWEAVE_PLUGIN("pgm", "1.0.0", plugin) {
    plugin.operation("pgm", "Reads a binary PGM image as uint8[height, width].")
        .required<std::string>("path", "The file")
        .infer([](const Stage& stage) { return Image(stage).type(); })
        .source(open_image)
        .example("[{op: pgm, path: $pipeline_dir/sample.pgm}]");
}
