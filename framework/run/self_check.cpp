#include "run/self_check.hpp"

#include "core/messages.hpp"
#include "run/executor.hpp"

#include <clweave/sdk/self_check.hpp>

#include <random>

namespace clweave {
namespace {

constexpr const char* plain_build = " -cl-opt-disable";

template <class T> void fill_with(const HostArray& array, const std::function<T()>& draw) {
    std::generate_n(reinterpret_cast<T*>(array.data.get()), array.type.bytes() / sizeof(T), draw);
}

// Positive values keep a fused `log` or `sqrt` finite, and sums free of cancellation.
HostArray random_array(const ArrayType& type, std::mt19937& random) {
    HostArray array = HostArray::allocate(type);
    const auto real = [&] { return 0.25 + 0.75 * 0x1p-32 * static_cast<double>(random()); };
    if (type.dtype == Dtype::float16) {
        constexpr uint16_t quarter = 0x3400;
        fill_with<uint16_t>(array,
                            [&] { return static_cast<uint16_t>(quarter + random() % 2048); });
    } else if (is_double(type.dtype)) {
        fill_with<double>(array, real);
    } else if (is_floating(type.dtype)) {
        fill_with<float>(array, [&] { return static_cast<float>(real()); });
    } else {
        const int64_t least = is_signed(type.dtype) ? -100 : 0;
        const int64_t most = type.dtype == Dtype::boolean ? 1 : 100;
        const int64_t size = size_of(type.dtype);
        for (int64_t at = 0, bytes = type.bytes(); at < bytes; at += size) {
            const int64_t value = least + static_cast<int64_t>(random()) % (most - least + 1);
            std::memcpy(array.data.get() + at, &value, size);
        }
    }
    return array;
}

bool agree_to_rounding(const HostArray& got, const HostArray& want) {
    const HostValues ours(got.type.dtype, got.data.get());
    const HostValues theirs(want.type.dtype, want.data.get());
    double error = 0;
    double size = 0;
    for (int64_t k = 0, count = want.type.count(); k < count; ++k) {
        const bool is_finite = std::isfinite(std::norm(theirs[k]));
        if (is_finite != std::isfinite(std::norm(ours[k]))) {
            return false;
        }
        error += is_finite ? std::norm(ours[k] - theirs[k]) : 0;
        size += is_finite ? std::norm(theirs[k]) : 0;
    }
    return is_rounding(std::sqrt(error), std::sqrt(size), want.type.dtype);
}

// Random data in a stream's state could send a kernel anywhere.
bool can_be_tried(const Plan& plan, const Command& command) {
    const auto any_node = [&](auto is_so) {
        return std::ranges::any_of(command.nodes,
                                   [&](NodeId id) { return is_so(plan.graph.nodes[id]); });
    };
    return !command.programs.empty() &&
           any_node([](const Node& node) { return node.operation->identity != nullptr; }) &&
           !any_node([&](const Node& node) {
               return StageCall(plan.graph, node).stage()->state_count > 0;
           }) &&
           std::ranges::all_of(command.writes,
                               [&](ArrayId array) { return plan.graph.arrays[array].known(); });
}

class PlanCheck {
  public:
    PlanCheck(std::shared_ptr<LoadedPlan> loaded, const Chunk& chunk, Context& context, Lane& lane,
              const Concessions& concessions)
        : loaded_(std::move(loaded)), plan_(loaded_->plan), chunk_(chunk), context_(context),
          lane_(lane), concessions_(concessions) {}

    void run() {
        std::optional<Error> refusal;
        Concessions needed = concessions_;
        for (size_t number = 0; number < plan_.commands.size(); ++number) {
            const Command& command = plan_.commands[number];
            if (!can_be_tried(plan_, command) || !is_wrong(number, "")) {
                continue;
            }
            if (!command.is_fused()) {
                build_plainly(number);
                continue;
            }
            refusal =
                plan_.locate(command, failure("on test data, the fused kernel that ", driver(),
                                              " built differs from its stages apart"));
            concede_apart(plan_, command, *refusal, needed);
        }
        if (refusal) {
            throw KernelRefusal(*refusal, std::move(needed));
        }
    }

  private:
    [[nodiscard]] std::string driver() const {
        return cat("the driver of ", context_.device().name);
    }

    [[nodiscard]] std::string options_of(const KernelSource& source, const char* more) const {
        return build_options(source, context_.limits()) + more;
    }

    void tell(const Command& command, const std::string& message) const {
        const Error located = plan_.locate(command, failure(message));
        warn(located.what(), located.place);
    }

