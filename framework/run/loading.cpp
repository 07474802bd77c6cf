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
    const Step* step;
    Error error;
    bool lowered_limits;
};

std::vector<Problem> build_kernels(LoadedPlan& loaded, Context& context, Device& limits) {
    std::vector<std::pair<size_t, size_t>> all;
    for (const Step& step : loaded.plan.steps) {
        for (size_t k = 0; k < step.programs.size(); ++k) {
            all.emplace_back(loaded.kernels.size(), k);
        }
        loaded.kernels.emplace_back(step.programs.size());
    }
    std::vector<std::optional<Error>> errors(all.size());

    parallel_for(all.size(), [&](size_t job) {
        const auto [step, k] = all[job];
        const KernelSource& source = loaded.plan.steps[step].programs[k];
        try {
            const Step& own = loaded.plan.steps[step];
            if (own.parameter_count + own.offsets.size() > most_parameters) {
                throw failure("the kernel would take more than ", most_parameters, " buffers");
            }
            cl_program program =
                context.programs.get(source.source, build_options(source, limits), source.patches);
            loaded.kernels[step][k].reset(
                create_cl("clCreateKernel", clCreateKernel, program, source.name.c_str()));
        } catch (const Error& error) {
            errors[job] = error;
        }
    });
    std::vector<Problem> problems;
    for (size_t job = 0; job < all.size(); ++job) {
        const auto [index, k] = all[job];
        const Step& step = loaded.plan.steps[index];
        if (const auto& error = errors[job]) {
            problems.push_back({&step, *error, false});
        } else if (const auto why =
                       misfit(loaded.kernels[index][k].get(), step.programs[k], context, limits);
                   !why.empty()) {
            problems.push_back({&step, failure(why), true});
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

LoadedPlan load_plan(const Graph& graph, Context& context, PlanOptions options) {
    constexpr int most_attempts = 8;
    Device limits = context.limits();
    options.wide_indices = options.wide_indices || context.device().wide_indices;
    std::vector<Error> fallbacks;
    for (int attempt = 1;; ++attempt) {
        LoadedPlan loaded{make_plan(graph, limits, options)};
        if (const auto lack = lack_of_memory(loaded.plan, limits)) {
            throw Error(*lack);
        }
        const auto problems = build_kernels(loaded, context, limits);
        for (const auto& [step, error, lowered_limits] : problems) {
            if (attempt == most_attempts || (!lowered_limits && !step->is_fused())) {
                throw loaded.plan.locate(*step, error);
            }
            options.expanded = options.expanded && !lowered_limits;
            if (!lowered_limits) {
                fallbacks.push_back(loaded.plan.locate(*step, error));
                for (const NodeId id : step->nodes) {
                    options.fusion.apart.insert(loaded.plan.graph.nodes[id].origin->number);
                }
            }
        }
        if (problems.empty()) {
            for (const Error& error : fallbacks) {
                warn(cat(error.what(), "\nthese stages run apart instead"), error.place);
            }
            return loaded;
        }
    }
}

} // namespace clweave
