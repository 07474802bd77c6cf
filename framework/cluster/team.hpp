// The devices of a command, on this host and on the other ranks of mpirun or srun.
#pragma once

#include "run/worker.hpp"

namespace clweave {

class RankExchange;

class Team {
  public:
    /// Joins the other ranks, if there are any. `devices` is as for select_devices.
    Team(std::string devices, int64_t memory_cap, bool traces = false);
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;

    /// On rank 0, ends the other ranks.
    ~Team();

    /// On any rank but 0, runs chunks until rank 0 is done, and returns true.
    bool serves(const std::vector<std::string>& plugin_folders);

    [[nodiscard]] bool has_other_ranks() const { return exchange_ != nullptr; }

    /// For rank 0. The devices are found at the first call.
    const Workers& workers();

    /// For rank 0: adds what has crossed between the ranks.
    void add_traffic(Measurements& measured) const;

  private:
    [[nodiscard]] Workers own_workers() const;

    std::string devices_;
    int64_t memory_cap_;
    std::shared_ptr<RankExchange> exchange_; ///< null where there are no other ranks
    Workers workers_;
    std::optional<Error> refusal_; ///< of a rank, which greets only once
};

} // namespace clweave
