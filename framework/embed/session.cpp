// Array and Session of clweave/session.hpp.
#include "embed/lazy_graph.hpp"
#include "embed/request.hpp"
#include "registry/options.hpp"

#include <cmath>

namespace clweave {
namespace {

template <class Action>
auto interruptible(const Pipeline::Interrupted& interrupted, Action action) {
    const InterruptScope scope(interrupted);
    return translated(action);
}

ArrayType checked_type(const Pipeline::Input& input) {
    ArrayType type = type_of(input.layout, "input", "data");
    require_memory(input.data, type, "input", "data");
    return type;
}

std::vector<OperationHelp::Entry> help_of(const std::vector<Port>& ports) {
    std::vector<OperationHelp::Entry> entries;
    entries.reserve(ports.size());
    for (const Port& port : ports) {
        entries.push_back({port.name, port.help, dtype_set_text(port.dtypes), "",
                           port.presence != CLW_PORT_OPTIONAL, port.presence == CLW_PORT_REPEATED});
    }
    return entries;
}

OperationHelp help_of(const LoadedOperation& operation) {
    OperationHelp help{operation.name, operation.plugin, operation.help, help_of(operation.inputs),
                       help_of(operation.outputs)};
    for (const Option& option : operation.options) {
        help.options.push_back({option.name, option.help, type_text(option),
                                option.fallback ? cat(*option.fallback) : "", option.required});
    }
    return help;
}

} // namespace

Layout Array::layout() const { return layout_of(state_->type); }

std::vector<AxisUnits> Array::units() const {
    std::vector<AxisUnits> units;
    for (const auto& [unit, start, step, period, centre] : state_->type.axes) {
        units.push_back({unit, start, step, period, centre});
    }
    return units;
}

double Array::rate() const { return state_->type.rate; }

bool Array::is_computed() const { return !state_->graph->stage_of(state_); }

std::vector<Array> Array::inputs() const {
    std::vector<Array> arrays;
    if (const auto stage = state_->graph->stage_of(state_)) {
        std::ranges::transform(stage->inputs, std::back_inserter(arrays), Internals::array);
    }
    return arrays;
}

Array Array::sampled_at(double rate, double centre,
                        const Pipeline::Interrupted& interrupted) const {
    return interruptible(interrupted, [&] {
        if (!std::isnormal(rate) || rate < 0 || !std::isfinite(centre)) {
            throw invalid("a rate must be positive, and a centre finite; these are ", rate, " and ",
                          centre);
        }
        LazyGraph& graph = *state_->graph;
        Stored stored = graph.values_of(state_);
        return Array(graph.computed(sampled({state_->type.dtype, state_->type.shape}, rate, centre),
                                    std::move(stored), graph.is_shared_with_cuda(state_)));
    });
}

void Array::read(void* data, const Pipeline::Interrupted& interrupted) const {
    interruptible(interrupted, [&] {
        require_memory(data, state_->type, "output", "data");
        LazyGraph& graph = *state_->graph;
        graph.store->download(*graph.values_of(state_), static_cast<std::byte*>(data));
    });
}

Session Array::session() const { return Internals::session(state_->graph); }

Array::CudaMemory Array::share_with_cuda(const Pipeline::Interrupted& interrupted) const {
    return interruptible(interrupted, [&] {
        const Memory memory = state_->graph->share_with_cuda(state_);
        CudaDevice& device = *state_->graph->store->cuda();
        return CudaMemory{{memory, device.address(memory.get())}, device.ordinal};
    });
}

Session::Session(const PipelineSettings& settings)
    : state_(translated(
          [&] { return std::make_shared<State>(State{std::make_shared<LazyGraph>(settings)}); })) {}

Array Session::copy_in(const Pipeline::Input& input) const {
    return translated([&] {
        const ArrayType type = checked_type(input);
        LazyGraph& graph = *state_->graph;
        return Internals::array(graph.computed(
            type, graph.store->upload(type, static_cast<const std::byte*>(input.data))));
    });
}

size_t Session::device() const {
    return translated([&] { return state_->graph->store->workers()[0]->info.index; });
}

int Session::cuda_device() const {
    return translated([&] {
        const CudaDevice* shared = state_->graph->store->cuda();
        return shared != nullptr ? shared->ordinal : -1;
    });
}

Array Session::copy_from_cuda(const Pipeline::Input& input) const {
    return translated([&] {
        const ArrayType type = checked_type(input);
        DeviceStore& store = *state_->graph->store;
        const Memory memory = store.allocate_shared(type.bytes());
        store.cuda()->copy(input.data, memory.get(), type.bytes());
        return Internals::array(state_->graph->computed(type, store.adopt(type, memory, false)));
    });
}

std::vector<std::pair<std::string, Array>>
Session::apply(const StageSpec& stage, const Pipeline::Interrupted& interrupted) const {
    return interruptible(interrupted, [&] {
        std::vector<std::pair<std::string, Array>> results;
        for (auto& [port, array] : state_->graph->apply(stage)) {
            results.emplace_back(std::move(port), Internals::array(std::move(array)));
        }
        return results;
    });
}

Array Session::operator()(const StageSpec& stage) const {
    const auto results = apply(stage);
    return translated([&] {
        if (results.empty() && stage.inputs.empty()) {
            throw invalid(stage.op, ": has neither a result nor an input; use `apply`");
        }
        return results.empty() ? stage.inputs[0] : results[0].second;
    });
}

void Session::evaluate(const std::vector<Array>& arrays, const Pipeline::Interrupted& interrupted) {
    interruptible(interrupted, [&] {
        std::map<LazyGraph*, std::vector<LazyGraph::Value>> by_session;
        for (const Array& array : arrays) {
            by_session[Internals::of(array)->graph.get()].push_back(Internals::of(array));
        }
        for (const auto& [graph, own] : by_session) {
            graph->compute(own);
        }
    });
}

std::vector<OperationHelp> Session::operations() const {
    std::vector<OperationHelp> all;
    for (const LoadedOperation* operation : state_->graph->registry->operations()) {
        all.push_back(help_of(*operation));
    }
    return all;
}

std::map<std::string, int64_t> Session::counters() const {
    return state_->graph->store->counters();
}

} // namespace clweave
