// Pieces of arrays on their way from the rank that holds them to the rank that reads them.
#pragma once

#include "cluster/mailbox.hpp"

namespace clweave {

/// Each rank has one. It answers the others' reads on threads of its own. Thread-safe.
class RankExchange {
  public:
    /// A rank, and a place among its workers.
    using DeviceAt = std::pair<int, size_t>;

    RankExchange(std::shared_ptr<Mailbox> box, bool traces);
    RankExchange(const RankExchange&) = delete;
    RankExchange& operator=(const RankExchange&) = delete;
    ~RankExchange();

    /// Lets the other ranks read the array, for as long as something else keeps it.
    void offer(int64_t id, const std::shared_ptr<const StoredArray>& array);

    /// See RemoteArray::request.
    RemoteArray::Answer request(int rank, int64_t id, const std::vector<Region>& boxes);

    /// What `action` gives, or else a message with its error, and the devices that are lost.
    Message attempt(const std::function<Message()>& action);

    /// Waits for an answer that `attempt` made on another rank, and throws its error.
    Message answer(int64_t topic);

    /// The spans of this rank's fetches, if it traces.
    std::vector<Span> take_spans();

    const std::shared_ptr<Mailbox> mailbox;
    /// Set these before the first task. One finds a device of this rank whose pieces could not be
    /// read, and one is told of any rank's.
    std::function<std::optional<size_t>()> find_lost;
    std::function<void(const DeviceAt&)> on_lost;

  private:
    Payload read(const wire::Json& request);

    bool traces_;
    std::mutex mutex_;
    std::map<int64_t, std::weak_ptr<const StoredArray>> offered_;
    std::set<DeviceAt> lost_;
    std::vector<Span> spans_;
    std::vector<std::jthread> servers_;
};

class FetchedArray : public RemoteArray {
  public:
    FetchedArray(std::shared_ptr<RankExchange> exchange, int holder, int64_t number)
        : RemoteArray(holder, number), exchange_(std::move(exchange)) {}

    [[nodiscard]] Answer request(const std::vector<Region>& boxes) const override {
        return exchange_->request(rank, id, boxes);
    }

  private:
    std::shared_ptr<RankExchange> exchange_;
};

} // namespace clweave
