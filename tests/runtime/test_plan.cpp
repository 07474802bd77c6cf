#include "checkpoint/identity.hpp"
#include "device/discovery.hpp"
#include "run/job.hpp"
#include "schedule/regions.hpp"
#include "yaml/loader.hpp"

#include "catch.hpp"

#include <random>

using namespace clweave;

namespace {

// Every array is float32 and takes 1 MiB. `first` lives until the last map.
Graph chain_with_a_branch() {
    return parse_pipeline("job.yaml", R"(
stages:
  - {op: generate, shape: 2**18, expr: i, id: first}
  - {op: map, expr: x + 1}
  - {op: map, expr: x + 1}
  - {op: map, expr: x + 1}
  - {op: reshape, shape: [512, 512]}
  - {op: reshape, shape: -1, id: last}
  - {op: map, in: first, expr: -x}
  - {op: map, in: [first, last], expr: y - x, id: result}
)",
                          standard_registry());
}

const PlanOptions unfused{{false}};
constexpr int64_t array_bytes = 1 << 20;

} // namespace

TEST_CASE("a plan frees each array right after its last reader, and keeps what is wanted") {
    const Context context(discover_devices()[0], 0, "");
    Graph graph = chain_with_a_branch();
    graph.wanted = {graph.ids.at("result")};
    const Plan plan = make_plan(graph, context.limits(), unfused);
    CHECK(plan.graph.nodes.size() == 7); // Nothing reads -x.

    std::map<ArrayId, size_t> last_read;
    std::map<ArrayId, size_t> freed;
    for (size_t k = 0; k < plan.steps.size(); ++k) {
        for (const ArrayId array : plan.steps[k].reads) {
            last_read[array] = k;
        }
        for (const ArrayId array : plan.steps[k].frees) {
            CHECK(freed.emplace(array, k).second);
        }
    }
    CHECK(last_read.size() >= 4);
    CHECK(freed == last_read);
    CHECK(plan.peak_bytes / array_bytes == 3);
}

TEST_CASE("a job runs within the peak memory of its plan, however often it repeats") {
    Graph graph = chain_with_a_branch();
    const ArrayId result = graph.ids.at("result");
    graph.wanted = {result};
    const DeviceInfo device = discover_devices()[0];
    const int64_t peak = make_plan(graph, Context(device).limits(), unfused).peak_bytes;

    const JobResult done = run_job(graph, local_crew({device}, peak), {unfused, {GENERATE(1, 3)}});
    const auto* values = reinterpret_cast<const float*>(done.arrays.at(result).data.get());
    CHECK(std::count(values, values + array_bytes / 4, 3.0F) == array_bytes / 4);
    CHECK(done.measurements.peak_device_bytes == peak);

    CHECK(done.measurements.chunks == 1);

    const JobResult cut = run_job(graph, local_crew({device}, peak - 1), {unfused});
    const auto* again = reinterpret_cast<const float*>(cut.arrays.at(result).data.get());
    CHECK(std::equal(values, values + array_bytes / 4, again));
    CHECK(cut.measurements.chunks > 1);
    CHECK(cut.measurements.peak_device_bytes < peak);
}

TEST_CASE("a job's peak of memory owes nothing to the job before it on the device") {
    const auto peak_of = [](const char* id, const Crew& crew) {
        Graph graph = chain_with_a_branch();
        graph.wanted = {graph.ids.at(id)};
        return run_job(graph, crew, {unfused}).measurements.peak_device_bytes;
    };
    const Crew crew = local_crew({discover_devices()[0]});
    CHECK(peak_of("result", crew) / array_bytes == 3);
    CHECK(peak_of("first", crew) / array_bytes == 1);
    CHECK(peak_of("result", crew) / array_bytes == 3);
}

TEST_CASE("a checkpoint tells apart arrays of one type, and all that follow from a change") {
    Graph graph = chain_with_a_branch();
    const auto before = array_identities(graph);
    std::set<std::string> distinct;
    for (const auto& entry : before) {
        distinct.insert(entry.second);
    }
    CHECK(distinct.size() == graph.arrays.size());
    graph.nodes[1].options.set("expr", "x + 2");
    const auto after = array_identities(graph);
    CHECK(after.at(graph.ids.at("first")) == before.at(graph.ids.at("first")));
    CHECK(after.at(graph.ids.at("result")) != before.at(graph.ids.at("result")));
}

TEST_CASE("a stream's rows cannot be read once they are dropped") {
    PieceStore store(Dtype::uint8);
    std::array<std::byte, 4> data{};
    store.add({{0}, {4}}, data.data());
    store.add({{4}, {4}}, data.data());
    store.drop_before(6);
    CHECK_NOTHROW(store.read({{4}, {4}}, data.data()));
    CHECK_THROWS_WITH(store.read({{3}, {4}}, data.data()), has_text("row 3 is needed again"));
}

TEST_CASE("regions cover an array once, in order, contiguously and within the limit") {
    std::mt19937 random(4);
    for (int round = 0; round < 500; ++round) {
        Shape shape(random() % 5);
        std::ranges::generate(shape, [&] { return static_cast<int64_t>(random() % 7); });
        const auto most = static_cast<int64_t>(1 + random() % 60);
        CAPTURE(shape, most);
        const auto regions = cut_into_regions(shape, most);
        REQUIRE(!regions.empty());
        int64_t next = 0;
        for (const Region& region : regions) {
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
