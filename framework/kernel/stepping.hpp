// Running a loop's steps inside one kernel.
#pragma once

#include "kernel/fused_group.hpp"

namespace clweave {

/// Whether each row of the next values needs only the same row of the carried arrays, so that a
/// work-group can take its rows through many steps and wait for no other. In a group of points
/// alone, each element is a row.
bool stays_within_rows(const FusedGroup& group);

/// The text before and after one step's statements; both are empty without `group.feedback`.
/// `is_idle` is a condition that holds for the work-items that have no row.
std::pair<std::string, std::string> step_loop(const FusedGroup& group, const std::string& is_idle,
                                              bool needs_barrier);

} // namespace clweave
