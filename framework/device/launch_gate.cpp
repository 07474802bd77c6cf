#include "device/launch_gate.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <set>

namespace clweave {
namespace {

struct Gate {
    struct Passing {
        const void* queue;
        size_t program;
        size_t width;

        auto operator<=>(const Passing&) const = default;
    };

    std::mutex mutex;
    std::condition_variable left;
    std::set<Passing> passing;
    std::map<size_t, size_t> widest; ///< of the launches that have ended, by program

    // Never destroyed, for a lane may outlive main().
    static Gate& one() {
        static Gate& gate = *new Gate;
        return gate;
    }

    bool admits(const Passing& own) {
        return std::ranges::none_of(passing, [&](const Passing& other) {
            return other.program == own.program && other.queue != own.queue &&
                   other.width != own.width &&
                   std::max(other.width, own.width) > widest[own.program];
        });
    }
};

} // namespace

void enter_gate(const void* queue, size_t program, size_t width,
                const std::function<void()>& finish) {
    Gate& gate = Gate::one();
    const Gate::Passing own{queue, program, width};
    std::unique_lock lock(gate.mutex);
    if (!gate.admits(own)) {
        lock.unlock();
        finish();
        lock.lock();
        gate.left.wait(lock, [&] { return gate.admits(own); });
    }
    gate.passing.insert(own);
}

void leave_gate(const void* queue) {
    Gate& gate = Gate::one();
    const std::lock_guard lock(gate.mutex);
    for (auto at = gate.passing.lower_bound({queue, 0, 0});
         at != gate.passing.end() && at->queue == queue; at = gate.passing.erase(at)) {
        gate.widest[at->program] = std::max(gate.widest[at->program], at->width);
    }
    gate.left.notify_all();
}

} // namespace clweave
