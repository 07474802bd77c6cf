// A task of rank 0, as another rank runs it.
#pragma once

#include "cluster/mailbox.hpp"
#include "run/replanner.hpp"

namespace clweave {

/// A schedule that rank 0 has sent.
struct LentSchedule {
    std::shared_ptr<const Schedule> schedule;
    Arrays sources;
    std::optional<Error> error; ///< if the schedule could not be read
    std::shared_ptr<Replanner> replanner;

    [[nodiscard]] const Graph& graph() const {
        if (error) {
            throw Error(*error);
        }
        return schedule->graph;
    }
};

/// An order, with the objects that its ids stand for.
struct LentTask {
    wire::Order order;
    std::shared_ptr<const LentSchedule> lent;
    Inputs inputs;
    Arrays kept;
    std::multimap<ArrayId, std::shared_ptr<SharedDraft>> drafts;

    /// Runs each chunk, and keeps, writes or returns its results. The reply has the "outcome", and
    /// for each piece its "places": its offset in the payload or -1, and its bytes on the device.
    Message run() const;
};

} // namespace clweave
