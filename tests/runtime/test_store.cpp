#include "store/directory.hpp"

#include "catch.hpp"

#include <random>

using namespace clweave;

namespace {

Shape random_below(const Shape& limits, std::mt19937& random) {
    Shape lengths;
    for (const int64_t limit : limits) {
        lengths.push_back(1 + static_cast<int64_t>(random() % limit));
    }
    return lengths;
}

// Each element is its own flat index in the array.
std::vector<int32_t> indices_of(const Region& region, const Shape& array) {
    std::vector<int32_t> values(region.count());
    for_each_run(region, array, [&](int64_t in_array, int64_t in_region, int64_t count) {
        for (int64_t k = 0; k < count; ++k) {
            values[in_region + k] = static_cast<int32_t>(in_array + k);
        }
    });
    return values;
}

} // namespace

TEST_CASE("any box reads the same from pieces in memory, in blocks of a file and on a device") {
    const auto device = std::make_shared<Context>(discover_devices()[0]);
    Lane& lane = device->lane(0);
    std::mt19937 random(7);
    for (int round = 0; round < 100; ++round) {
        Directory directory;
        const Shape shape = random_below(Shape(random() % 5, 7), random);
        const Grid pieces{shape, random_below(shape, random)};
        const Shape grain = random() % 3 == 0 ? Shape() : random_below(shape, random);
        CAPTURE(shape, pieces.tile, grain);
        const auto array = directory.add({Dtype::int32, shape}, {pieces.finest_axis(), grain, 64});
        for (int64_t k = 0; k < pieces.size(); ++k) {
            const auto values = indices_of(pieces[k], shape);
            const int64_t bytes = 4 * std::ssize(values);
            if (random() % 2 == 0) {
                array->add(pieces[k], reinterpret_cast<const std::byte*>(values.data()));
                continue;
            }
            const Memory memory = lane.acquire(bytes);
            lane.transfers.write({memory.get(), 0, bytes}, values.data());
            lane.finish();
            array->insert({pieces[k], nullptr, directory.admit(*device, memory, bytes, INT32_MAX)});
        }
        const Grid boxes{shape, random_below(shape, random)};
        for (int64_t k = 0; k < boxes.size(); k += 1 + boxes.size() / 6) {
            std::vector<int32_t> got(boxes[k].count());
            array->read(boxes[k], reinterpret_cast<std::byte*>(got.data()));
            REQUIRE(got == indices_of(boxes[k], shape));
            if (k > boxes.size() / 2) {
                directory.evict(device.get());
                REQUIRE(directory.bytes_on(device.get()) == 0);
            }
        }
    }
}

TEST_CASE("a stream drops whole pieces, and keeps the rows that are still needed") {
    StoredArray array({Dtype::uint8, {unknown}}, {});
    std::array<uint8_t, 4> data{1, 2, 3, 4};
    auto* bytes = reinterpret_cast<std::byte*>(data.data());
    array.add({{0}, {4}}, bytes);
    array.add({{4}, {4}}, bytes);
    array.drop_before(6);
    array.read({{3}, {4}}, bytes);
    CHECK(data == std::array<uint8_t, 4>{0, 1, 2, 3});
}

TEST_CASE("regions cover an array once, in order, contiguously and within the limit") {
    std::mt19937 random(4);
    for (int round = 0; round < 500; ++round) {
        Shape shape(random() % 5);
        std::ranges::generate(shape, [&] { return static_cast<int64_t>(random() % 7); });
        const auto most = static_cast<int64_t>(1 + random() % 60);
        CAPTURE(shape, most);
        const Grid regions = contiguous_regions(shape, most);
        REQUIRE(regions.size() > 0);
        int64_t next = 0;
        for (int64_t k = 0; k < regions.size(); ++k) {
            const Region region = regions[k];
            REQUIRE(regions.number_at(region.start) == k);
            int64_t first = 0;
            int64_t last = 0;
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                REQUIRE(region.start[axis] + region.shape[axis] <= shape[axis]);
                first = first * shape[axis] + region.start[axis];
                last = last * shape[axis] + region.start[axis] + region.shape[axis] - 1;
            }
            REQUIRE(first == next);
            REQUIRE(region.count() <= most);
            next += region.count();
            REQUIRE((next == 0 || last + 1 == next));
        }
        REQUIRE(next == element_count(shape));
    }
}

TEST_CASE("a host pool lends a buffer again only once it is dropped") {
    HostPool pool;
    auto first = pool.acquire(1'000'000);
    const std::byte* address = first.get();
    const auto second = pool.acquire(1'000'000);
    CHECK(second.get() != address);
    first.reset();
    CHECK(pool.acquire(999'000).get() == address);
}

TEST_CASE("a host pool does not grow with buffers of ever new sizes") {
    HostPool pool;
    for (int64_t mebibytes = 1; mebibytes <= 64; ++mebibytes) {
        pool.acquire(mebibytes << 20).get()[(mebibytes << 20) - 1] = {};
    }
    CHECK(pool.idle_bytes() <= 80 << 20);
}
