#include "graph/listing.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

std::string axis_text(const ArrayType& type) {
    for (size_t axis = type.axes.size(); axis-- > 0;) {
        if (const Axis& own = type.axes[axis]; !own.unit.empty()) {
            return fmt::format(", step {:.6g} {}{}", own.step, own.unit,
                               axis + 1 == type.axes.size() ? "" : cat(" on axis ", axis));
        }
    }
    return "";
}

} // namespace

std::string types_text(const Graph& graph, const std::vector<ArrayId>& arrays) {
    std::vector<std::string> types;
    for (const ArrayId array : arrays) {
        types.push_back(to_string(graph.arrays[array]));
    }
    return join(types);
}

std::string stages_text(const Graph& graph) {
    std::string text;
    for (const auto& [origin, outputs] : *graph.written) {
        const StageNumber number = origin->full_number();
        const auto head =
            cat(number.size() == 1 ? fmt::format("{:4}", origin->number)
                                   : std::string(2 * number.size() + 2, ' ') + number_text(number),
                "  ", origin->operation, origin->id.empty() ? "" : cat(" (", origin->id, ')'));
        text += outputs.empty() ? head + '\n'
                                : fmt::format("{:<28} {}{}\n", head, types_text(graph, outputs),
                                              axis_text(graph.arrays[outputs[0]]));
    }
    return text;
}

} // namespace clweave
