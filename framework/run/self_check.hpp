// Finding a kernel that the driver has miscompiled, before it touches the user's data.
//
// A command is tried if one of its operations offers an identity (abi/self_check.h). It runs once,
// as built, on random inputs, and the verdict is cached by the driver and the kernels' text.
//
// | The command has | Its results must                       | Or else                            |
// | several nodes   | match the same nodes run apart, which  | they run apart                     |
// |                 | are themselves tried first             |                                    |
// | one node        | satisfy the identity, tested on the    | it is built without optimisation,  |
// |                 | host                                   | and failing that, refused          |
#pragma once

#include "run/loading.hpp"

namespace clweave {

/// As load_plan, and then the self-check if the device wants it. `graph` is that of `chunk`.
std::shared_ptr<const LoadedPlan> load_checked_plan(ChunkGraph graph, const Chunk& chunk,
                                                    Context& context, Lane& lane,
                                                    const Concessions& concessions);

} // namespace clweave
