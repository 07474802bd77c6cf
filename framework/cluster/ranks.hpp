// Rank 0 runs the job, and the others lend it their devices.
//
// On topic 0, a follower sends its devices or an error, and at the end a farewell. Rank 0 sends it
// "schedule", "task", "rest", "forget" and "quit"; a task's outcome comes back on the topic that it
// names.
#pragma once

#include "cluster/mailbox.hpp"

namespace clweave {

/// For rank 0: the devices of all the other ranks. Fails with the cause if one of them has none.
Workers remote_workers(const std::shared_ptr<Mailbox>& mailbox);

/// For rank 0: ends the other ranks' `follow`.
void dismiss(Mailbox& mailbox);

/// For the other ranks: runs the tasks that come, on the devices that `open` gives.
void follow(const std::shared_ptr<Mailbox>& mailbox, const std::function<Workers()>& open,
            const std::vector<std::string>& plugin_folders);

} // namespace clweave
