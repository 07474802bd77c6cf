// The values that cross between ranks. All ranks run one build, so nothing here is a stable format.
#pragma once

#include "run/worker.hpp"

#include <nlohmann/json.hpp>

namespace clweave::wire {

using Json = nlohmann::json;

/// Given arrays go without their data.
Json encode(const Work& work);

/// Loads into `registry` those of the sender's plugins that it lacks.
Work decode_work(const Json& json, Registry registry);

Json encode(const DeviceModel& model);
DeviceModel decode_model(const Json& json);

Json encode(const Error& error);
Error decode_error(const Json& json);

Json encode(const ResultPiece& piece, Dtype dtype);
ResultPiece decode_piece(Json& json);

Json encode(const Outcome& outcome, const Graph& graph);
Outcome decode_outcome(Json& json);

} // namespace clweave::wire
