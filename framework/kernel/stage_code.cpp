#include "kernel/stage_code.hpp"

#include "kernel/offsets.hpp"

namespace clweave {
namespace {

std::string get_call(int array, const Position& position) {
    return cat("clw_get", array, "(CLW_ARGS, ", position.arguments(), ')');
}

std::string position_parameters(size_t rank) {
    return cat("CLW_PARAMS, clw_index i", index_parameters(rank));
}

// A function around a plugin's statements, with the names that abi/fuse.h promises.
std::string stage_function(const FusedGroup& group, int k, const std::string& head,
                           const std::string& body) {
    const FusedArray& array = group[k];
    std::string text =
        cat("CLW_INLINE ", head, " {\ntypedef ", opencl_type(array.type.dtype), " clw_out;\n");
    for (size_t port = 0; port < array.inputs.size(); ++port) {
        text += cat("typedef ", opencl_type(group[array.inputs[port]].type.dtype), " clw_in", port,
                    ";\n");
    }
    for (size_t j = 0; j < array.tables().size(); ++j) {
        text += cat("global const ", opencl_type(array.tables()[j].dtype), "* const table", j,
                    " = clw_t", k, '_', j, ";\n");
    }
    return cat(text, body, "\n}\n");
}

// A macro name(c0, c1, ...) whose text is `use` of the position with those coordinates.
std::string position_macro(const std::string& name, const PointSide& side,
                           const std::function<std::string(const Position&)>& use) {
    const Shape& shape = side.group[side.array()].type.shape;
    const auto parameters = coordinate_names(shape.size(), "c");
    std::vector<std::string> coordinates;
    for (const auto& parameter : parameters) {
        coordinates.push_back(cat("((clw_index)(", parameter, "))"));
    }
    return cat("#define ", name, '(', join(parameters), ") ",
               use(Position::at(shape, side.to_chunk(coordinates))), '\n');
}

std::string getter_head(const FusedGroup& group, int k) {
    return cat(opencl_type(group[k].type.dtype), " clw_get", k, '(',
               position_parameters(group[k].type.rank()), ')');
}

std::string gather_function(const FusedGroup& group, int k) {
    std::string defined;
    std::string undefined;
    for (size_t port = 0; port < group[k].inputs.size(); ++port) {
        const int input = group[k].inputs[port];
        defined += position_macro(cat("in", port), {group, k, port + 1},
                                  [&](const Position& at) { return get_call(input, at); });
        undefined += cat("#undef in", port, '\n');
        if (port == 1 && !group[k].wholes.empty()) {
            // For the host's own gather from two regions; see schedule/regions.hpp.
            defined += cat("#define clw_second_start(axis) clw_s", input, "_##axis\n");
            undefined += "#undef clw_second_start\n";
        }
    }
    const auto body = PointSide{group, k, 0}.to_whole() + group[k].point->body;
    return defined + stage_function(group, k, getter_head(group, k), body) + undefined;
}

// Where an overlap puts an element of its sum, which it counts like a row's; see rows.cpp.
std::string overlap_scatter(size_t rank, int64_t hop) {
    auto to = coordinate_names(rank - 1);
    to.back() += cat(" * ", hop, " + i", rank - 1);
    return cat("put(", join(to), ");");
}

std::string scatter_function(const FusedGroup& group, int k) {
    const ArrayType& from = group[group[k].inputs[0]].type;
    const PointSide result{group, k, 0};
    const auto put = position_macro("put", result, [&](const Position& at) {
        const auto call = cat("clw_put", k, "(CLW_ARGS, ", at.arguments(), ", clw_value)");
        const auto wanted = result.holds(at.coordinates);
        return wanted.empty() ? call : cat("do { if (", wanted, ") ", call, "; } while (0)");
    });
    const auto head = cat("void clw_scatter", k, '(', position_parameters(from.rank()), ", ",
                          opencl_type(from.dtype), " clw_value)");
    const Point& point = *group[k].point;
    const auto body =
        PointSide{group, k, 1}.to_whole() +
        (point.overlap_hop > 0 ? overlap_scatter(from.rank(), point.overlap_hop) : point.scatter);
    return put + stage_function(group, k, head, body) + "#undef put\n";
}

std::string point_functions(const FusedGroup& group, int k) {
    const FusedArray& array = group[k];
    const bool pulled = array.role == FusedArray::pulled;
    if (array.point->form == CLW_POINT_GATHER) {
        return pulled ? gather_function(group, k) : "";
    }
    std::string text;
    if (array.point->form == CLW_POINT_VALUE) {
        std::string head = cat(opencl_type(array.type.dtype), " clw_value", k, '(',
                               position_parameters(array.type.rank()));
        for (size_t port = 0; port < array.inputs.size(); ++port) {
            head += cat(", ", opencl_type(group[array.inputs[port]].type.dtype), " in", port);
        }
        text = stage_function(group, k, head + ')',
                              PointSide{group, k, 0}.to_whole() + array.point->body);
    }
    if (pulled) {
        ElementWriter writer(group, Position::named(array.type.shape),
                             [k](int a) { return a == k; });
        const auto value = writer.value(k);
        text += cat("CLW_INLINE ", getter_head(group, k), " {\n", writer.statements, "return ",
                    value, ";\n}\n");
    }
    return text;
}

std::string row_function(const FusedGroup& group, int k) {
    const auto head = cat("void clw_row", k, "(CLW_PARAMS, const int lane, local uchar* scratch, ",
                          opencl_type(group[group[k].inputs[0]].type.dtype), "* restrict in, ",
                          opencl_type(group[k].type.dtype), "* restrict out)");
    return cat("#pragma OPENCL FP_CONTRACT ON\n", group[k].row->declarations, '\n',
               stage_function(group, k, head, group[k].row->body),
               "#pragma OPENCL FP_CONTRACT OFF\n");
}

std::string fold_functions(const FusedGroup& group, int k) {
    const auto out = opencl_type(group[k].type.dtype);
    const auto in = opencl_type(group[group[k].inputs[0]].type.dtype);
    const Fold& fold = *group[k].fold;
    return cat(
        fold.declarations, '\n',
        stage_function(group, k, cat(out, " clw_first", k, "(CLW_PARAMS, ", in, " in0)"),
                       fold.first),
        stage_function(group, k,
                       cat(out, " clw_next", k, "(CLW_PARAMS, ", out, " total, ", in, " in0)"),
                       fold.next));
}

// See `assemble`.
int failure_code(const FusedGroup& group, int k) {
    int code = 1;
    for (int earlier = 0; earlier < k; ++earlier) {
        code += group[earlier].point && !group[earlier].point->failure.empty() ? 1 : 0;
    }
    return code;
}

std::string own_functions(const FusedGroup& group, int k) {
    const FusedArray& array = group[k];
    if (array.role == FusedArray::memory) {
        const Dtype dtype = array.type.dtype;
        const auto part =
            cat("((global const ", opencl_type(real_of(dtype)), "*)(clw_m", k, " + i))");
        return cat("CLW_INLINE ", getter_head(group, k), " { return ",
                   group.loads_parts && is_complex(dtype)
                       ? cat('(', opencl_type(dtype), ")(", part, "[0], ", part, "[1])")
                       : cat("clw_m", k, "[i]"),
                   "; }\n");
    }
    if (!array.point && !array.row && !array.fold) {
        return "";
    }
    std::string text = cat("\n// ", array.label, "\n#define CLW_OWN(name) clw_own", k, "_##name\n");
    if (array.point) {
        text +=
            cat("#define clw_fail() clw_raise(", failure_code(group, k), ")\n",
                array.point->declarations, '\n', point_functions(group, k), "#undef clw_fail\n");
    } else {
        text += array.row ? row_function(group, k) : fold_functions(group, k);
    }
    return text + "#undef CLW_OWN\n";
}

std::string put_function(const FusedGroup& group, int k) {
    const ArrayType& type = group[k].type;
    return cat("CLW_INLINE void clw_put", k, '(', position_parameters(type.rank()), ", ",
               opencl_type(type.dtype), " value) {\n",
               frame_statements(group, k, Position::named(type.shape), "value",
                                [](int stored) { return cat("clw_m", stored, "[i]"); }),
               "}\n");
}

} // namespace

std::string ElementWriter::value(int array) {
    if (const auto known = values_.find(array); known != values_.end()) {
        return known->second;
    }
    const FusedArray& point = group_[array];
    const Position here = position_.reshaped(point.type.shape);
    if (!inlined_(array)) {
        return get_call(array, here);
    }
    if (point.point->form == CLW_POINT_RESHAPE) {
        return value(point.inputs[0]);
    }
    std::string call = cat("clw_value", array, "(CLW_ARGS, ", here.arguments());
    for (const int input : point.inputs) {
        const ArrayType& type = group_[input].type;
        if (type.count() == point.type.count()) {
            call += ", " + value(input);
            continue;
        }
        // A broadcast input has its own position. One held in a row is the same all along it.
        ElementWriter inner(group_, here.broadcast_from(type.shape), inlined_);
        inner.values_ = values_;
        const bool held = group_[input].frame >= 0;
        call += ", " + (held ? inner.value(input) : get_call(input, inner.position_));
        statements += inner.statements;
        values_ = std::move(inner.values_);
    }
    statements += cat("const ", opencl_type(point.type.dtype), " v", array, " = ", call, ");\n");
    return values_[array] = cat('v', array);
}

void ElementWriter::scatter(int array) {
    for (int k = 0; k < group_.size(); ++k) {
        if (scatters(group_, k, array)) {
            const auto element = value(array);
            statements += cat("clw_scatter", k, "(CLW_ARGS, ",
                              position_.reshaped(group_[array].type.shape).arguments(), ", ",
                              element, ");\n");
        }
    }
}

bool scatters(const FusedGroup& group, int array, int source) {
    return group[array].role == FusedArray::pushed && group[array].frame == array &&
           group[array].inputs[0] == source && group[array].point->overlap_hop == 0;
}

std::string frame_statements(const FusedGroup& group, int frame, const Position& position,
                             const std::string& value,
                             const std::function<std::string(int)>& target,
                             std::optional<int> returned) {
    ElementWriter writer(group, position, [&](int k) { return group[k].frame == frame; });
    writer.bind(frame, value);
    for (int k = frame; k < group.size(); ++k) {
        if (group[k].frame == frame) {
            if (group[k].stored) {
                const auto element = writer.value(k);
                writer.statements += cat(target(k), " = ", element, ";\n");
            }
            writer.scatter(k);
        }
    }
    const auto end = returned ? cat("return ", writer.value(*returned), ";\n") : "";
    return writer.statements + end;
}

std::string stage_functions(const FusedGroup& group) {
    std::string text;
    for (int k = 0; k < group.size(); ++k) {
        text += own_functions(group, k);
    }
    // A frame calls the frames after it, so they are defined last to first.
    for (int k = group.size() - 1; k >= 0; --k) {
        if (group[k].frame == k && !group[k].row) {
            text += put_function(group, k);
            if (group[k].role == FusedArray::pushed) {
                text += cat("#define CLW_OWN(name) clw_own", k, "_##name\n",
                            scatter_function(group, k), "#undef CLW_OWN\n");
            }
        }
    }
    return text;
}

} // namespace clweave
