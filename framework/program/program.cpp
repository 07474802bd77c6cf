#include "program/program.hpp"

namespace clweave {

double Program::effort() const {
    double sum = 0;
    for (const Step& step : steps) {
        if (const auto* map = std::get_if<Map>(&step.action)) {
            sum += map->phase().effort * static_cast<double>(map->phase().chunks());
        } else if (const auto* repeat = std::get_if<Repeat>(&step.action);
                   repeat != nullptr && repeat->body) {
            sum += repeat->body->effort() * static_cast<double>(repeat->times);
        }
    }
    return sum;
}

std::vector<const Map*> Program::maps() const {
    std::vector<const Map*> all;
    for (const Step& step : steps) {
        if (const auto* map = std::get_if<Map>(&step.action)) {
            all.push_back(map);
        } else if (const auto* repeat = std::get_if<Repeat>(&step.action);
                   repeat != nullptr && repeat->body) {
            std::ranges::copy(repeat->body->maps(), std::back_inserter(all));
        }
    }
    return all;
}

} // namespace clweave
