// Rank 0 plans the job and knows where each piece lies. The others run its tasks, keep the results,
// and fetch what they lack from one another.
//
// A follower first sends its devices, or an error. Rank 0 then sends orders:
//
// | schedule, array, holding, draft | Give the rank an object, under an id                      |
// | forget                          | Those objects have died on rank 0                         |
// | task                            | Runs a batch of chunks                                    |
// | inspect                         | Describes a source's files, to compare them with rank 0's |
// | close, rest, count, quit        | Close a draft; free idle lanes; give the traffic; end     |
//
// An order that has a "topic" is answered there.
#pragma once

#include "cluster/exchange.hpp"

namespace clweave {

/// For rank 0: the devices of all the other ranks. Fails with the cause if one of them has none.
Workers remote_workers(const std::shared_ptr<RankExchange>& exchange);

/// For rank 0: adds each rank's traffic so far, and the spans of its fetches.
void add_traffic(RankExchange& exchange, Measurements& measured);

/// For rank 0: ends the other ranks' `follow`.
void dismiss(Mailbox& mailbox);

/// For the other ranks: runs the tasks that come, on the devices that `open` gives.
void follow(const std::shared_ptr<RankExchange>& exchange, const std::function<Workers()>& open,
            const std::vector<std::string>& plugin_folders);

} // namespace clweave
