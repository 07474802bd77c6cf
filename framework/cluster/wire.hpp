// The values that cross between ranks. All ranks run one build, so nothing here is a stable format.
#pragma once

#include "run/worker.hpp"

#include <nlohmann/json.hpp>

namespace clweave::wire {

using Json = nlohmann::json;

/// Given arrays go without their data.
Json encode(const Schedule& schedule);

/// Loads into `registry` those of the sender's plugins that it lacks.
Schedule decode_schedule(const Json& json, Registry registry);

/// Without its schedule. Its results all come back, so none may stay on the device.
Json encode(const Task& task);
Task decode_task(const Json& json);

Json encode(const WorkerInfo& info);
WorkerInfo decode_info(const Json& json);

Json encode(const Error& error);

/// Throws an error that came from a rank, as the type that it had there.
[[noreturn]] void throw_error(const Json& json, int rank);

Json encode(const ResultPiece& piece, Dtype dtype);
ResultPiece decode_piece(Json& json);

Json encode(const Outcome& outcome, const Graph& graph);
Outcome decode_outcome(Json& json);

} // namespace clweave::wire
