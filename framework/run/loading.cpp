#include "run/loading.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"

namespace clweave {
namespace {

constexpr size_t most_parameters = 116; // OpenCL promises 128; the rest are the kernel's own.

int64_t group_items(const KernelSource& source) {
    return source.group_size.x * source.group_size.y * source.group_size.z;
}

// Lowers `limits` and returns why, if the built kernel cannot be launched as planned.
std::string misfit(cl_kernel kernel, const KernelSource& source, const Context& context,
                   Device& limits) {
    cl_device_id device = context.device().id;
    const auto local = static_cast<int64_t>(
        query_cl<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE));
    auto items = static_cast<int64_t>(
        query_cl<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
    // NVIDIA reports 256 for every kernel, and fits the registers to the size that the source
    // fixes.
    if (context.device().platform.starts_with("NVIDIA")) {
        items = context.limits().max_group_size;
    }
    items = std::min(items, context.limits().max_group_size);
    if (group_items(source) > items) {
        limits.max_group_size = std::min(limits.max_group_size, items);
        return cat("the kernel '", source.name, "' needs work-groups of ", group_items(source),
                   " and can have ", items);
    }
    if (const int64_t excess = local - context.limits().local_bytes; excess > 0) {
        limits.local_bytes -=
            std::min(std::max(excess, limits.local_bytes / 4), limits.local_bytes / 2);
        return cat("the kernel '", source.name, "' needs ", byte_text(local),
                   " of local memory and can have ", byte_text(context.limits().local_bytes));
    }
    return "";
}

struct Problem {
    const Command* command;
    Error error;
    bool lowered_limits;
};

std::vector<Problem> build_kernels(LoadedPlan& loaded, Context& context, Device& limits) {
    std::vector<std::pair<size_t, size_t>> all;
    for (const Command& command : loaded.plan.commands) {
        for (size_t k = 0; k < command.programs.size(); ++k) {
            all.emplace_back(loaded.kernels.size(), k);
        }
        loaded.kernels.emplace_back(command.programs.size());
    }
    std::vector<std::optional<Error>> errors(all.size());

    parallel_for(all.size(), [&](size_t job) {
        const auto [command, k] = all[job];
        const KernelSource& source = loaded.plan.commands[command].programs[k];
        try {
            const Command& own = loaded.plan.commands[command];
            if (own.parameter_count + own.offsets.size() + own.lengths.size() > most_parameters) {
                throw failure("the kernel would take more than ", most_parameters, " buffers");
            }
            loaded.kernels[command][k] =
                build_kernel(source, build_options(source, limits), context);
        } catch (const Error& error) {
            errors[job] = error;
        }
    });
    std::vector<Problem> problems;
    for (size_t job = 0; job < all.size(); ++job) {
        const auto [index, k] = all[job];
        const Command& command = loaded.plan.commands[index];
        if (const auto& error = errors[job]) {
            problems.push_back({&command, *error, false});
        } else if (const auto why =
                       misfit(loaded.kernels[index][k].get(), command.programs[k], context, limits);
                   !why.empty()) {
            problems.push_back({&command, failure(why), true});
        }
    }
    return problems;
}

} // namespace

std::string build_options(const KernelSource& source, const Device& device) {
    if (device.nvidia_capability == 0 || source.resident_groups == 0) {
        return "";
    }
    // Each of a unit's four schedulers has 16 Ki registers, and gives a warp its own in eights.
    const int64_t warps = ceil_div(ceil_div(group_items(source), 32) * source.resident_groups, 4);
    return cat("-cl-nv-maxrregcount=", std::clamp<int64_t>(512 / warps / 8 * 8, 24, 255));
}

KernelHandle build_kernel(const KernelSource& source, const std::string& options,
                          Context& context) {
    return KernelHandle(create_cl(
        "clCreateKernel", clCreateKernel,
        context.programs.get(source.source, options, source.patches).get(), source.name.c_str()));
}

void concede_apart(const Plan& plan, const Command& command, const Error& why,
                   Concessions& concessions) {
    concessions.warnings.emplace_back(cat(why.what(), "\nthese stages run apart instead"),
                                      why.place);
    for (const NodeId id : command.nodes) {
        concessions.apart.insert(plan.graph.nodes[id].origin->full_number());
    }
}

LoadedPlan load_plan(ChunkGraph chunk, Context& context, Concessions concessions) {
    Device limits = context.limits();
    limits.max_group_size = std::min(limits.max_group_size, concessions.max_group_size);
    limits.local_bytes = std::min(limits.local_bytes, concessions.local_bytes);
    PlanOptions& options = chunk.options;
    // Under lower limits a stage may expand further.
    options.expanded = concessions.max_group_size == INT64_MAX;
    options.fusion.apart = concessions.apart;
    options.wide_indices = options.wide_indices || context.device().wide_indices;
    LoadedPlan loaded{make_plan(std::move(chunk.graph), limits, options)};
    if (const auto lack = lack_of_memory(loaded.plan, limits)) {
        throw Error(*lack);
    }
    const auto problems = build_kernels(loaded, context, limits);
    for (const auto& [command, error, lowered_limits] : problems) {
        const Error located = loaded.plan.locate(*command, error);
        if (lowered_limits) {
            concessions.max_group_size = limits.max_group_size;
            concessions.local_bytes = limits.local_bytes;
            continue;
        }
        if (!command->is_fused()) {
            throw Error(located);
        }
        concede_apart(loaded.plan, *command, located, concessions);
    }
    if (!problems.empty()) {
        throw KernelRefusal(loaded.plan.locate(*problems[0].command, problems[0].error),
                            std::move(concessions));
    }
    for (const auto& [message, place] : concessions.warnings) {
        warn(message, place);
    }
    return loaded;
}

} // namespace clweave
