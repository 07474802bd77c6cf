#include "stream/window.hpp"

#include "fuse/forms.hpp"

namespace clweave {
namespace {

// Keeps `count` rows from `first` on, along `axis`.
struct Crop {
    explicit Crop(const clw_stage* c) : stage(*c) {}

    [[nodiscard]] size_t axis() const { return static_cast<size_t>(stage.integer("axis")); }

    static clw_status infer(const clw_stage* c, clw_outputs* outputs) {
        const Crop crop(c);
        clw_array type = *c->inputs[0];
        type.shape[crop.axis()] = crop.stage.integer("count");
        return outputs->add(outputs, &type);
    }

    static clw_status describe(const clw_stage* c, const clw_device* /*device*/,
                               clw_status (*emit)(void*, const clw_point*), void* sink) {
        const Crop crop(c);
        auto from = coordinate_names(crop.stage.input().rank());
        auto to = from;
        from[crop.axis()] += cat(" + ", crop.stage.integer("first"));
        to[crop.axis()] += cat(" - ", crop.stage.integer("first"));
        const Point point =
            Point::gather(cat("return in0(", join(from), ");"),
                          cat("if (", to[crop.axis()], " >= 0 && ", to[crop.axis()], " < ",
                              crop.stage.integer("count"), ") { put(", join(to), "); }"));
        Arena arena;
        const clw_point described = detail::to_c(point, arena);
        return emit(sink, &described);
    }

    static clw_status needs(const clw_stage* c, clw_piece* piece) {
        const Crop crop(c);
        *piece->inputs[0] = *piece->output;
        piece->inputs[0]->start[crop.axis()] += crop.stage.integer("first");
        return CLW_OK;
    }

    static const void* extension(const void* /*user*/, const char* name) {
        static constexpr clw_point_extension point{sizeof point, describe};
        static constexpr clw_split split{sizeof split, needs};
        if (std::string_view(name) == CLW_EXTENSION_POINT) {
            return &point;
        }
        return std::string_view(name) == CLW_EXTENSION_SPLIT ? &split : nullptr;
    }

    Stage stage;
};

constexpr const char* crop_name = "stream rows";

ArrayType with_rows(const Flow& flow, ArrayId stream, int64_t rows) {
    ArrayType type = flow.graph.arrays[stream];
    type.shape[flow.axis(stream)] = rows;
    type.bound = 0;
    return type;
}

class WindowMaker {
  public:
    WindowMaker(const Flow& flow, const Reach& reach, Rows rows, const Device* device)
        : window{{flow.graph.registry, {}, flow.graph.arrays}}, flow_(flow), graph_(window.graph) {
        for (const auto& [input, own] : reach.inputs) {
            graph_.arrays[input] = with_rows(flow, input, own.count());
            firsts_[input] = own.first;
        }
        for (const auto& [id, read] : reach.reads) {
            add_node(id, read, device);
        }
        const Node& last = flow.graph.nodes[reach.reads.rbegin()->first];
        for (const ArrayId output : last.outputs) {
            window.results.push_back(firsts_.contains(output) ? cropped(output, rows, last)
                                                              : output);
        }
        graph_.wanted.insert(window.results.begin(), window.results.end());
        graph_.wanted.insert(window.state_after.begin(), window.state_after.end());
    }

    Window window;

  private:
    // The given array is named after the stage that makes it, for messages.
    void give_once(ArrayId array) {
        if (present_.insert(array).second) {
            graph_.nodes.push_back(Node::giving(array, flow_.graph.producer_of(array).origin));
        }
    }

    ArrayId give_new(const ArrayType& type, const Node& reader) {
        const ArrayId array = graph_.new_array(type);
        graph_.nodes.push_back(Node::giving(array, reader.origin));
        return array;
    }

    ArrayId cropped(ArrayId stream, Rows rows, const Node& reader) {
        const size_t axis = flow_.axis(stream);
        const int64_t length = graph_.arrays[stream].shape[axis];
        const int64_t first = std::min(rows.first - firsts_.at(stream), length);
        const int64_t count = std::min(rows.count(), length - first);
        if (count == length) {
            return stream;
        }
        return graph_
            .add({.operation = window_operation(crop_name),
                  .inputs = {stream},
                  .options = options({{"axis", axis}, {"first", first}, {"count", count}}),
                  .origin = reader.origin})
            .outputs[0];
    }

    void add_node(NodeId id, Rows read, const Device* device) {
        const auto found = flow_.declared.find(id);
        const Streaming declared = found != flow_.declared.end() ? found->second : Streaming();
        Node node = flow_.graph.nodes[id];
        node.streamed = true;
        for (ArrayId& input : node.inputs) {
            give_once(input);
            input = flow_.streams.contains(input) ? cropped(input, read, node) : input;
        }
        graph_.infer_located(node);
        for (const ArrayId output : node.outputs) {
            present_.insert(output);
            if (declared.kind == Streaming::Kind::rows) {
                // Positions count from the stream's start, and not from the window's.
                graph_.arrays[output].axes = flow_.graph.arrays[output].axes;
                graph_.arrays[output].rate = flow_.graph.arrays[output].rate;
                firsts_[output] = read.first / declared.step * declared.results;
            }
        }
        if (device != nullptr && firsts_.contains(node.outputs[0])) {
            add_position(id, node, *device);
        }
        for (const ArrayType& type : declared.state) {
            node.inputs.push_back(window.state_before.emplace_back(give_new(type, node)));
            node.input_names.push_back(cat("state", node.state_count++));
            node.outputs.push_back(window.state_after.emplace_back(graph_.new_array(type)));
        }
        graph_.nodes.push_back(std::move(node));
    }

    void add_position(NodeId id, Node& node, const Device& device) {
        const size_t axis = flow_.axis(node.outputs[0]);
        const auto point =
            StageCall(graph_, node)
                .describe<Point, clw_point, clw_point_extension>(CLW_EXTENSION_POINT, device);
        if (point && point->form == CLW_POINT_VALUE &&
            (uses_flat_index(*point) || mentions(*point, cat('i', axis)))) {
            node.inputs.push_back(window.positions[id] = give_new({Dtype::int64, {}}, node));
            node.input_names.emplace_back("position");
            node.position_axis = axis;
        }
    }

    const Flow& flow_;
    Graph& graph_;
    std::set<ArrayId> present_;
    std::map<ArrayId, int64_t> firsts_; ///< the stream's row at which each array starts
};

} // namespace

Window make_window(const Flow& flow, const Reach& reach, Rows rows, const Device* device) {
    return WindowMaker(flow, reach, rows, device).window;
}

void add_true_lengths(const Flow& flow, const Nodes& nodes, Lengths& lengths) {
    Graph graph{flow.graph.registry, {}, flow.graph.arrays};
    for (const auto& [stream, rows] : lengths) {
        graph.arrays[stream] = with_rows(flow, stream, rows);
    }
    for (const NodeId id : nodes) {
        Node node = flow.graph.nodes[id];
        graph.infer_located(node);
        if (const ArrayId result = node.outputs[0];
            flow.declared.at(id).kind == Streaming::Kind::rows) {
            lengths[result] = graph.arrays[result].shape[flow.axis(result)];
        }
    }
}

const LoadedOperation* window_operation(std::string_view name) {
    static const LoadedOperation crop = [] {
        LoadedOperation made{{crop_name, "", 0, {{"x"}}, {{"out"}}, {}}};
        made.callbacks.infer = Crop::infer;
        made.callbacks.extension = Crop::extension;
        return made;
    }();
    return name == crop_name ? &crop : nullptr;
}

} // namespace clweave
