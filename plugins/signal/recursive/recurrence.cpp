// `recurrence` filters whole rows. A row that must be cut takes three stages, each of which splits:
// `recurrence_totals` gives the totals of the tree's nodes at some level, `recurrence_starts` turns
// those into first states, and `recurrence` then filters each node from its own.
#include "recursive/recurrence.hpp"

#include "recursive/scan.hpp"

namespace clweave::filters {
namespace {

/// So many rows keep a device busy with a single run each, which saves the pass for the totals.
constexpr int64_t many_rows_on_cpu = 256;
constexpr int64_t many_rows_in_stream = 2048;
constexpr int64_t many_rows_on_gpu = 32768;

std::optional<Buffer> given_starts(const Stage& stage, Builder& builder) {
    return stage.inputs.size() > 2 ? std::optional(builder.input(2)) : std::nullopt;
}

Lines lines_of(const Stage& stage) { return {stage.input().shape, filtered_axis(stage)}; }

/// Every device of a stream must make the same choice, since it decides what the state means.
bool streams_in_order(const Stage& stage) {
    return !cascade_option(stage).can_be_carried() || lines_of(stage).rows() >= many_rows_in_stream;
}

bool runs_in_order(const Stage& stage, const Device& device) {
    if (stage.state_count() > 0) {
        return streams_in_order(stage);
    }
    const Lines whole = lines_of(stage.whole());
    // A chunk of long rows has too few of them, and a block's count of rows must not matter.
    const bool has_many_rows =
        !stage.has("level") && !stage.streamed() && whole.length <= 1 << 18 &&
        whole.rows() >= (device.kind == CLW_DEVICE_CPU ? many_rows_on_cpu : many_rows_on_gpu);
    return !cascade_option(stage).can_be_carried() || has_many_rows;
}

Enqueue prepare_recurrence(const Stage& stage, Builder& builder) {
    Scan scan(stage, builder);
    const bool in_order = runs_in_order(stage, builder.device());
    if (stage.state_count() > 0 && in_order) {
        const State state = builder.state(stage, states_type(stage, 1));
        scan.filter_in_order(state.before, state.after);
    } else if (stage.state_count() > 0) {
        scan.filter_block();
    } else if (in_order) {
        scan.filter_in_order(given_starts(stage, builder), std::nullopt);
    } else {
        const int64_t runs = ceil_div(lines_of(stage).length, run_length);
        scan.filter_in_runs(stage.has("level") ? stage.integer("level") : root_level(0, runs),
                            given_starts(stage, builder));
    }
    return scan.enqueue();
}

std::optional<Anchor> anchor_recurrence(const Stage& stage, const Device& device) {
    const bool reads_once = runs_in_order(stage, device) ||
                            (stage.state_count() == 0 && lines_of(stage).length <= run_length);
    return Anchor{.inputs = 1, .outputs = 1, .reads = reads_once ? 1.0 : 2.0, .in_order = true};
}

Streaming stream_recurrence(const Stage& stage) {
    if (stream_axis(stage.input()) != filtered_axis(stage)) {
        return {};
    }
    auto state = stream_state(stage);
    state.resize(streams_in_order(stage) ? 1 : state.size());
    return {.state = state};
}

/// Widens the output to whole nodes of so many elements, and returns the first node and the end.
std::pair<int64_t, int64_t> whole_nodes(Piece& piece, size_t axis, int64_t size) {
    const std::pair nodes(piece.output.start[axis] / size, ceil_div(piece.output.end(axis), size));
    piece.output.set(axis, nodes.first * size, nodes.second * size);
    return nodes;
}

/// Asks an input for the output's rows, and along the axis for those nodes, of so many elements.
void need_nodes(Piece& piece, size_t port, size_t axis, std::pair<int64_t, int64_t> nodes,
                int64_t size) {
    piece.follow_except(port, axis);
    piece.inputs[port].set(axis, nodes.first * size, nodes.second * size);
}

/// For a stage with the shape of its input, and perhaps first states for each node of this size.
void split_by_nodes(const Stage& stage, Piece& piece, int64_t size) {
    const size_t axis = filtered_axis(stage);
    const auto nodes = whole_nodes(piece, axis, size);
    need_nodes(piece, 0, axis, nodes, size);
    if (stage.inputs.size() > 2) {
        need_nodes(piece, 2, axis, nodes, cascade_option(stage).states());
    }
}

void split_recurrence(const Stage& stage, Piece& piece) {
    if (stage.state_count() > 0) {
        piece.output = Region::whole(stage.output().shape);
        return;
    }
    split_by_nodes(stage, piece,
                   stage.has("level") ? node_length(stage.integer("level"))
                                      : lines_of(stage).length);
}

void split_totals(const Stage& stage, Piece& piece) {
    const size_t axis = filtered_axis(stage);
    need_nodes(piece, 0, axis, whole_nodes(piece, axis, cascade_option(stage).states()),
               node_length(stage.integer("level")));
}

/// The level of the nodes into which rows are cut, if they are too long for the memory, or too few
/// to share out among devices or checkpoints.
std::optional<int64_t> cut_level(const ArrayType& x, const Recurrence& how, const Device& device) {
    constexpr int64_t chunks_each = 16;
    constexpr int64_t worth_sharing = 1 << 22;
    constexpr int64_t highest = 3;
    if (!x.known() || x.count() == 0) {
        return std::nullopt;
    }
    const Lines lines(x.shape, how.axis);
    const int64_t sample_bytes = std::max(size_of(x.dtype), size_of(how.dtype));
    const int64_t room = std::min(device.memory_bytes / 8, device.max_buffer_bytes);
    int64_t longest = room / (std::min<int64_t>(lines.inner, 16) * sample_bytes);
    const int64_t chunks = chunks_each * (device.resumable != 0 ? 4 : device.workers);
    // With so few rows no device runs them in order, so this cut changes no bit.
    if (chunks > chunks_each && lines.outer < chunks && lines.rows() < many_rows_on_cpu &&
        x.count() >= worth_sharing) {
        longest = std::min(longest, lines.length / chunks);
    }
    if (lines.length <= std::max(longest, run_length)) {
        return std::nullopt;
    }
    int64_t level = 0;
    while (level < highest && node_length(level + 1) <= longest) {
        ++level;
    }
    return level;
}

/// The first sample times the states that a long input of ones leaves.
Array steady_start(Subgraph& graph, Array x, const CascadeArrays& filter, size_t axis) {
    Shape column(graph.type(x).rank() - axis, 1);
    column[0] = filter.cascade.states();
    const Array first = graph.add("slice", {x}, options({{"axis", axis}, {"stop", 1}}));
    const Array steady = graph.add("reshape", {filter.steady}, options({{"shape", column}}));
    return graph.add("map", {first, steady}, options({{"expr", "x * y"}}));
}

Operation& add_scan_operation(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .input("filter", only(Dtype::float64))
        .input("starts", all_types, "First states; zeros if absent", CLW_PORT_OPTIONAL)
        .required<int64_t>("axis", "Axis to filter along")
        .required<int64_t>("sections", "Of the cascade")
        .required<int64_t>("order", "Of each section")
        .required<Dtype>("dtype", "Of the filtered signal")
        .optional<int64_t>("level", "Of the nodes into which rows are cut");
}

} // namespace

Array add_recurrence(Subgraph& graph, Array x, const CascadeArrays& filter, const Recurrence& how) {
    Value settings = options({{"axis", how.axis},
                              {"sections", filter.cascade.sections},
                              {"order", filter.cascade.order},
                              {"dtype", how.dtype}});
    std::vector inputs{x, filter.filter};
    if (how.starts_steady) {
        inputs.push_back(steady_start(graph, x, filter, how.axis));
    }
    const auto level = cut_level(graph.type(x), how, graph.device());
    if (level && filter.cascade.can_be_carried()) {
        settings.set("level", *level);
        inputs[0] = graph.add("recurrence_totals", {x, filter.filter}, settings);
        inputs = {x, filter.filter, graph.add("recurrence_starts", inputs, settings)};
    }
    return graph.add("recurrence", inputs, settings);
}

std::vector<CascadeArrays> add_sections(Subgraph& graph, Array sos) {
    const int64_t sections = graph.type(sos).count() / 6;
    const int64_t each = ceil_div(sections, ceil_div(sections, most_carried_states / 2));
    if (each == sections) {
        return {add_cascade(graph, {sos})};
    }
    std::vector<CascadeArrays> filters;
    for (int64_t first = 0; first < sections; first += each) {
        const Value rows = options({{"axis", 0}, {"start", first}, {"stop", first + each}});
        filters.push_back(add_cascade(graph, {graph.add("slice", {sos}, rows)}));
    }
    return filters;
}

Array add_recurrences(Subgraph& graph, Array x, const std::vector<CascadeArrays>& filters,
                      const Recurrence& how) {
    Recurrence between = how;
    between.dtype = promote(how.dtype, Dtype::float64);
    for (const CascadeArrays& filter : filters) {
        x = add_recurrence(graph, x, filter, &filter == &filters.back() ? how : between);
    }
    return x;
}

void add_recurrence_operations(Plugin& plugin) {
    add_cascade_operation(plugin);
    add_scan_operation(plugin, "recurrence", "Filters with a cascade.")
        .stream(stream_recurrence)
        .infer([](const Stage& stage) { return stage.input().with(stage.dtype("dtype")); })
        .split(split_recurrence)
        .anchor(anchor_recurrence)
        .prepare(prepare_recurrence);
    add_scan_operation(plugin, "recurrence_totals", "The state that each node leaves, from zeros.")
        .infer([](const Stage& stage) {
            const int64_t size = node_length(stage.integer("level"));
            return states_type(stage, ceil_div(lines_of(stage).length, size));
        })
        .split(split_totals)
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1, .outputs = 0}; })
        .prepare([](const Stage& stage, Builder& builder) {
            Scan scan(stage, builder);
            scan.find_totals(stage.integer("level"), builder.output());
            return scan.enqueue();
        });
    add_scan_operation(plugin, "recurrence_starts", "Each node's first state, from the totals.")
        .infer([](const Stage& stage) { return stage.input(); })
        .split([](const Stage& stage, Piece& piece) {
            split_by_nodes(stage, piece, lines_of(stage).length);
        })
        .prepare([](const Stage& stage, Builder& builder) {
            const int64_t nodes = lines_of(stage).length / cascade_option(stage).states();
            Scan scan(stage, builder);
            scan.find_starts(stage.integer("level"), nodes, builder.input(),
                             given_starts(stage, builder), builder.output());
            return scan.enqueue();
        });
}

} // namespace clweave::filters
