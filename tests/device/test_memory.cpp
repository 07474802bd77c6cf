#include "device/context.hpp"

#include "catch.hpp"

#include <cstring>
#include <numeric>

using namespace clweave;

namespace {

constexpr int64_t mebibyte = 1 << 20;

// The pool has nothing of the context's own in it.
struct CappedPool {
    explicit CappedPool(int64_t cap)
        : context(discover_devices()[0], cap, ""), pool(context.handle(), context.device()) {}

    Context context;
    BufferPool pool;
};

} // namespace

TEST_CASE("a buffer is reused once its last lease is dropped, and not before") {
    CappedPool capped(64 * mebibyte);
    Memory first = capped.pool.acquire(mebibyte);
    cl_mem buffer = first.get();
    Memory copy = first;
    first.reset();
    const Memory other = capped.pool.acquire(mebibyte);
    CHECK(other.get() != buffer);
    copy.reset();
    CHECK(capped.pool.acquire(mebibyte - 1000).get() == buffer);
    CHECK(capped.pool.peak_bytes() == 2 * mebibyte);
}

TEST_CASE("idle buffers give way to a larger one under the cap") {
    CappedPool capped(8 * mebibyte);
    {
        const std::array held{capped.pool.acquire(3 * mebibyte), capped.pool.acquire(3 * mebibyte)};
        CHECK(capped.pool.free_bytes() == 2 * mebibyte);
    }
    const Memory whole = capped.pool.acquire(8 * mebibyte);
    CHECK(capped.pool.free_bytes() == 0);
    CHECK(capped.pool.peak_bytes() == 8 * mebibyte);
}

TEST_CASE("a request past the cap fails with the numbers, and takes nothing") {
    CappedPool capped(8 * mebibyte);
    const Memory held = capped.pool.acquire(6 * mebibyte);
    CHECK_THROWS_WITH(capped.pool.acquire(3 * mebibyte),
                      has_text("3 MiB") && has_text("6 MiB") && has_text("8 MiB"));
    CHECK_THROWS_WITH(capped.pool.acquire(INT64_MAX), has_text("limit of 8 MiB"));
    CHECK(capped.pool.free_bytes() == 2 * mebibyte);
}

TEST_CASE("a device that shares the host's memory is filled and read in place") {
    for (const DeviceInfo& device : discover_devices()) {
        if (!device.shares_host_memory) {
            continue;
        }
        Context context(device, 0, "");
        const Memory memory = context.pool.acquire(4 * mebibyte);
        const auto* storage =
            query_cl<const std::byte*>(clGetMemObjectInfo, memory.get(), CL_MEM_HOST_PTR);
        const MemorySpan span{memory.get(), 4096, mebibyte};
        const void* filled = nullptr;
        context.lane(0).transfers.upload(span, [&](const std::byte* data) { filled = data; });
        const void* read = context.lane(0).transfers.view(span).get();
        CHECK(filled == static_cast<const void*>(storage + span.offset));
        CHECK(read == filled);
    }
}

TEST_CASE("staged transfers of many pieces arrive whole and in order") {
    DeviceInfo device = discover_devices()[0];
    restrict_device(device, "shared=0");
    Context context(device, 0, "");
    // More pieces than the ring has slots, and a tail too short to pin.
    std::vector<uint32_t> sent(5 * Transfers::piece_bytes / 4 + 3);
    std::iota(sent.begin(), sent.end(), 0U);
    const int64_t bytes = 4 * std::ssize(sent);
    const Memory memory = context.pool.acquire(bytes + 12);
    const int64_t before = context.lane(0).transfers.bytes_to_device;
    context.lane(0).transfers.write({memory.get(), 12, bytes}, sent.data());
    CHECK(context.lane(0).transfers.bytes_to_device - before == bytes);

    std::vector<uint32_t> direct(sent.size());
    check_cl(clEnqueueReadBuffer(context.lane(0).queue(), memory.get(), CL_TRUE, 12, bytes,
                                 direct.data(), 0, nullptr, nullptr),
             "clEnqueueReadBuffer");
    CHECK(std::memcmp(direct.data(), sent.data(), bytes) == 0);

    std::vector<uint32_t> staged(sent.size());
    context.lane(0).transfers.read({memory.get(), 12, bytes}, staged.data());
    CHECK(std::memcmp(staged.data(), sent.data(), bytes) == 0);
}

TEST_CASE("devices are chosen by kind or number, and by default GPUs come before the CPU") {
    std::vector<DeviceInfo> all(3);
    for (size_t k = 0; k < all.size(); ++k) {
        all[k].index = k;
        all[k].limits.kind = k < 2 ? CLW_DEVICE_GPU : CLW_DEVICE_CPU;
    }
    const auto chosen = [&](const char* choice) {
        std::string numbers;
        for (const DeviceInfo& device : select_devices(all, choice)) {
            numbers += cat(device.index);
        }
        return numbers;
    };
    CHECK(chosen("") == "01");
    CHECK(chosen("gpu") == "01");
    CHECK(chosen("cpu") == "2");
    CHECK(chosen("all") == "012");
    CHECK(chosen("2, 0,2") == "20");
    all.erase(all.begin(), all.begin() + 2);
    CHECK(chosen("") == "2");
    CHECK_THROWS_WITH(chosen("gpu"), has_text("there is no gpu device"));
}
