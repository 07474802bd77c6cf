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

/// A box of an array, and which rank's array holds it; see StoredPiece.
struct Placed {
    Region region;
    int rank = 0;
    int64_t id = 0;
    Shape offset;
};

struct PlacedArray {
    ArrayType type;
    StoredLayout layout;
    std::vector<Placed> boxes;
};

Json encode(const PlacedArray& array);
PlacedArray decode_array(const Json& json);

/// A task, with the ids by which a rank knows the objects that it needs.
struct Order {
    Task task;
    int64_t schedule = 0;
    size_t device = 0;
    size_t lane = 0;
    std::map<ArrayId, int64_t> arrays; ///< that it loads, but for the sources
    std::map<ArrayId, int64_t> kept;
    std::vector<std::pair<ArrayId, int64_t>> drafts;
};

Json encode(const Order& order);
Order decode_order(const Json& json);

Json encode(const std::vector<Region>& regions);
std::vector<Region> decode_regions(const Json& json);

Json encode(const DraftPlace& place);
DraftPlace decode_place(const Json& json);

Json encode(const WorkerInfo& info);
WorkerInfo decode_info(const Json& json);

Json encode(const Error& error);

/// Throws an error that came from a rank.
[[noreturn]] void throw_error(const Json& json, int rank);

/// The pieces go without their data.
Json encode(const Outcome& outcome);
Outcome decode_outcome(const Json& json);

} // namespace clweave::wire