    void build_plainly(size_t number) {
        const Command& command = plan_.commands[number];
        for (size_t k = 0; k < command.programs.size(); ++k) {
            const KernelSource& source = command.programs[k];
            loaded_->kernels[number][k] =
                build_kernel(source, options_of(source, plain_build), context_);
        }
        const auto finding = cat(driver(), " compiles this kernel to give wrong values");
        if (is_wrong(number, plain_build)) {
            throw plan_.locate(command,
                               failure(finding, ", even without optimisation; update the driver or "
                                                "use other --devices, and report it with the "
                                                "output of `clweave doctor`")
                                   .caused_by(Error::Cause::device));
        }
        tell(command, finding + "; it runs without optimisation instead, which is right and slow");
    }

    bool is_wrong(size_t number, const char* more_options) {
        const Command& command = plan_.commands[number];
        std::string kernels;
        for (const KernelSource& source : command.programs) {
            kernels += cat(options_of(source, more_options), join(source.patches), source.source);
        }
        try {
            return context_.verdicts.get(kernels, [&] { return try_out(number); }) ==
                   CLW_VERDICT_WRONG;
        } catch (const Error& error) {
            if (error.cause == Error::Cause::device) {
                throw;
            }
            lane_.drain();
            tell(command, cat("the kernel runs without its self-check, which ",
                              error.cause == Error::Cause::memory
                                  ? "needs more memory"
                                  : cat("failed on test data: ", error.what())));
            return false;
        }
    }

    int32_t try_out(size_t number) {
        const Command& command = plan_.commands[number];
        const auto apart = command.is_fused() ? load_apart(command) : nullptr;
        std::mt19937 random; // NOLINT(cert-msc32-c,cert-msc51-cpp): a verdict must be repeatable
        HostArrays inputs;
        for (const ArrayId array : command.reads) {
            inputs[array] = random_array(plan_.allocated[array], random);
        }
        const auto results_of = [&](const auto& plan, std::optional<size_t> only) {
            return Executor(context_, lane_, plan, {})
                .try_out(chunk_, inputs, command.writes, only);
        };
        const HostArrays got = results_of(loaded_, number);
        if (!apart) {
            return test_identity(plan_.graph.nodes[command.root], inputs, got);
        }
        const HostArrays want = results_of(apart, std::nullopt);
        const auto agrees = [&](ArrayId id) { return agree_to_rounding(got.at(id), want.at(id)); };
        return std::ranges::all_of(command.writes, agrees) ? CLW_VERDICT_RIGHT : CLW_VERDICT_WRONG;
    }

    // The arrays keep their numbers, and so their regions of the chunk.
    std::shared_ptr<const LoadedPlan> load_apart(const Command& command) {
        Graph graph = plan_.graph;
        graph.nodes.clear();
        for (const ArrayId array : std::set(command.reads.begin(), command.reads.end())) {
            graph.nodes.push_back(Node::giving(array, plan_.graph.nodes[command.root].origin));
        }
        for (const NodeId id : command.nodes) {
            graph.nodes.push_back(plan_.graph.nodes[id]);
        }
        graph.wanted = {command.writes.begin(), command.writes.end()};
        return load_checked_plan({std::move(graph), {{.enabled = false}}}, chunk_, context_, lane_,
                                 concessions_);
    }

    [[nodiscard]] int32_t test_identity(const Node& node, const HostArrays& inputs,
                                        const HostArrays& outputs) const {
        const auto data_of = [](const std::vector<ArrayId>& ports, const HostArrays& arrays) {
            std::vector<const void*> data;
            std::ranges::transform(ports, std::back_inserter(data),
                                   [&](ArrayId array) { return arrays.at(array).data.get(); });
            return data;
        };
        const StageCall call(plan_.graph, node);
        int32_t verdict = CLW_VERDICT_UNKNOWN;
        call.check(node.operation->identity(call.stage(), data_of(node.inputs, inputs).data(),
                                            data_of(node.outputs, outputs).data(), &verdict));
        return verdict == CLW_VERDICT_RIGHT || verdict == CLW_VERDICT_WRONG ? verdict
                                                                            : CLW_VERDICT_UNKNOWN;
    }

    std::shared_ptr<LoadedPlan> loaded_;
    const Plan& plan_;
    const Chunk& chunk_;
    Context& context_;
    Lane& lane_;
    const Concessions& concessions_;
};

} // namespace

std::shared_ptr<const LoadedPlan> load_checked_plan(ChunkGraph graph, const Chunk& chunk,
                                                    Context& context, Lane& lane,
                                                    const Concessions& concessions) {
    auto loaded = std::make_shared<LoadedPlan>(load_plan(std::move(graph), context, concessions));
    if (context.device().self_check != SelfCheck::off) {
        PlanCheck(loaded, chunk, context, lane, concessions).run();
    }
    return loaded;
}

} // namespace clweave
