// Searching the candidates that operations offer through the tune extension.
#pragma once

#include "run/local_worker.hpp"

namespace clweave {

/// Times each candidate of each stage on noise of the stage's own shapes, rejects those whose
/// results differ from the default's, and stores the winners. `say` gets each line of the record.
/// Keys in `done` are skipped, and the rest added to it.
void tune_graph(const Graph& graph, const std::shared_ptr<LocalWorker>& worker,
                std::set<std::string>& done, const std::function<void(const std::string&)>& say);

/// The pipelines of usual sizes that the loaded operations offer.
std::vector<std::string> tuning_workloads(const Registry& registry, const Device& device);

} // namespace clweave
