#include "checkpoint/identity.hpp"
#include "device/discovery.hpp"
#include "run/job.hpp"
#include "yaml/loader.hpp"

#include "catch.hpp"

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
    for (size_t k = 0; k < plan.commands.size(); ++k) {
        for (const ArrayId array : plan.commands[k].reads) {
            last_read[array] = k;
        }
        for (const ArrayId array : plan.commands[k].frees) {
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

    const JobResult done =
        run_job(graph, local_workers({device}, peak), {unfused, {GENERATE(1, 3)}});
    const auto* values = reinterpret_cast<const float*>(done.arrays.at(result).data.get());
    CHECK(std::count(values, values + array_bytes / 4, 3.0F) == array_bytes / 4);
    CHECK(done.measurements.peak_device_bytes == peak);

    CHECK(done.measurements.chunks == 1);

    const JobResult cut = run_job(graph, local_workers({device}, peak - 1), {unfused});
    const auto* again = reinterpret_cast<const float*>(cut.arrays.at(result).data.get());
    CHECK(std::equal(values, values + array_bytes / 4, again));
    CHECK(cut.measurements.chunks > 1);
    CHECK(cut.measurements.peak_device_bytes < peak);
}

TEST_CASE("a job's peak of memory owes nothing to the job before it on the device") {
    const auto peak_of = [](const char* id, const Workers& workers) {
        Graph graph = chain_with_a_branch();
        graph.wanted = {graph.ids.at(id)};
        return run_job(graph, workers, {unfused}).measurements.peak_device_bytes;
    };
    const Workers workers = local_workers({discover_devices()[0]});
    CHECK(peak_of("result", workers) / array_bytes == 3);
    CHECK(peak_of("first", workers) / array_bytes == 1);
    CHECK(peak_of("result", workers) / array_bytes == 3);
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

TEST_CASE("a graph is lowered to steps, and each array is freed by the last that needs it") {
    Graph graph = parse_pipeline("job.yaml", R"(
stages:
  - {op: generate, shape: 100, expr: i, id: first}
  - {op: repeat, in: {u: first}, times: 5, stages: [{op: cumsum, id: v}], next: {u: v}, id: last}
  - {op: map, expr: x > 9, id: mask}
  - {op: select, in: [last, mask], id: some}
  - {op: reduce, id: total}
)",
                                 standard_registry());
    graph.wanted = {graph.ids.at("total")};
    Workers workers = local_workers({discover_devices()[0]});
    const Program program = lower(graph, planning_for(workers, {}));
    REQUIRE(program.steps.size() == 4);
    CHECK(std::get<Map>(program.steps[0].action).stored.contains(graph.ids.at("first")));
    CHECK(std::get<Repeat>(program.steps[1].action).runs_ahead);
    CHECK(program.steps[1].frees.contains(graph.ids.at("first")));
    CHECK(std::get<Map>(program.steps[2].action).phase().chunks() == 1);
    CHECK(program.steps[2].frees == std::set{graph.ids.at("last")});
    CHECK(std::get<Resolve>(program.steps[3].action).rest.nodes.size() == 2);
    CHECK(program.maps().size() == 3);
}
