#include "settings.hpp"

#include <cmath>

namespace clweave::plot {
namespace {

class Words {
  public:
    explicit Words(const Value& words) : words_(&words) {}

    [[nodiscard]] std::vector<std::string> texts(const std::string& name) const {
        std::vector<std::string> found;
        for (const Value& word : words_->items) {
            if (word.text.starts_with(name + '=')) {
                found.push_back(word.text.substr(name.size() + 1));
            }
        }
        return found;
    }

    [[nodiscard]] std::string text(const std::string& name) const { return join(texts(name)); }

    [[nodiscard]] std::vector<double> numbers(const std::string& name) const {
        std::vector<double> found;
        for (const std::string& text : texts(name)) {
            double& number = found.emplace_back(NAN);
            const char* end = text.data() + text.size();
            if (std::from_chars(text.data(), end, number).ptr != end || !std::isfinite(number)) {
                throw invalid("'", name, "' takes finite real numbers, not ", text).at(name);
            }
        }
        return found;
    }

    [[nodiscard]] std::optional<double> limit(const std::string& name, Scale scale) const {
        const auto given = numbers(name);
        if (given.empty()) {
            return std::nullopt;
        }
        if (scale == Scale::log && given[0] <= 0) {
            throw invalid("'", name, "' must be above 0 on a log scale, not ", given[0]).at(name);
        }
        return scale == Scale::log ? std::log10(given[0]) : given[0];
    }

    [[nodiscard]] std::optional<Span> span(const std::string& name) const {
        const auto ends = numbers(name);
        if (ends.empty()) {
            return std::nullopt;
        }
        if (ends.size() != 2 || !std::isnormal(ends[1] - ends[0])) {
            throw invalid("'", name, "' takes two different numbers, as in [-90, 90]").at(name);
        }
        return Span{ends[0], ends[1]};
    }

  private:
    const Value* words_;
};

std::string format_of(const Stage& stage) {
    if (stage.text("format") != "auto") {
        return stage.text("format");
    }
    const std::string& path = stage.text("path");
    std::string extension = path.substr(std::min(path.rfind('.'), path.size()));
    for (char& letter : extension) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    if (extension != ".png" && extension != ".svg" && path != "/dev/null") {
        throw invalid("'", path, "' ends in neither .png nor .svg; rename it, or set 'format'")
            .at("path");
    }
    return extension == ".svg" ? "svg" : "png";
}

} // namespace

Settings::Settings(const Value& words) {
    const Words given(words);
    if (given.text("format").empty()) {
        throw invalid("the format '_plot' is not for `write`; use op: plot").at("format");
    }
    svg = given.text("format") == "svg";
    if (given.text("scale") != "linear") {
        scale = given.text("scale") == "db" ? Scale::db : Scale::log;
    }
    kind = given.text("kind");
    title = given.text("title");
    xlabel = given.text("xlabel");
    ylabel = given.text("ylabel");
    zlabel = given.text("zlabel");
    legend = given.texts("legend");

    const auto size = given.numbers("size");
    if (size.size() != 2 || size[0] < 320 || size[1] < 240 || std::max(size[0], size[1]) > 4096) {
        throw invalid("'size' takes [width, height], from [320, 240] to [4096, 4096]").at("size");
    }
    width = static_cast<int>(size[0]);
    height = static_cast<int>(size[1]);

    rate = given.limit("rate", Scale::linear).value_or(0);
    min = given.limit("min", scale);
    max = given.limit("max", scale);
    if (min && max && *min >= *max) {
        throw invalid("'min' must be below 'max'").at("min");
    }
    xspan = given.span("xspan");
    yspan = given.span("yspan");
}

Value pack_options(const Stage& stage) {
    std::vector<std::string> words{"format=" + format_of(stage)};
    for (const std::string& name : stage.options.keys) {
        if (name == "format" || name == "path") {
            continue;
        }
        const Value& value = stage.value(name);
        for (const Value& item : value.is_list() ? value.items : std::vector<Value>(1, value)) {
            words.push_back(cat(name, '=', item));
        }
    }
    return words;
}

} // namespace clweave::plot
