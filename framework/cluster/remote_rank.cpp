#include "cluster/remote_rank.hpp"

#include "cluster/agreement.hpp"

namespace clweave {

void RemoteRank::tell(const wire::Json& order) const {
    exchange->mailbox->send(number, Mailbox::orders, order);
}

Message RemoteRank::ask(wire::Json order) const {
    return exchange->answer(exchange->mailbox->ask(number, Mailbox::orders, std::move(order)));
}

// It comes before every lookup, so a new object at an old address is never taken for the old one.
void RemoteRank::forget_the_dead() {
    std::vector<int64_t> ids;
    std::erase_if(sent_, [&](const auto& entry) {
        if (!entry.second.object.expired()) {
            return false;
        }
        ids.push_back(entry.second.id);
        return true;
    });
    if (!ids.empty()) {
        tell({{"do", "forget"}, {"ids", ids}});
    }
}

int64_t RemoteRank::id_of(const std::shared_ptr<const void>& object,
                          const std::function<wire::Json(int64_t)>& describe) {
    const std::lock_guard lock(mutex_);
    forget_the_dead();
    if (!sent_.contains(object.get())) {
        const int64_t id = exchange->mailbox->new_number();
        if (describe) {
            wire::Json order = describe(id);
            order["id"] = id;
            tell(order);
        }
        sent_[object.get()] = {object, id};
    }
    return sent_[object.get()].id;
}

std::optional<int64_t> RemoteRank::known_id(const void* object) {
    const std::lock_guard lock(mutex_);
    forget_the_dead();
    const auto found = sent_.find(object);
    return found != sent_.end() ? std::optional(found->second.id) : std::nullopt;
}

int64_t RemoteRank::id_of(const std::shared_ptr<const Schedule>& schedule) {
    return id_of(schedule, [&](int64_t) -> wire::Json {
        return {{"do", "schedule"},
                {"schedule", wire::encode(*schedule)},
                {"plugins", plugin_files(schedule->graph)}};
    });
}

int64_t RemoteRank::id_of(const std::shared_ptr<const StoredArray>& array) {
    return id_of(array, [&](int64_t id) -> wire::Json {
        exchange->offer(id, array);
        std::vector<wire::Placed> boxes;
        for (const StoredPiece& piece : array->outline()) {
            boxes.push_back(
                piece.remote
                    ? wire::Placed{piece.region, piece.remote->rank, piece.remote->id, piece.offset}
                    : wire::Placed{piece.region, 0, id, Shape(piece.region.start.size())});
        }
        return {{"do", "array"}, {"array", wire::encode({array->type(), array->layout(), boxes})}};
    });
}

void RemoteRank::check_source(const std::shared_ptr<const Schedule>& schedule, ArrayId array,
                              const std::shared_ptr<const StoredArray>& source) {
    const std::lock_guard lock(checking_);
    if (checked_.contains(source)) {
        return;
    }
    std::erase_if(checked_, [](const auto& known) { return known.expired(); });
    const Node& node = schedule->graph.producer_of(array);
    const auto theirs = [&](bool reads) -> std::string {
        return ask({{"do", "inspect"},
                    {"schedule", id_of(schedule)},
                    {"array", array},
                    {"reads", reads}})
            .json.at("text");
    };
    if (theirs(false) != source_stamp(node) &&
        theirs(true) != source_sample(schedule->graph, node)) {
        throw node.origin->locate(invalid("rank ", number,
                                          " sees other data there than rank 0 does; ",
                                          "every rank needs the same input under the same path"));
    }
    checked_.insert(source);
}

bool RemoteRank::open(const std::shared_ptr<const SharedDraft>& draft) {
    return ask({{"do", "draft"}, {"id", id_of(draft, {})}, {"place", wire::encode(draft->place)}})
        .json.at("is_open");
}

void RemoteRank::close(const std::shared_ptr<const SharedDraft>& draft) {
    (void)ask({{"do", "close"}, {"id", known_id(draft.get()).value()}});
}

} // namespace clweave
