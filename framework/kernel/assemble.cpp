// Puts a kernel's text together, and writes its load and store hooks.
#include "core/template.hpp"
#include "kernel/stage_code.hpp"
#include "kernel/stepping.hpp"
#include "kernels.hpp"

#include <set>

namespace clweave {
namespace {

Position view_position(const Shape& view, const std::string& offset = "") {
    auto coordinates = coordinate_names(view.size(), "c");
    coordinates.back() =
        offset.empty() ? coordinates.back() : cat('(', coordinates.back(), " + ", offset, ')');
    return Position::at(view, coordinates);
}

std::string wide_loop(int32_t width, const std::string& body) {
    return cat("#pragma unroll\nfor (int j = 0; j < ", width, "; ++j) {\n", body, "}\n");
}

// The arrays whose elements line up with those of `array`.
void find_aligned(const FusedGroup& group, int array, std::set<int>& found) {
    const FusedArray& here = group[array];
    if (here.role != FusedArray::memory && here.point->form == CLW_POINT_GATHER) {
        return;
    }
    found.insert(array);
    for (const int input : here.inputs) {
        if (group[input].type.count() == here.type.count() && !found.contains(input)) {
            find_aligned(group, input, found);
        }
    }
}

// A CPU's vector register takes the whole run, wherever that starts.
std::string cpu_vector_copy(Dtype dtype, int k, const std::string& flat, int32_t width,
                            bool store) {
    const int64_t parts = is_complex(dtype) ? 2 : 1;
    const int64_t together = std::min<int64_t>({width, 64 / size_of(dtype), 16 / parts});
    const auto real = opencl_type(real_of(dtype));
    const auto vector = cat(real, together * parts);
    std::string text;
    for (int64_t first = 0; first < width; first += together) {
        std::vector<std::string> numbers;
        std::string unpack;
        for (int64_t e = 0; e < together * parts; ++e) {
            numbers.push_back(cat('w', k, '[', first + e / parts, ']',
                                  parts == 1   ? ""
                                  : e % 2 == 0 ? ".x"
                                               : ".y"));
            unpack += cat(' ', numbers.back(), " = v.s", "0123456789abcdef"[e], ';');
        }
        const auto address = cat("(global unaligned*)(clw_m", k, " + ", flat, " + ", first, ')');
        text += cat("{ typedef ", vector, " __attribute__((aligned(sizeof(", real,
                    ")))) unaligned; const ", vector, " v = ",
                    store ? cat('(', vector, ")(", join(numbers), "); clw_stream(", vector, ", ",
                                address, ", v, clw_past_cache)")
                          : cat('*', address, ';', unpack),
                    " }\n");
    }
    return text;
}

// Asks for the memory behind one element of a hook, where no gather lies between them.
std::string prefetch_text(const FusedGroup& group, const Hook& hook, const std::string& name) {
    std::set<int> aligned;
    if (!hook.is_output) {
        find_aligned(group, group.inputs.at(hook.port), aligned);
    }
    std::string text = cat("CLW_INLINE void clw_", name, "(CLW_PARAMS",
                           index_parameters(hook.view.size(), "c"), ") {\n");
    for (int k = 0; k < group.size(); ++k) {
        if (hook.is_output ? group[k].stored && group[k].frame == group.outputs.at(hook.port)
                           : group[k].role == FusedArray::memory && aligned.contains(k)) {
            text += cat("clw_prefetch(clw_m", k, " + ", view_position(hook.view).flat, ");\n");
        }
    }
    return text + "}\n";
}

std::string load_hook_text(const FusedGroup& group, const Hook& hook) {
    const int k = group.inputs.at(hook.port);
    const auto name = cat("load", hook.port);
    const auto at = view_position(hook.view).reshaped(group[k].type.shape);
    std::string text = cat("CLW_INLINE ", opencl_type(group[k].type.dtype), " clw_", name,
                           "(CLW_PARAMS", index_parameters(hook.view.size(), "c"),
                           ") {\nreturn clw_get", k, "(CLW_ARGS, ", at.arguments(), ");\n}\n");
    return text + wide_load_function(group, k, cat("clw_", name, "_wide"), hook.view, hook.width);
}

std::string store_hook_text(const FusedGroup& group, const Hook& hook) {
    const int frame = group.outputs.at(hook.port);
    const auto type = opencl_type(group[frame].type.dtype);
    const auto name = cat("clw_store", hook.port);
    const auto parameters =
        cat("(CLW_PARAMS", index_parameters(hook.view.size(), "c"), ", const ", type);
    const auto at = view_position(hook.view).reshaped(group[frame].type.shape);
    std::string text =
        cat("CLW_INLINE void ", name, parameters, " value) {\nclw_put", frame, "(CLW_ARGS, ",
            at.arguments(), ", value);\n}\nCLW_INLINE void ", name, "_wide", parameters, "* p",
            group.on_cpu ? ", const bool clw_past_cache" : "", ") {\n");
    if (hook.width == 1) {
        return cat(text, name, "(CLW_ARGS, ", join(view_position(hook.view).coordinates),
                   ", *p);\n}\n");
    }
    std::string copies;
    const auto body =
        frame_statements(group, frame, view_position(hook.view, "j"), "p[j]", [&](int stored) {
            text += wide_declaration(group, stored, hook.width);
            copies += vector_copy(group, stored, at.flat, hook.width, true);
            return cat('w', stored, "[j]");
        });
    return cat(text, wide_loop(hook.width, body), copies, "}\n");
}

// Between the stages of a pair: finishes the first's frame, and returns the second's input.
std::string relay_hook_text(const FusedGroup& group, const Hook& hook) {
    const int k = group.inputs.at(hook.port);
    const int frame = group[k].frame;
    const auto coordinates = join(view_position(hook.view).coordinates);
    return cat("CLW_INLINE ", opencl_type(group[k].type.dtype), " clw_relay(CLW_PARAMS",
               index_parameters(hook.view.size(), "c"), ", const ",
               opencl_type(group[frame].type.dtype), " value) {\n",
               frame_statements(
                   group, frame, view_position(hook.view), "value",
                   [&](int stored) {
                       return cat("clw_m", stored, '[', view_position(hook.view).flat, ']');
                   },
                   k),
               "}\n#define relay(", coordinates, ", v) clw_relay(CLW_ARGS, ", coordinates,
               ", v)\n");
}

std::string hook_text(const FusedGroup& group, const Hook& hook) {
    if (!hook.is_output && group[group.inputs.at(hook.port)].frame >= 0) {
        return relay_hook_text(group, hook);
    }
    const auto name = cat(hook.is_output ? "store" : "load", hook.port);
    auto parameters = coordinate_names(hook.view.size(), "c");
    const auto macro = [&](const std::string& function, const char* more = "") {
        return cat("#define ", function, '(', join(parameters), ") clw_", function, "(CLW_ARGS, ",
                   join(parameters), more, ")\n");
    };
    std::string text =
        hook.is_output ? store_hook_text(group, hook) : load_hook_text(group, hook) + macro(name);
    if (group.on_cpu) {
        text += prefetch_text(group, hook, name + "_soon") + macro(name + "_soon");
    }
    parameters.emplace_back("v");
    if (hook.is_output && group.on_cpu) {
        return cat(text, macro(name), macro(name + "_wide", ", false"), "#define ", name,
                   "_stream(", join(parameters), ", wanted) clw_", name, "_wide(CLW_ARGS, ",
                   join(parameters), ", wanted)\n");
    }
    return text + (hook.is_output ? macro(name) : "") + macro(name + "_wide");
}

} // namespace

std::string wide_declaration(const FusedGroup& group, int k, int32_t width) {
    return cat(opencl_type(group[k].type.dtype), " w", k, '[', width, "];\n");
}

std::string vector_copy(const FusedGroup& group, int k, const std::string& flat, int32_t width,
                        bool store) {
    const Dtype dtype = group[k].type.dtype;
    if (group.on_cpu) {
        return cpu_vector_copy(dtype, k, flat, width, store);
    }
    const int64_t parts = is_complex(dtype) ? 2 : 1;
    const int64_t together = std::min<int64_t>(width, 16 / size_of(dtype));
    const auto vector = cat(opencl_type(real_of(dtype)), together * parts);
    std::string text;
    for (int64_t first = 0; first < width; first += together) {
        const auto memory = cat("*(global ", store ? "" : "const ", vector, "*)(clw_m", k, " + ",
                                flat, " + ", first, ')');
        std::vector<std::string> elements;
        std::string unpack;
        for (int64_t j = 0; j < together; ++j) {
            elements.push_back(cat('w', k, '[', first + j, ']'));
            unpack += cat(' ', elements.back(), " = v.s",
                          std::string_view("0123456789abcdef").substr(j * parts, parts), ';');
        }
        text += store ? cat(memory, " = (", vector, ")(", join(elements), ");\n")
                      : cat("{ const ", vector, " v = ", memory, ';', unpack, " }\n");
    }
    return text;
}

std::string wide_load_function(const FusedGroup& group, int array, const std::string& name,
                               const Shape& view, int32_t width) {
    std::set<int> aligned;
    if (width > 1) {
        find_aligned(group, array, aligned);
    }
    ElementWriter writer(group, view_position(view, "j"),
                         [&](int k) { return aligned.contains(k); });
    std::string text =
        cat("CLW_INLINE void ", name, "(CLW_PARAMS", index_parameters(view.size(), "c"), ", ",
            opencl_type(group[array].type.dtype), "* p) {\n");
    for (const int k : aligned) {
        if (group[k].role == FusedArray::memory) {
            text += wide_declaration(group, k, width) +
                    vector_copy(group, k, view_position(view).flat, width, false);
            writer.bind(k, cat('w', k, "[j]"));
        }
    }
    const auto value = writer.value(array);
    return cat(text, wide_loop(width, cat(writer.statements, "p[j] = ", value, ";\n")), "}\n");
}

std::string assemble(const FusedGroup& group, const KernelSource& kernel) {
    std::string parameters;
    std::string arguments;
    for (const auto [k, table] : group.parameters()) {
        const FusedArray& array = group[k];
        // One step of a loop reads what the step before wrote, under another name.
        const bool is_fed_back =
            table < 0 && !group.feedback.empty() && (array.stored || group.feedback.contains(k));
        const auto name = table < 0 ? cat("clw_m", k) : cat("clw_t", k, '_', table);
        parameters += cat(", global ", table < 0 && array.stored ? "" : "const ",
                          opencl_type(table < 0 ? array.type.dtype : array.tables()[table].dtype),
                          array.exposed || is_fed_back ? "* " : "* restrict ", name);
        arguments += ", " + name;
    }
    const auto add = [&](const std::string& type, const std::string& name) {
        parameters += cat(", ", type, ' ', name);
        arguments += ", " + name;
    };
    for (const auto& [carried, next] : group.feedback) {
        add(cat("global ", opencl_type(group[next].type.dtype), '*'), cat("clw_spare", next));
    }
    for (const FusedOffset& offset : group.offsets()) {
        add("long", offset.name());
    }
    if (group.takes_steps()) {
        add("long", "clw_loop_step");
        add("long", "clw_steps");
    }
    std::string stages =
        cat(group.on_cpu ? kernels::cpu_caches : "",
            group.shares_within_warps ? kernels::warp_barrier : "", stage_functions(group));
    for (const Hook& hook : kernel.hooks) {
        stages += hook_text(group, hook);
    }
    const Extent& size = kernel.group_size;
    return fill_template(kernels::prelude, {{"index", group.wide_indices ? "long" : "int"},
                                            {"group_size", cat(size.x, ", ", size.y, ", ", size.z)},
                                            {"parameters", parameters},
                                            {"arguments", arguments},
                                            {"stages", stages}}) +
           kernel.source;
}

GeneratedKernel points_kernel(const FusedGroup& fused, const Device& device) {
    const ArrayType& output = fused[fused.outputs[0]].type;
    const auto [begin, end] = step_loop(fused, "false", false);
    const int64_t count = output.count();
    if (device.kind == CLW_DEVICE_CPU) {
        constexpr int64_t block = 16384;
        const int64_t length = output.rank() == 0 ? 1 : output.shape.back();
        const Shape view{count / length, length};
        return {{"points",
                 fill_template(kernels::points_cpu,
                               {{"block", block}, {"begin_steps", begin}, {"end_steps", end}}),
                 {1},
                 {load_hook(0, view), store_hook(0, view)}},
                ceil_div(count, block),
                {count, length}};
    }
    constexpr int64_t unroll = 4;
    const int64_t group = std::min<int64_t>(256, device.max_group_size);
    return {{"points",
             fill_template(kernels::points_gpu, {{"group", group},
                                                 {"unroll", unroll},
                                                 {"type", output.dtype},
                                                 {"begin_steps", begin},
                                                 {"end_steps", end}}),
             {group},
             {load_hook(0, {count}), store_hook(0, {count})}},
            ceil_div(count, group * unroll),
            {count}};
}

} // namespace clweave
