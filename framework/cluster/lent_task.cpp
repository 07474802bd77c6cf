#include "cluster/lent_task.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// Returns the bytes that it takes on the device. A chunk may run twice, and counts once.
int64_t keep_piece(StoredArray& holding, const ResultPiece& piece, int64_t bytes) {
    static std::mutex one_at_a_time;
    std::unique_lock lock(one_at_a_time);
    if (holding.has_any_of(piece.region)) {
        return 0;
    }
    if (piece.buffer) {
        holding.insert({piece.region, nullptr, piece.buffer});
        return BufferPool::rounded(bytes);
    }
    lock.unlock();
    holding.add(piece.region, piece.data.get());
    return 0;
}

} // namespace

Message LentTask::run() const {
    constexpr size_t alignment = 16;
    const Graph& graph = lent->graph();
    Task task = order.task;
    task.schedule = lent->schedule;
    std::vector regions{task.region};
    regions.insert(regions.end(), task.afar.further.begin(), task.afar.further.end());
    const Task::Afar afar = std::exchange(task.afar, {});
    std::erase_if(task.may_stay, [&](ArrayId target) { return !kept.contains(target); });

    Outcome all;
    std::vector<std::pair<int64_t, int64_t>> places;
    const auto returned = std::make_shared<std::vector<std::byte>>(alignment);
    for (const auto& region : regions) {
        const double start = now_ms();
        task.region = region;
        Outcome own = lent->replanner->run(task, order.device, order.lane, inputs, [](double) {});
        const double computed = now_ms();
        for (const ResultPiece& piece : own.pieces) {
            const int64_t bytes = piece.region.count() * size_of(graph.arrays[piece.array].dtype);
            auto& [offset, on_device] = places.emplace_back(-1, 0);
            for (auto [at, end] = drafts.equal_range(piece.array); at != end; ++at) {
                at->second->write(piece.region, piece.data.get());
            }
            if (const auto holding = kept.find(piece.array); holding != kept.end()) {
                on_device = keep_piece(*holding->second, piece, bytes);
            }
            if (afar.returned.contains(piece.array)) {
                returned->resize((returned->size() + alignment - 1) / alignment * alignment);
                offset = std::ssize(*returned);
                returned->insert(returned->end(), piece.data.get(), piece.data.get() + bytes);
            }
            all.pieces.push_back({piece.array, piece.region});
        }
        if (auto& spans = own.measured.spans; !spans.empty() && !drafts.empty()) {
            spans.push_back({"write", spans.back().lane, computed, now_ms()});
        }
        all.measured.add(own.measured);
        // The first chunk's time leaves out building. The others' counts all that a chunk costs.
        all.ms += &region == regions.data() ? own.ms : now_ms() - start;
        all.tunings = std::move(own.tunings);
    }
    const Payload payload{{returned, returned->data()}, std::ssize(*returned)};
    return {.json = {{"outcome", wire::encode(all)}, {"places", places}},
            .payload = afar.returned.empty() ? Payload() : payload};
}

} // namespace clweave
