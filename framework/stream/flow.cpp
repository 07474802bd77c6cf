#include "stream/flow.hpp"

#include "fuse/forms.hpp"
#include "graph/expansion.hpp"
#include "stream/undeclared.hpp"

namespace clweave {
namespace {

using Kind = Streaming::Kind;

Streaming checked_copy(const clw_streaming& c) {
    Streaming made{static_cast<Kind>(c.kind), c.step, c.results, c.history, c.ahead, c.limit};
    for (size_t k = 0; k < c.state_count; ++k) {
        made.state.push_back(from_c(complete(c.state[k])));
    }
    const bool has_window = made.history != 0 || made.ahead != 0;
    if (c.kind < CLW_STREAM_ROWS || c.kind > CLW_STREAM_EXPANDS || made.step < 1 ||
        made.results < 1 || made.limit < unknown ||
        (has_window && (made.kind != Kind::rows || !made.state.empty())) ||
        !std::ranges::all_of(made.state, &ArrayType::known)) {
        throw failure(
            "the plugin's declaration of how it streams breaks the rules of abi/stream.h");
    }
    return made;
}

// A stage that cannot stream throws CLW_INVALID, with the reason alone.
std::optional<Streaming> declaration_of(const Graph& graph, const Node& node) {
    const auto* extension = node.extension<clw_stream>(CLW_EXTENSION_STREAM);
    if (extension == nullptr) {
        return std::nullopt;
    }
    std::optional<Streaming> made;
    const auto emit = [](void* sink, const clw_streaming* c) {
        return for_plugin([&] { *static_cast<decltype(made)*>(sink) = checked_copy(complete(c)); });
    };
    throw_if_failed(extension->describe(StageCall(graph, node).stage(), emit, &made));
    return made;
}

class FlowFinder {
  public:
    FlowFinder(Graph graph, const std::set<ArrayId>& fed) : fed_(fed) {
        graph.prune();
        flow.is_live = has_live_stages(graph);
        const auto nodes = std::exchange(graph.nodes, {});
        flow.graph = std::move(graph);
        std::vector<Node> written;
        for (const Node& node : nodes) {
            const auto first = std::ssize(flow.graph.nodes);
            add(node, 0);
            if (is_stream(flow.graph, node)) {
                written.insert(written.end(), flow.graph.nodes.begin() + first,
                               flow.graph.nodes.end());
            } else {
                written.push_back(node);
            }
        }
        flow.written = flow.graph;
        flow.written.nodes = std::move(written);
    }

    Flow flow;

  private:
    [[nodiscard]] bool reads(const Node& node, const std::set<ArrayId>& arrays) const {
        return std::ranges::any_of(node.inputs, [&](ArrayId a) { return arrays.contains(a); });
    }

    void add(const Node& node, int depth) {
        const bool is_input =
            is_stream(flow.graph, node) || (!node.is_sink() && fed_.contains(node.outputs[0]));
        std::optional<Streaming> declared;
        std::string reason;
        if (!node.is_sink() && (is_input || reads(node, flow.streams))) {
            try {
                declared = declaration_of(flow.graph, node);
            } catch (const Error& error) {
                reason = reason_in(error, node);
            }
        }
        if (declared && declared->kind == Kind::expands) {
            const auto nodes = expand_once(flow.graph, node, nominal_device(), depth);
            for (const Node& inner : nodes) {
                add(inner, depth + 1);
            }
            if (!nodes.empty()) {
                return;
            }
            reason = "its plugin has no way to stream with these options";
        }
        const NodeId id = flow.graph.nodes.size();
        flow.graph.nodes.push_back(node);
        if (is_input) {
            add_input(node);
        } else if (node.is_sink()) {
            add_sink(id);
        } else if (reads(node, flow.streams)) {
            add_follower(id, declared, reason);
        } else if (reads(node, flow.late)) {
            flow.late.insert(node.outputs.begin(), node.outputs.end());
        }
    }

    static std::string reason_in(const Error& error, const Node& node) {
        if (error.status != CLW_INVALID) {
            throw node.origin->locate(error, node.options);
        }
        return cat("it ", error.what());
    }

    void add_input(const Node& node) {
        const ArrayId array = node.outputs[0];
        if ((is_source(node) && flow.axis(array) != 0) || flow.row_bytes(array) == 0) {
            throw node.origin->locate(
                invalid("a stream's unknown axis must be its first, and its rows not empty"));
        }
        flow.inputs.insert(array);
        flow.streams.insert(array);
        flow.paces[array] = {array};
    }

    void add_sink(NodeId id) {
        const Node& node = flow.graph.nodes[id];
        if (!is_live(flow.graph, node)) {
            return;
        }
        if (flow.streams_into(id).size() != node.inputs.size()) {
            throw node.origin->locate(
                invalid("is live, and its input does not grow with the stream; take `live` off, or "
                        "cut the stream into frames and reduce each of those")
                    .at("in"),
                node.options);
        }
        flow.live_sinks.insert(id);
    }

