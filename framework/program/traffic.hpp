// What would cross between ranks, worked out from a program alone.
#pragma once

#include "program/program.hpp"

namespace clweave {

/// A table of each rank's bytes, if every chunk runs at its home and every rank sees the outputs'
/// folders. The program was lowered with `planning`, whose workers are shared evenly by its ranks.
std::string traffic_text(const Program& program, const Planning& planning);

} // namespace clweave
