#include "run/dispatcher.hpp"

#include "catch.hpp"

#include <future>

using namespace clweave;

namespace {

// Its tasks end at once, or else not before `released`.
struct MockDevice final : Worker {
    MockDevice(int64_t units, std::shared_future<void> end)
        : Worker({.limits = {.compute_units = units}}), released(std::move(end)) {}

    Device limits() override { return info.limits; }

    Outcome run(const Task& /*task*/, size_t /*lane*/, const Inputs& /*inputs*/,
                const TaskProgress& /*progress*/) override {
        ++begun;
        if (released.valid()) {
            released.wait();
        }
        return {{}, {}, 1};
    }

    std::shared_future<void> released;
    std::atomic<int> begun = 0;
};

// The first device hangs, and is preferred.
struct HungAndSound {
    explicit HungAndSound(int64_t units)
        : hung(std::make_shared<MockDevice>(units, end.get_future())) {}

    int finished_by_the_sound_one(int64_t tasks, double patience_ms) {
        std::atomic<int> count = 0;
        Dispatcher dispatcher(
            {{0, hung}, {1, sound}},
            [both = Workers{hung, sound}](const Batch&, size_t worker, size_t lane,
                                          const TaskProgress& progress) {
                return both[worker]->run({}, lane, {}, progress);
            },
            [&](const Batch&, size_t worker, Outcome&) { count += worker == 1 ? 1 : 0; },
            patience_ms);
        dispatcher.add({{{0, tasks}, no_worker}});
        int ticks = 0;
        dispatcher.wait([&](double) { REQUIRE(++ticks < 300); });
        return count;
    }

    std::promise<void> end; ///< Breaking it releases the hung device.
    std::shared_ptr<MockDevice> hung;
    std::shared_ptr<MockDevice> sound = std::make_shared<MockDevice>(1, std::shared_future<void>());
};

} // namespace

TEST_CASE("a device that hangs before any task is timed is overtaken, however strong it seems") {
    const int64_t tasks = GENERATE(1, 5);
    CHECK(HungAndSound(GENERATE(1, 20)).finished_by_the_sound_one(tasks, 2) == tasks);
}

TEST_CASE("a device that hung in one phase gets no task of the next") {
    HungAndSound devices(GENERATE(1, 20));
    REQUIRE(devices.finished_by_the_sound_one(1, 2) == 1);
    CHECK(devices.finished_by_the_sound_one(3, INFINITY) == 3);
    CHECK(devices.hung->begun <= 1);
}
