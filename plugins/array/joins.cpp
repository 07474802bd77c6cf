// Operations that gather from several arrays: concat and stack.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

/// Promotion starts from the highest kind: int16, uint16 and float32 give float32 in any order.
Dtype common_dtype(const std::vector<ArrayType>& inputs) {
    Dtype dtype = std::ranges::max(inputs, {}, &ArrayType::dtype).dtype;
    for (const ArrayType& input : inputs) {
        dtype = input.dtype == dtype ? dtype : promote(dtype, input.dtype);
    }
    return dtype;
}

/// The type that the inputs share, on every axis but `free_axis`.
ArrayType common_type(const std::vector<ArrayType>& inputs, std::optional<size_t> free_axis) {
    ArrayType result = inputs[0].with(common_dtype(inputs));
    for (const ArrayType& input : inputs) {
        bool fits = input.rank() == result.rank();
        for (size_t axis = 0; fits && axis < result.rank(); ++axis) {
            if (axis == free_axis || input.shape[axis] == unknown) {
                continue;
            }
            fits = result.shape[axis] == unknown || result.shape[axis] == input.shape[axis];
            result.shape[axis] = input.shape[axis];
        }
        if (!fits) {
            throw invalid("the shapes ", shape_text(inputs[0].shape), " and ",
                          shape_text(input.shape), " must be equal",
                          free_axis ? cat(" except on axis ", *free_axis) : "",
                          "; reshape, slice or pad one of them")
                .at("in");
        }
        for (size_t axis = 0; axis < result.rank(); ++axis) {
            if (result.axes[axis].unit.empty() && !input.axes[axis].unit.empty()) {
                result.axes[axis] = input.axes[axis];
            }
        }
        result.rate = result.rate != 0 ? result.rate : input.rate;
    }
    return result;
}

/// A point sees the bits of float16, so beside other dtypes it is cast first.
void expand_join(const char* name, const Stage& stage, Subgraph& graph) {
    const Dtype dtype = stage.output().dtype;
    if (dtype == Dtype::float16 ||
        std::ranges::count(stage.inputs, Dtype::float16, &ArrayType::dtype) == 0) {
        return;
    }
    std::vector<Array> inputs;
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        inputs.push_back(graph.add("cast", {Subgraph::input(port)}, options({{"dtype", dtype}})));
    }
    graph.output(graph.add(name, inputs, stage.options));
}

/// The statement that returns an input's element in the output's type.
std::string return_element(const Stage& stage, size_t port, const std::vector<std::string>& at) {
    return cat("return ",
               converted(element(at, port), stage.input(port).dtype, stage.output().dtype), ';');
}

ArrayType infer_concat(const Stage& stage) {
    warn_of_mixed_rates(stage);
    const size_t axis = stage.input().axis(stage.integer("axis"));
    ArrayType result = common_type(stage.inputs, axis);
    int64_t most = 0;
    bool known = true;
    for (const ArrayType& input : stage.inputs) {
        known = known && input.shape[axis] != unknown;
        most = std::min(most + (input.shape[axis] != unknown ? input.shape[axis] : input.bound),
                        longest);
    }
    result.shape[axis] = known ? most : unknown;
    result = bounded_by(result, stage.inputs);
    if (!known && result.bound != 0) {
        result.bound = most;
    }
    return result;
}

Point concat_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = stage.input().axis(stage.integer("axis"));
    auto from = coordinate_names(stage.input().rank());
    const std::string own = from[axis];
    std::string body;
    int64_t end = 0;
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        if (stage.input(port).count() == 0) {
            continue;
        }
        from[axis] = cat(own, " - ", length_text(end));
        end += stage.input(port).shape[axis];
        const auto take = return_element(stage, port, from);
        body += end < stage.output().shape[axis]
                    ? cat("if (", own, " < ", length_text(end), ") { ", take, " }\n")
                    : take;
    }
    return body.empty() ? all_zeros() : Point::gather(body);
}

void split_concat(const Stage& stage, Piece& piece) {
    const size_t axis = stage.input().axis(stage.integer("axis"));
    int64_t before = 0;
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        piece.inputs[port] = piece.output;
        piece.inputs[port].start[axis] -= before;
        before += stage.input(port).shape[axis];
    }
}

/// Arrays before a stream delay it, and those after it come at its end.
Streaming concat_streaming(const Stage& stage) {
    const size_t axis = stage.input().axis(stage.integer("axis"));
    int64_t streams = 0;
    int64_t before = 0;
    for (const ArrayType& input : stage.inputs) {
        streams += input.shape[axis] == unknown ? 1 : 0;
        before += streams == 0 ? input.shape[axis] : 0;
    }
    if (streams > 1) {
        throw invalid("puts one stream after the end of another");
    }
    return streams == 0 ? Streaming() : Streaming{.history = before, .ahead = -before};
}

size_t stacked_axis(const Stage& stage) {
    const auto rank = static_cast<int64_t>(stage.input().rank()) + 1;
    const int64_t axis = stage.integer("axis");
    if (axis < -rank || axis >= rank) {
        throw invalid("axis ", axis, " is out of range for a result of rank ", rank, "; use ",
                      -rank, " to ", rank - 1)
            .at("axis");
    }
    return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

ArrayType infer_stack(const Stage& stage) {
    warn_of_mixed_rates(stage);
    ArrayType result = bounded_by(common_type(stage.inputs, std::nullopt), stage.inputs);
    insert_axis(result, stacked_axis(stage), std::ssize(stage.inputs));
    return result;
}

Point stack_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = stacked_axis(stage);
    auto from = coordinate_names(stage.output().rank());
    const std::string own = from[axis];
    std::erase(from, own);
    const size_t last = stage.inputs.size() - 1;
    std::string body;
    for (size_t port = 0; port < last; ++port) {
        body += cat("if (", own, " == ", port, ") { ", return_element(stage, port, from), " }\n");
    }
    return Point::gather(body + return_element(stage, last, from));
}

void split_stack(const Stage& stage, Piece& piece) {
    const size_t stacked = stacked_axis(stage);
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        for (size_t axis = 0; axis < stage.input().rank(); ++axis) {
            piece.follow(port, axis, axis < stacked ? axis : axis + 1);
        }
        const auto place = static_cast<int64_t>(port);
        if (stage.input().rank() > 0 &&
            (place < piece.output.start[stacked] || place >= piece.output.end(stacked))) {
            piece.inputs[port].set(0, 0, 0);
        }
    }
}

} // namespace

void add_joins(Plugin& plugin) {
    plugin.operation("concat", "Joins arrays end to end along an axis, as numpy.concatenate.")
        .input("arrays", all_types, "Arrays whose other lengths agree; their dtypes promote",
               CLW_PORT_REPEATED)
        .option<int64_t>("axis", -1, "Axis to join along")
        .flags(CLW_OP_FLOAT16)
        .stream(concat_streaming)
        .infer(infer_concat)
        .expand([](const Stage& stage, Subgraph& graph) { expand_join("concat", stage, graph); })
        .point(concat_point)
        .split(split_concat);

    plugin.operation("stack", "Joins arrays along a new axis, as numpy.stack.")
        .input("arrays", all_types, "Arrays of one shape; their dtypes promote", CLW_PORT_REPEATED)
        .option<int64_t>("axis", 0, "Place of the new axis in the result")
        .flags(CLW_OP_FLOAT16)
        .stream()
        .infer(infer_stack)
        .expand([](const Stage& stage, Subgraph& graph) { expand_join("stack", stage, graph); })
        .point(stack_point)
        .split(split_stack);
}

} // namespace clweave::arrays
