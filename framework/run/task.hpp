// What a worker is asked to do for one region, and what it gives back.
#pragma once

#include "checkpoint/journal.hpp"
#include "run/measurements.hpp"
#include "schedule/schedule.hpp"
#include "store/directory.hpp"
#include "store/shared_draft.hpp"

namespace clweave {

struct ExecuteOptions {
    int repeat = 1;     ///< how often the kernels run; data moves once
    bool trace = false; ///< whether to keep spans
    /// Fills each buffer and a margin after it with a pattern, and fails a kernel that wrote to the
    /// margin or left an element of its result as it was.
    bool guard_buffers = false;
};

/// The steps of a loop that a task runs.
struct LoopSteps {
    int64_t first = 0;
    int64_t count = 1;
    std::set<ArrayId> stacked; ///< targets that get an entry on their first axis from each step
};

/// What a device gives up so that a chunk's kernels build and fit.
struct Concessions {
    int64_t max_group_size = INT64_MAX;
    int64_t local_bytes = INT64_MAX;
    std::set<StageNumber> apart;                         ///< see FusionOptions
    std::vector<std::pair<std::string, Place>> warnings; ///< for the user, once the kernels build
};

/// A kernel did not build or fit, and might with these concessions.
struct KernelRefusal : Error {
    KernelRefusal(const Error& why, Concessions more) : Error(why), needed(std::move(more)) {}

    Concessions needed;
};

struct Task {
    std::shared_ptr<const Schedule> schedule;
    size_t phase = 0;
    std::optional<Region> region; ///< of the targets; absent if they come whole
    LoopSteps steps;
    ExecuteOptions execute;
    Concessions concessions;
    bool builds_only = false;
    bool is_timed = true; ///< false saves a few microseconds for each launch

    int64_t room = 0;           ///< bytes of the device that stored pieces may hold in all
    std::set<ArrayId> may_stay; ///< targets that stay on the device while there is room
    std::set<ArrayId> fetched;  ///< targets that the host needs even if they stay
    bool caches_loads = false;  ///< whether later tasks will load the same whole arrays
    bool is_shared = false;     ///< whether other workers may read the results that stay
    std::set<ArrayId> rereads;  ///< see StoredArray::read_and_keep

    /// What only a worker on another rank looks at.
    struct Afar {
        std::vector<Region> further; ///< the regions of a batch's other chunks
        Arrays kept;                 ///< targets whose pieces stay on that rank
        std::multimap<ArrayId, std::shared_ptr<const SharedDraft>> drafts; ///< that it may write
        std::set<ArrayId> returned; ///< targets that this process needs in any case
    };
    Afar afar;
};

/// What a task loads from.
struct Inputs {
    std::shared_ptr<Directory> directory;
    Arrays arrays;
};

/// One of a chunk's results. It is on the host, on the device, on another rank, or in several of
/// those. It is in none if its rank has written it to all the drafts that need it.
struct ResultPiece {
    ArrayId array; ///< of the whole graph
    Region region;
    std::shared_ptr<std::byte> data; ///< may be the device's own memory, so drop it soon
    std::shared_ptr<const DeviceBuffer> buffer;
    std::shared_ptr<const RemoteArray> remote;
};

struct Outcome {
    /// The targets' pieces in turn, and again for each further chunk of a batch, or part of a chunk
    /// that had to shrink.
    std::vector<ResultPiece> pieces;
    Measurements measured;
    double ms = 0;   ///< without planning and building
    Choices tunings; ///< those that the device has consulted
};

/// Takes the share of a task that is done. It may throw, to end the task.
using TaskProgress = std::function<void(double)>;

} // namespace clweave
