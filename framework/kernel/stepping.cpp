#include "kernel/stepping.hpp"

#include "core/template.hpp"
#include "kernel/offsets.hpp"
#include "kernels.hpp"

namespace clweave {

bool FusedGroup::takes_steps() const {
    return !feedback.empty() || std::ranges::any_of(arrays, [](const FusedArray& array) {
        return array.point && mentions(*array.point, "clw_loop_step");
    });
}

bool stays_within_rows(const FusedGroup& group) {
    const int frame = group.outputs.at(0);
    int64_t rows = group[frame].type.count();
    if (group[frame].row) {
        const ArrayType& input = group[group[frame].inputs[0]].type;
        rows = input.count() / std::max<int64_t>(input.shape.back(), 1);
    }
    const auto lines_up = [&](const ArrayType& input, const ArrayType& result) {
        const bool one_for_each_row = group[frame].row && input.count() == rows &&
                                      (input.rank() == 0 || input.shape.back() == 1) &&
                                      result.rank() > 0 &&
                                      result.count() == rows * result.shape.back();
        return input.count() == result.count() || one_for_each_row;
    };
    std::vector<bool> varies(group.size());
    for (int k = 0; k < group.size(); ++k) {
        const FusedArray& array = group[k];
        varies[k] = group.feedback.contains(k);
        if (array.fold || (array.stored && array.frame != frame)) {
            return false;
        }
        for (const int input : array.inputs) {
            if (varies[input] && array.point &&
                (array.point->form == CLW_POINT_GATHER ||
                 !lines_up(group[input].type, array.type))) {
                return false;
            }
            varies[k] = varies[k] || varies[input];
        }
    }
    return rows > 0;
}

std::pair<std::string, std::string> step_loop(const FusedGroup& group, const std::string& is_idle,
                                              bool needs_barrier) {
    if (group.feedback.empty()) {
        return {};
    }
    std::string choices;
    std::string shadows;
    for (const auto& [carried, next] : group.feedback) {
        const auto type = opencl_type(group[next].type.dtype);
        choices += fill_template(kernels::step_buffers,
                                 {{"type", type}, {"carried", carried}, {"next", next}});
        shadows += cat("global const ", type, "* const clw_m", carried, " = clw_from", carried,
                       ";\nglobal ", type, "* const clw_m", next, " = clw_to", next, ";\n");
    }
    return {fill_template(kernels::step_loop,
                          {{"is_idle", is_idle}, {"choices", choices}, {"shadows", shadows}}),
            cat("\n}\n",
                needs_barrier ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n" : "",
                '}')};
}

} // namespace clweave
