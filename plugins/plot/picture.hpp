// The two kinds of picture. Each thins regions as they come, to the same result in any order.
#pragma once

#include "frame.hpp"

namespace clweave::plot {

class Picture {
  public:
    virtual ~Picture() = default;
    virtual void add(size_t input, const Block& block) = 0;
    virtual void draw(Canvas& canvas) const = 0;

    Strays strays;
};

std::unique_ptr<Picture> make_lines(std::vector<Samples> inputs, const Settings& settings);
std::unique_ptr<Picture> make_heat_map(Samples input, const Settings& settings);

} // namespace clweave::plot
