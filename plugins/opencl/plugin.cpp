// The operation `kernel`: the user's own OpenCL C, with no build step.
#include "program.hpp"
#include "signature.hpp"

#include <numeric>
#include <set>

namespace clweave::opencl {
namespace {

constexpr int listed_inputs = 8;

ArrayType output_type(const Stage& stage) {
    if (stage.inputs.empty() && !stage.has("shape")) {
        throw invalid("has no input to take its result's shape from; give 'shape'");
    }
    ArrayType type = stage.inputs.empty() ? ArrayType() : stage.input();
    if (stage.has("shape") && stage.integers("shape") != type.shape) {
        type = {type.dtype, stage.integers("shape")};
    }
    return stage.has("dtype") ? type.with(stage.dtype("dtype")) : type;
}

// The kernel that the stage names, or else its only one.
Signature chosen_kernel(const Stage& stage, const std::string& code) {
    auto kernels = find_kernels(code);
    std::set<std::string> names;
    for (const Signature& kernel : kernels) {
        names.insert(kernel.name);
    }
    if (!stage.has("name") && names.size() != 1) {
        throw invalid(names.empty()
                          ? "found no `kernel void NAME(...)`; write one, or give 'name'"
                          : cat("there are several kernels; give 'name', one of ", join(names)))
            .at(code_option(stage));
    }
    const std::string name = stage.has("name") ? stage.text("name") : *names.begin();
    std::erase_if(kernels, [&](const Signature& kernel) { return kernel.name != name; });
    const auto words = tokens(without_comments(code));
    if (kernels.empty() && std::ranges::count(words, "define") == 0) {
        throw invalid("there is no kernel '", name, "'",
                      suggest(name, {names.begin(), names.end()}))
            .at("name");
    }
    // Several of one name stand under #if, and which one counts is for the compiler to say.
    return kernels.size() == 1 ? kernels[0] : Signature{name, {}, false};
}

// The input for each parameter but the last: by name if `in` has exactly their names.
std::vector<int32_t> input_order(const Stage& stage, const Signature& kernel) {
    std::vector<int32_t> in_turn(stage.inputs.size());
    std::iota(in_turn.begin(), in_turn.end(), 0);
    if (!kernel.certain) {
        return in_turn;
    }
    if (kernel.parameters.size() != in_turn.size() + 1) {
        throw invalid("the kernel '", kernel.name, "' has ", kernel.parameters.size(),
                      " parameters and would get ", in_turn.size() + 1,
                      ": each input, then the output; pass numbers through 'defines'")
            .at(code_option(stage));
    }
    std::vector<int32_t> by_name;
    for (const int32_t k : in_turn) {
        const auto found = std::ranges::find(stage.input_names, kernel.parameters[k].name);
        by_name.push_back(static_cast<int32_t>(found - stage.input_names.begin()));
    }
    return std::ranges::is_permutation(by_name, in_turn) ? by_name : in_turn;
}

// The stage with its inputs in the kernel's order, which the defaults and the macros follow.
Stage in_kernel_order(const Stage& stage, const Signature& kernel) {
    Stage ordered = stage;
    std::ranges::transform(input_order(stage, kernel), ordered.inputs.begin(),
                           [&](int32_t port) { return stage.input(port); });
    return ordered;
}

void check_arguments(const Stage& stage, const Signature& kernel, const ArrayType& output) {
    try {
        for (size_t k = 0; k < stage.inputs.size(); ++k) {
            check_parameter(kernel.parameters[k], stage.input(k), cat("input ", k + 1));
        }
        check_parameter(kernel.parameters.back(), output, "the output");
    } catch (const Error& error) {
        throw error.at(code_option(stage));
    }
}

Shape global_size(const Stage& stage, const ArrayType& output) {
    Shape global = stage.has("global") ? stage.integers("global") : Shape{output.count()};
    if (global.empty() || global.size() > 3) {
        throw invalid("'global' takes one, two or three sizes").at("global");
    }
    static_cast<void>(element_count(global));
    if (stage.has("local")) {
        const Shape local = stage.integers("local");
        if (!std::ranges::equal(global, local, [](int64_t g, int64_t l) { return g % l == 0; })) {
            throw invalid("the global size ", shape_text(global),
                          " is no multiple of the local size ", shape_text(local),
                          "; round 'global' up, and let the kernel skip items past clw_out_count")
                .at("local");
        }
    }
    return global;
}

// A kernel need not check its index, so by default the groups cover `global` exactly.
Shape local_size(const Stage& stage, const Shape& global, const Device& device) {
    if (stage.has("local")) {
        Shape local = stage.integers("local");
        if (element_count(local) > device.max_group_size) {
            throw invalid("a work-group of ", shape_text(local), " is too large for ", device.name,
                          "; use at most ", device.max_group_size, " work-items")
                .at("local");
        }
        return local;
    }
    Shape local(global.size(), 1);
    int64_t room = std::min<int64_t>(device.max_group_size, 256);
    for (size_t axis = 0; axis < std::min<size_t>(global.size(), 2); ++axis) {
        local[axis] = room;
        while (global[axis] % local[axis] != 0) {
            --local[axis];
        }
        room /= local[axis];
    }
    return local;
}

ArrayType infer_kernel(const Stage& stage) {
    if (stage.raw->wide != 0) {
        throw invalid("the precision of a kernel is its author's choice");
    }
    const auto code = user_code(stage);
    const Signature signature = chosen_kernel(stage, code);
    const Stage ordered = in_kernel_order(stage, signature);
    ArrayType output = output_type(ordered);
    if (signature.certain) {
        check_arguments(ordered, signature, output);
    }
    // For the sake of their refusals, which `check` should give.
    macros(ordered, output, code);
    if (output.known()) {
        global_size(stage, output);
    }
    return output;
}

// Intel's CPU runtime, which alone has this extension, gives all work-items the same -x after a
// barrier unless its optimiser is off; see docs/drivers.md.
std::string barrier_guard(const std::string& code, const Device& device) {
    return device.kind == CLW_DEVICE_CPU && code.find("barrier") != std::string::npos
               ? "#ifdef cl_intel_vec_len_hint\n#pragma clang optimize off\n#endif\n"
               : "";
}

Enqueue prepare_kernel(const Stage& stage, Builder& builder) {
    const auto code = user_code(stage);
    const Signature signature = chosen_kernel(stage, code);
    Shape global = global_size(stage, stage.output());
    Shape local = local_size(stage, global, builder.device());
    builder.note(signature.name, ": global ", shape_text(global), ", local ", shape_text(local));
    global.resize(3, 1);
    local.resize(3, 1);
    const Extent groups{global[0] / local[0], global[1] / local[1], global[2] / local[2]};

    std::vector<Argument> arguments;
    for (const int32_t port : input_order(stage, signature)) {
        arguments.emplace_back(builder.input(port));
    }
    const Buffer output = builder.output();
    arguments.emplace_back(output);
    const KernelSource source{signature.name,
                              barrier_guard(code, builder.device()) +
                                  macros(in_kernel_order(stage, signature), stage.output(), code) +
                                  code,
                              {local[0], local[1], local[2]}};
    // Only a kernel that the queue builds is free of the host's parameters.
    return [=](Queue& queue) {
        const Kernel kernel = queue.build(source);
        queue.zero(output);
        queue.launch(kernel, groups, arguments);
    };
}

} // namespace
} // namespace clweave::opencl

