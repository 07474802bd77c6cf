#include "cluster/wire.hpp"

#include "program/loop_body.hpp"
#include "stream/window.hpp"

namespace clweave {

// NOLINTBEGIN(bugprone-macro-parentheses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, file, line, column, length, excerpt, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, number, operation, id, place, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, unit, start, step, period, centre)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayType, dtype, shape, axes, rate, bound)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Region, start, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Targets, arrays, staged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FusionOptions, enabled, in_loop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grid, shape, tile, lead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Phase, targets, grid, is_whole_graph, loads, peak_bytes, effort,
                                   overlaps, is_copy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopSteps, first, count, stacked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecuteOptions, repeat, trace, guard_buffers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task::Afar, further, returned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, phase, steps, execute, room, may_stay, fetched,
                                   caches_loads, is_shared, rereads, afar)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredLayout, axis, grain, most_in_memory, may_have_gaps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DraftPlace, path, name, offset, type, stamp)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResultPiece, array, region)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, name, lane, start, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupTime, title, launches, bytes, ms, stages, ordinal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurements, device_ms, kernel_launches, bytes_to_device,
                                   bytes_from_device, peak_device_bytes, groups, spans)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerInfo, name, identity, index, rank, lanes, forced_chunks,
                                   unit_speed, shares_host_memory, is_reserve)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, pieces, measured, ms, tunings)

namespace wire {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placed, region, rank, id, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlacedArray, type, layout, boxes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, task, schedule, device, lane, arrays, kept, drafts)
// NOLINTEND(bugprone-macro-parentheses)

namespace {

Json encode_value(const Value& value) {
    Json items = Json::array();
    for (const Value& item : value.items) {
        items.push_back(encode_value(item));
    }
    return {value.kind, value.integer, value.real, value.imag, value.text, items, value.keys};
}

Value decode_value(const Json& json) {
    Value value;
    json.at(0).get_to(value.kind);
    json.at(1).get_to(value.integer);
    json.at(2).get_to(value.real);
    json.at(3).get_to(value.imag);
    json.at(4).get_to(value.text);
    for (const Json& item : json.at(5)) {
        value.items.push_back(decode_value(item));
    }
    json.at(6).get_to(value.keys);
    return value;
}

// The outermost stage first.
Json encode_origin(const Origin& origin) {
    Json chain = origin.parent ? encode_origin(*origin.parent) : Json::array();
    chain.push_back(origin);
    return chain;
}

Json encode_node(const Node& node) {
    return {{"operation", node.operation != nullptr ? node.operation->name : ""},
            {"inputs", node.inputs},
            {"names", node.input_names},
            {"outputs", node.outputs},
            {"options", encode_value(node.options)},
            {"wide", node.wide},
            {"streamed", node.streamed},
            {"state_count", node.state_count},
            {"position_axis", node.position_axis.value_or(CLW_MAX_RANK)},
            {"origin", encode_origin(*node.origin)}};
}

Graph decode_graph(const Json& json, Registry registry) {
    for (const auto& [name, file] : json.at("plugins").items()) {
        if (!registry.plugins().contains(name)) {
            registry.load_file(file);
        }
    }
    Graph graph{std::make_shared<Registry>(std::move(registry))};
    json.at("arrays").get_to(graph.arrays);
    json.at("wanted").get_to(graph.wanted);
    std::map<StageNumber, std::shared_ptr<const Origin>>
        origins; // The nodes of one stage share theirs.
    for (const Json& entry : json.at("nodes")) {
        Node& node = graph.nodes.emplace_back();
        const std::string name = entry.at("operation");
        node.operation =
            loop_operation(name) != nullptr ? loop_operation(name) : window_operation(name);
        if (node.operation == nullptr && !name.empty()) {
            node.operation = &graph.registry->find(name, true);
        }
        entry.at("inputs").get_to(node.inputs);
        entry.at("names").get_to(node.input_names);
        entry.at("outputs").get_to(node.outputs);
        entry.at("wide").get_to(node.wide);
        entry.at("streamed").get_to(node.streamed);
        entry.at("state_count").get_to(node.state_count);
        if (const size_t axis = entry.at("position_axis"); axis != CLW_MAX_RANK) {
            node.position_axis = axis;
        }
        node.options = decode_value(entry.at("options"));
        for (const Json& stage : entry.at("origin")) {
            const auto origin = std::make_shared<Origin>(stage.get<Origin>());
            origin->parent = node.origin;
            node.origin = origins.emplace(origin->full_number(), origin).first->second;
        }
    }
    return graph;
}

Json binary(const void* data, size_t bytes) {
    const auto* first = static_cast<const uint8_t*>(data);
    return Json::binary(std::vector(first, first + bytes));
}

} // namespace

Json encode(const Schedule& schedule) {
    const Graph& graph = schedule.graph;
    Json nodes = Json::array();
    std::ranges::transform(graph.nodes, std::back_inserter(nodes), encode_node);
    return {{"plugins", graph.registry->plugins()},
            {"nodes", nodes},
            {"arrays", graph.arrays},
            {"wanted", graph.wanted},
            {"phases", schedule.phases},
            {"fusion", schedule.plan.fusion},
            {"wide_indices", schedule.plan.wide_indices},
            {"feedback", schedule.plan.feedback}};
}

Schedule decode_schedule(const Json& json, Registry registry) {
    Schedule schedule{decode_graph(json, std::move(registry))};
    json.at("phases").get_to(schedule.phases);
    json.at("fusion").get_to(schedule.plan.fusion);
    json.at("wide_indices").get_to(schedule.plan.wide_indices);
    json.at("feedback").get_to(schedule.plan.feedback);
    return schedule;
}

Json encode(const PlacedArray& array) { return array; }
PlacedArray decode_array(const Json& json) { return json; }

Json encode(const Order& order) {
    Json json = order;
    if (order.task.region) {
        json["region"] = *order.task.region;
    }
    return json;
}

Order decode_order(const Json& json) {
    auto order = json.get<Order>();
    if (json.contains("region")) {
        order.task.region = json.at("region").get<Region>();
    }
    return order;
}

Json encode(const std::vector<Region>& regions) { return regions; }
std::vector<Region> decode_regions(const Json& json) { return json; }

Json encode(const DraftPlace& place) { return place; }
DraftPlace decode_place(const Json& json) { return json; }

Json encode(const WorkerInfo& info) {
    Json json = info;
    json["limits"] = binary(&info.limits, sizeof info.limits);
    return json;
}

WorkerInfo decode_info(const Json& json) {
    auto info = json.get<WorkerInfo>();
    const auto& bytes = json.at("limits").get_binary();
    std::memcpy(&info.limits, bytes.data(), std::min(bytes.size(), sizeof info.limits));
    info.limits.name = nullptr;
    info.limits.host_data = nullptr;
    info.limits.probe = nullptr;
    info.limits.tuning = nullptr;
    return info;
}

Json encode(const Error& error) {
    return {{"status", error.status},
            {"what", error.what()},
            {"place", error.place},
            {"cause", error.cause}};
}

// An error may pass through several ranks, and names the first.
void throw_error(const Json& json, int rank) {
    const std::string what = json.at("what");
    const bool is_named = what.ends_with(')') && what.find(" (on rank ") != std::string::npos;
    throw Error(json.at("status").get<clw_status>(),
                is_named ? what : cat(what, " (on rank ", rank, ')'))
        .at(json.at("place").get<Place>())
        .caused_by(json.at("cause").get<Error::Cause>());
}

Json encode(const Outcome& outcome) { return outcome; }
Outcome decode_outcome(const Json& json) { return json; }

} // namespace wire
} // namespace clweave
