// What surrounds the data: title, legend, rulers, colour bar and note.
#pragma once

#include "canvas.hpp"
#include "ruler.hpp"

namespace clweave::plot {

struct Key {
    std::string name;
    Rgb colour;
};

struct Frame {
    Ruler x;
    Ruler y;                  ///< from the bottom up
    std::optional<Ruler> bar; ///< a heat map's; without one there is a grid
    std::vector<Key> legend;
    std::string note;

    /// Returns the box that is left for the data, in whole pixels.
    Box draw(Canvas& canvas, const Settings& settings) const;
};

} // namespace clweave::plot
