#include "embed/request.hpp"

#include "checkpoint/identity.hpp"
#include "fuse/forms.hpp"

#include <clweave/sdk/stream.hpp>
#include <clweave/sdk/suggest.hpp>

#include <cmath>

namespace clweave {
namespace {

ArrayId array_named(const Graph& graph, const char* what, const std::string& id) {
    if (const auto found = graph.ids.find(id); found != graph.ids.end()) {
        return found->second;
    }
    std::vector<std::string> known;
    for (const auto& entry : graph.ids) {
        if (entry.first.find('.') == std::string::npos || id.find('.') != std::string::npos) {
            known.push_back(entry.first);
        }
    }
    throw invalid("no stage gives the ", what, " '", id, "'",
                  known.empty() ? "; name one with 'id'" : suggest(id, known))
        .at(Place{graph.written->front().origin->place.file});
}

// A source's options `rate` and `centre` describe its data, wherever that comes from.
ArrayType with_units(ArrayType type, const Node& replaced) {
    const Value* rate = replaced.options.find("rate");
    const bool has_units = type.rate != 0 || type.axes != std::vector<Axis>(type.rank());
    if (has_units || !is_source(replaced) || rate == nullptr || !std::isnormal(rate->real)) {
        return type;
    }
    const Value* centre = replaced.options.find("centre");
    return sampled(std::move(type), rate->real, centre != nullptr ? centre->real : 0);
}

const Node& producer_of(const Graph& graph, ArrayId array) {
    return *std::ranges::find_if(
        graph.nodes, [&](const Node& own) { return std::ranges::count(own.outputs, array) != 0; });
}

std::map<ArrayId, ArrayType> given_types(const Graph& graph, const Request& request) {
    std::map<ArrayId, ArrayType> types;
    for (const auto& [id, type] : request.inputs) {
        const ArrayId array = array_named(graph, "input", id);
        const Node& node = producer_of(graph, array);
        const Origin* stage = node.origin.get();
        while (stage->parent) {
            stage = stage->parent.get();
        }
        if (stage->id != id.substr(0, id.find('.'))) {
            throw stage->locate(
                invalid("the input '", id,
                        "' names a sink that only passes this result on; use this stage's id"));
        }
        if (!types.emplace(array, with_units(type, node)).second) {
            throw stage->locate(
                invalid("the input '", id, "' is the second for one result; remove one of them"));
        }
    }
    return types;
}

} // namespace

void append_type(std::string& key, const ArrayType& type) {
    const auto add = [&](const auto& plain) {
        key.append(reinterpret_cast<const char*>(&plain), sizeof plain);
    };
    add(type.dtype);
    add(type.rate);
    add(type.rank());
    for (size_t k = 0; k < type.rank(); ++k) {
        const auto& [unit, start, step, period, centre] = type.axes[k];
        add(type.shape[k]);
        add(std::array{start, step, period, centre});
        key.append(unit.c_str(), unit.size() + 1);
    }
}

std::string Request::key() const {
    std::string text;
    for (const auto& [id, type] : inputs) {
        text += cat(id.size(), '<', id);
        append_type(text, type);
    }
    for (const std::string& id : outputs) {
        text += cat(id.size(), '>', id);
    }
    return text;
}

ArrayType sampled(ArrayType type, double rate, double centre) {
    type.rate = rate;
    if (type.rank() > 0) {
        type.axes[stream_axis(type).value_or(type.rank() - 1)] = {"s", 0, 1 / rate, 0, centre};
    }
    return type;
}

ArrayType type_of(const Layout& layout, const char* what, const std::string& id) {
    if (layout.dtype < 0 || layout.dtype > CLW_FLOAT16) {
        throw invalid("the ", what, " '", id, "' has the dtype number ", layout.dtype,
                      "; use a constant such as CLW_FLOAT32");
    }
    if (layout.shape.size() > CLW_MAX_RANK) {
        throw invalid("the ", what, " '", id, "' has ", layout.shape.size(),
                      " axes; the limit is 8");
    }
    if (std::ranges::any_of(layout.shape, [](int64_t length) { return length < 0; })) {
        throw invalid("the ", what, " '", id, "' has a negative length; give each one in full");
    }
    static_cast<void>(element_count(layout.shape));
    return {static_cast<Dtype>(layout.dtype), layout.shape};
}

RequestGraph graph_for(const UntypedPipeline& untyped, const Request& request) {
    const auto given = given_types(untyped.outline(), request);
    std::set<ArrayId> wanted;
    for (const std::string& id : request.outputs) {
        wanted.insert(array_named(untyped.outline(), "output", id));
    }
    Graph graph = untyped.with_options(given, wanted);
    for (const auto& input : request.inputs) {
        const ArrayId array = graph.ids.at(input.first);
        graph.give(array, {given.at(array), nullptr});
    }
    const Place last = graph.nodes.back().origin->place;
    graph.prune();
    Graph sources{graph.registry};
    std::ranges::copy_if(graph.nodes, std::back_inserter(sources.nodes),
                         [](const Node& node) { return is_source(node) && node.inputs.empty(); });
    graph.wanted = wanted;
    graph.prune();
    if (graph.nodes.empty()) {
        throw invalid("no stage keeps or shows a result, so nothing would run; ask for an output, "
                      "or end with write or print")
            .at(last);
    }
    for (Node& node : graph.nodes) {
        if (node.operation != nullptr) {
            graph.infer_located(node);
        }
    }
    return {std::move(graph), std::move(sources)};
}

// A file's time misses a change to a header beside it, and its type a change of its encoding.
std::string source_stamp(const Graph& sources) {
    std::string stamp;
    for (const Node& source : sources.nodes) {
        Graph alone{sources.registry};
        Node node = source;
        node.outputs.clear();
        alone.infer_located(node);
        const ArrayType& type = alone.arrays[0];
        stamp += cat(named_files(node), type, ' ', type.rate);
        for (const Axis& axis : type.axes) {
            stamp += cat(' ', axis.unit, ' ', axis.start, ' ', axis.step, ' ', axis.centre);
        }
    }
    return stamp;
}

} // namespace clweave
