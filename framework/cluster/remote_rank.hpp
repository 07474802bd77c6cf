// What rank 0 has told another rank.
#pragma once

#include "cluster/exchange.hpp"

namespace clweave {

/// A rank is sent an object when it first needs that, and forgets the object after it has died
/// here. The methods return the object's id.
class RemoteRank final : public Rank {
  public:
    RemoteRank(std::shared_ptr<RankExchange> between, int rank)
        : exchange(std::move(between)), number(rank) {}

    /// `describe` gives the order that creates the object there. Without it, the caller sends one.
    int64_t id_of(const std::shared_ptr<const void>& object,
                  const std::function<wire::Json(int64_t id)>& describe);

    int64_t id_of(const std::shared_ptr<const Schedule>& schedule);

    /// The rank learns where the array's pieces lie, and fetches them as its chunks need them.
    int64_t id_of(const std::shared_ptr<const StoredArray>& array);

    /// Absent if the rank has not been sent it.
    std::optional<int64_t> known_id(const void* object);

    /// The rank reads a source itself. This fails if it would read other data than rank 0.
    void check_source(const std::shared_ptr<const Schedule>& schedule, ArrayId array,
                      const std::shared_ptr<const StoredArray>& source);

    bool open(const std::shared_ptr<const SharedDraft>& draft) override;
    void close(const std::shared_ptr<const SharedDraft>& draft) override;

    void tell(const wire::Json& order) const;

    /// Waits for the answer, and throws the rank's error.
    [[nodiscard]] Message ask(wire::Json order) const;

    const std::shared_ptr<RankExchange> exchange;
    const int number;

  private:
    struct Sent {
        std::weak_ptr<const void> object;
        int64_t id;
    };

    void forget_the_dead();

    std::mutex mutex_;
    std::map<const void*, Sent> sent_;
    std::mutex checking_;
    std::set<std::weak_ptr<const StoredArray>, std::owner_less<>> checked_;
};

} // namespace clweave