    // Throws the reason for which the inputs, whatever the operation, keep a node from streaming.
    Flow::Pace common_pace(NodeId id) const {
        const Node& node = flow.graph.nodes[id];
        if (node.loop) {
            throw invalid("is a loop, which needs all of its arrays at once");
        }
        std::optional<Flow::Pace> common;
        for (const ArrayId input : node.inputs) {
            if (!flow.streams.contains(input)) {
                if (flow.late.contains(input)) {
                    throw invalid("also needs a result that exists only once the stream has ended");
                }
                if (!flow.graph.arrays[input].known()) {
                    throw invalid("has another input whose length is unknown");
                }
                continue;
            }
            const Flow::Pace& own = flow.paces.at(input);
            common = common.value_or(own);
            if (own.is_limited != common->is_limited) {
                throw invalid("joins a stream that a slice ends with one that goes on");
            }
            if (own.origin == common->origin && std::abs(own.rows / common->rows - 1) > 1e-12 &&
                !own.is_limited) {
                throw invalid("joins streams that grow at different rates");
            }
        }
        return common.value();
    }

    void follow(NodeId id, std::optional<Streaming> declared) {
        const Node& node = flow.graph.nodes[id];
        Flow::Pace pace = common_pace(id);
        const bool is_total = declared && declared->kind == Kind::total;
        if (std::ranges::any_of(node.outputs, [&](ArrayId output) {
                return flow.graph.arrays[output].known() != is_total;
            })) {
            throw invalid("needs all of the stream for a result of a fixed length");
        }
        if (!declared) {
            const Undeclared found = undeclared_streaming(flow, id);
            declared = Streaming();
            pace.rows *= found.rows;
            if (found.by_split_rule) {
                flow.by_split_rule.insert(id);
            }
        }
        pace.rows *= static_cast<double>(declared->results) / static_cast<double>(declared->step);
        pace.is_limited = pace.is_limited || declared->limit != unknown;
        if (declared->kind == Kind::varying) {
            pace = {node.outputs[0], 1, pace.is_limited};
        }
        flow.declared[id] = *declared;
        for (const ArrayId output : node.outputs) {
            (is_total ? flow.late : flow.streams).insert(output);
            flow.paces[output] = pace;
        }
    }

    void add_follower(NodeId id, const std::optional<Streaming>& declared, std::string reason) {
        const Node& node = flow.graph.nodes[id];
        try {
            if (reason.empty()) {
                follow(id, declared);
                return;
            }
        } catch (const Error& error) {
            reason = reason_in(error, node);
        }
        const bool is_endless = std::ranges::any_of(
            flow.streams_into(id), [&](ArrayId input) { return !flow.paces[input].is_limited; });
        if (flow.is_live && is_endless) {
            throw node.origin->locate(invalid("cannot be part of a live job, since ", reason));
        }
        flow.waiting[id] = reason;
        flow.late.insert(node.outputs.begin(), node.outputs.end());
    }

    const std::set<ArrayId>& fed_;
};

} // namespace

bool is_stream(const Graph& graph, const Node& node) {
    return is_source(node) && !graph.arrays[node.outputs[0]].known();
}

bool has_streams(const Graph& graph) {
    return std::ranges::any_of(graph.nodes,
                               [&](const Node& node) { return is_stream(graph, node); });
}

bool is_live(const Graph& graph, const Node& node) {
    int32_t live = 0;
    if (const auto* extension = node.extension<clw_live>(CLW_EXTENSION_LIVE)) {
        const StageCall call(graph, node);
        call.check(extension->is_live(call.stage(), &live));
    }
    return live != 0;
}

bool has_live_stages(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [&](const Node& node) { return is_live(graph, node); });
}

int64_t Flow::row_bytes(ArrayId stream) const {
    ArrayType row = graph.arrays[stream];
    row.shape[axis(stream)] = 1;
    return row.bytes();
}

std::vector<ArrayId> Flow::streams_into(NodeId id) const {
    std::vector<ArrayId> found;
    std::ranges::copy_if(graph.nodes[id].inputs, std::back_inserter(found),
                         [&](ArrayId input) { return streams.contains(input); });
    return found;
}

Flow find_flow(Graph graph, const std::set<ArrayId>& fed) {
    return FlowFinder(std::move(graph), fed).flow;
}

const Device& nominal_device() {
    static constexpr Device device{
        .struct_size = sizeof(Device),
        .name = "a device",
        .kind = CLW_DEVICE_GPU,
        .has_float64 = 1,
        .compute_units = 64,
        .simd_width = 32,
        .vector_bytes = 16,
        .max_group_size = 256,
        .local_bytes = 48 << 10,
        .cache_bytes = 4 << 20,
        .memory_bytes = int64_t{1} << 50,
        .max_buffer_bytes = int64_t{1} << 50,
        .probe = [](const clw_device*, const clw_kernel*) { return int32_t{0}; },
        .tuning = [](const clw_device*, const char*) { return ""; },
        .workers = 1};
    return device;
}

} // namespace clweave
