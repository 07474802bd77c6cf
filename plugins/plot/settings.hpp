// The options of `plot`, and the list of words in which they pass through `write`.
#pragma once

#include <clweave/sdk/stage.hpp>

namespace clweave::plot {

enum class Scale { linear, db, log };

/// May run in either direction.
struct Span {
    double first = 0;
    double last = 1;
};

struct Settings {
    /// Takes the result of `pack_options`, and refuses values that cannot be drawn.
    explicit Settings(const Value& words);

    bool svg = false;
    Scale scale = Scale::linear;
    std::string kind;
    std::string title, xlabel, ylabel, zlabel;
    std::vector<std::string> legend;
    int width = 0, height = 0;
    double rate = 0;
    std::optional<double> min, max; ///< logarithms on a log scale
    std::optional<Span> xspan, yspan;
};

/// "name=value" for each option of a `plot` stage, and for each item of one that is a list.
Value pack_options(const Stage& stage);

} // namespace clweave::plot