CLWEAVE_PLUGIN("opencl", "1.0.0", plugin) {
    using namespace clweave;
    Operation& kernel = plugin.operation(
        "kernel",
        "Runs your own OpenCL C kernel. Its parameters point to the inputs, then to the "
        "output, which starts as zeros. `in: {name: id, ...}` gives any number of inputs, "
        "by their parameters' names. The code is trusted: nothing checks its indices.");
    for (int k = 0; k < opencl::listed_inputs; ++k) {
        kernel.input(cat("in", k), all_types, "", CLW_PORT_OPTIONAL);
    }
    kernel.optional<std::string>("file", "A file of OpenCL C")
        .optional<std::string>("source", "The OpenCL C itself, in place of `file`")
        .optional<std::string>("name", "The kernel; by default the only one")
        .optional<Shape>("shape", "The output's shape; by default the first input's", not_negative)
        .optional<Dtype>("dtype", "The output's dtype; by default the first input's, or float32")
        .optional<Shape>("global",
                         "Work-items in up to 3 dimensions; by default one for each "
                         "element of the output",
                         not_negative)
        .optional<Shape>("local", "The work-group's size; by default one that divides `global`",
                         Range{1})
        .option<option::Texts>("defines", Value(), "Macros, as {NAME: value} or [NAME=value]")
        .flags(CLW_OP_NAMED_INPUTS)
        .stream([](const Stage&) -> Streaming { throw invalid("may read any of its elements"); })
        .infer(opencl::infer_kernel)
        .prepare(opencl::prepare_kernel);
}
