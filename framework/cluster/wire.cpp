#include "cluster/wire.hpp"

namespace clweave {

// NOLINTBEGIN(bugprone-macro-parentheses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, file, line, column, length, excerpt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, number, operation, id, place, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, unit, start, step, period, centre)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayType, dtype, shape, axes, rate, bound)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Region, start, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Targets, arrays, staged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Phase, targets, shape, tile, lead, peak_bytes, effort, overlaps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecuteOptions, repeat, trace, guard_buffers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, name, lane, start, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupTime, title, launches, bytes, ms, stages, ordinal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurements, device_ms, kernel_launches, bytes_to_device,
                                   bytes_from_device, peak_device_bytes, groups, spans)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceModel, name, identity, index, rank, lanes, forced_chunks)
// NOLINTEND(bugprone-macro-parentheses)

namespace wire {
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

Json encode_node(const Node& node) {
    return {{"operation", node.operation != nullptr ? node.operation->name : ""},
            {"inputs", node.inputs},
            {"names", node.input_names},
            {"outputs", node.outputs},
            {"options", encode_value(node.options)},
            {"wide", node.wide},
            {"streamed", node.streamed},
            {"origin", *node.origin}};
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
    std::map<int, std::shared_ptr<const Origin>> origins; // The nodes of one stage share theirs.
    for (const Json& entry : json.at("nodes")) {
        Node& node = graph.nodes.emplace_back();
        const std::string name = entry.at("operation");
        node.operation = name.empty() ? nullptr : &graph.registry->find(name, true);
        entry.at("inputs").get_to(node.inputs);
        entry.at("names").get_to(node.input_names);
        entry.at("outputs").get_to(node.outputs);
        entry.at("wide").get_to(node.wide);
        entry.at("streamed").get_to(node.streamed);
        node.options = decode_value(entry.at("options"));
        const auto origin = std::make_shared<Origin>(entry.at("origin").get<Origin>());
        node.origin = origins.emplace(origin->number, origin).first->second;
    }
    return graph;
}

Json binary(const void* data, size_t bytes) {
    const auto* first = static_cast<const uint8_t*>(data);
    return Json::binary(std::vector(first, first + bytes));
}

} // namespace

Json encode(const Work& work) {
    const Graph& graph = work.schedule.graph;
    Json nodes = Json::array();
    std::ranges::transform(graph.nodes, std::back_inserter(nodes), encode_node);
    return {{"plugins", graph.registry->plugins()},
            {"nodes", nodes},
            {"arrays", graph.arrays},
            {"wanted", graph.wanted},
            {"phases", work.schedule.phases},
            {"is_cut", work.schedule.is_cut},
            {"fuses", work.plan.fusion.enabled},
            {"execute", work.execute}};
}

Work decode_work(const Json& json, Registry registry) {
    Work work{{decode_graph(json, std::move(registry))}};
    json.at("phases").get_to(work.schedule.phases);
    json.at("is_cut").get_to(work.schedule.is_cut);
    json.at("fuses").get_to(work.plan.fusion.enabled);
    json.at("execute").get_to(work.execute);
    return work;
}

Json encode(const DeviceModel& model) {
    Json json = model;
    json["limits"] = binary(&model.limits, sizeof model.limits);
    return json;
}

DeviceModel decode_model(const Json& json) {
    auto model = json.get<DeviceModel>();
    const auto& bytes = json.at("limits").get_binary();
    std::memcpy(&model.limits, bytes.data(), std::min(bytes.size(), sizeof model.limits));
    model.limits.name = nullptr;
    model.limits.host_data = nullptr;
    model.limits.probe = nullptr;
    model.limits.tuning = nullptr;
    return model;
}

Json encode(const Error& error) {
    return {{"status", error.status},
            {"what", error.what()},
            {"place", error.place},
            {"cause", error.cause}};
}

Error decode_error(const Json& json) {
    return Error(json.at("status").get<clw_status>(), json.at("what").get<std::string>())
        .at(json.at("place").get<Place>())
        .caused_by(json.at("cause").get<Error::Cause>());
}

Json encode(const ResultPiece& piece, Dtype dtype) {
    Json json{{"array", piece.array}, {"region", piece.region}};
    json["data"] = binary(piece.data.get(), piece.region.count() * size_of(dtype));
    return json;
}

ResultPiece decode_piece(Json& json) {
    const auto bytes = std::make_shared<Json::binary_t>(std::move(json.at("data").get_binary()));
    return {json.at("array").get<ArrayId>(),
            json.at("region").get<Region>(),
            {bytes, reinterpret_cast<std::byte*>(bytes->data())}};
}

Json encode(const Outcome& outcome, const Graph& graph) {
    Json json{
        {"measured", outcome.measured}, {"tunings", outcome.tunings}, {"pieces", Json::array()}};
    json["ms"] = outcome.ms;
    for (const ResultPiece& piece : outcome.pieces) {
        json["pieces"].push_back(encode(piece, graph.arrays[piece.array].dtype));
    }
    return json;
}

Outcome decode_outcome(Json& json) {
    Outcome outcome{{},
                    json.at("measured").get<Measurements>(),
                    json.at("ms").get<double>(),
                    json.at("tunings").get<Choices>()};
    std::ranges::transform(json.at("pieces"), std::back_inserter(outcome.pieces), decode_piece);
    return outcome;
}

} // namespace wire
} // namespace clweave
