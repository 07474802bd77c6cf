#include "runtime/executor.hpp"

#include "core/system.hpp"

namespace clweave {

Executor::Executor(Context& context, LoadedPlan loaded, Measurements& measurements)
    : context_(context), plan_(std::move(loaded.plan)), kernels_(std::move(loaded.kernels)),
      measurements_(measurements), status_(context.pool.acquire(2 * sizeof(int64_t))) {
    const std::array<int64_t, 2> clear{};
    const int64_t counted = context_.transfers.bytes_to_device;
    context_.transfers.write({status_.get(), 0, sizeof clear}, clear.data());
    for_steps({Step::kernels}, [&](size_t number) {
        for (const StepBuffer& buffer : plan_.steps[number].buffers) {
            if (buffer.kind == StepBuffer::table) {
                const Memory& memory = tables_[buffer.data.get()] =
                    context_.pool.acquire(buffer.bytes);
                context_.transfers.write({memory.get(), 0, buffer.bytes}, buffer.data->data.data());
            }
        }
    });
    // Like the programs, tables are part of preparing a job and not of its data.
    context_.transfers.bytes_to_device = counted;
}

void Executor::for_steps(std::initializer_list<Step::Kind> kinds,
                         const std::function<void(size_t)>& action) {
    for (size_t number = 0; number < plan_.steps.size(); ++number) {
        try {
            if (std::ranges::count(kinds, plan_.steps[number].kind) != 0) {
                action(number);
            }
        } catch (const Error& error) {
            throw plan_.locate(plan_.steps[number], error);
        }
    }
}

void Executor::upload() {
    for_steps({Step::upload}, [&](size_t number) {
        const double start = now_ms();
        const Node& node = plan_.graph.nodes[plan_.steps[number].root];
        const int64_t bytes = plan_.allocated[node.outputs[0]].bytes();
        cl_mem buffer = (arrays_[node.outputs[0]] = context_.pool.acquire(bytes)).get();
        if (node.operation == nullptr) {
            context_.transfers.write({buffer, 0, bytes}, node.given.data.get());
        } else {
            upload_source(plan_.graph, node, context_.transfers, buffer);
        }
        measurements_.spans.push_back({node.origin->title(), "host", start, now_ms()});
    });
}

std::array<int64_t, 2> Executor::read_status() {
    std::array<int64_t, 2> status{};
    context_.transfers.read({status_.get(), 0, sizeof status}, status.data());
    if (status[0] != 0) {
        const Step& step = plan_.steps.at(status[0] >> 32);
        throw plan_.locate(step, failure(step.failures.at((status[0] & 0xFFFFFFFF) - 1)));
    }
    return status;
}

void Executor::run_kernels(size_t number, Arrays& arrays, std::vector<Launch>& launches) {
    const Step& step = plan_.steps[number];
    for (const ArrayId array : step.writes) {
        arrays[array] = step.kind == Step::alias
                            ? arrays.at(step.reads[0])
                            : context_.pool.acquire(plan_.allocated[array].bytes());
    }
    if (step.enqueue) {
        StepQueue queue{context_, step,
                        number,   kernels_[number],
                        {},       status_.get(),
                        launches, ProgressBar(plan_.graph.nodes[step.root].origin->operation)};
        for (const StepBuffer& buffer : step.buffers) {
            queue.buffers.push_back(buffer.kind == StepBuffer::array ? arrays.at(buffer.id)
                                    : buffer.kind == StepBuffer::table
                                        ? tables_.at(buffer.data.get())
                                        : context_.pool.acquire(buffer.bytes));
        }
        queue.run();
    }
    const bool measures =
        std::ranges::any_of(step.writes, [&](ArrayId a) { return !plan_.graph.arrays[a].known(); });
    if (step.enqueue && (measures || !step.failures.empty())) {
        const int64_t length = read_status()[1];
        for (const ArrayId array : step.writes) {
            lengths_[array] = length;
        }
    }
    for (const ArrayId array : step.frees) {
        arrays.erase(array);
    }
}

void Executor::compute(int repeat) {
    std::vector<std::vector<Launch>> runs(repeat);
    for (auto& launches : runs) {
        // Every run but the last works on a copy of the leases, which keeps its inputs alive.
        Arrays copy = &launches == &runs.back() ? Arrays() : arrays_;
        Arrays& arrays = &launches == &runs.back() ? arrays_ : copy;
        for_steps({Step::alias, Step::kernels},
                  [&](size_t number) { run_kernels(number, arrays, launches); });
    }
    try {
        context_.finish();
    } catch (const Error& error) {
        const auto unfinished = std::ranges::find_if(runs[0], [](const Launch& launch) {
            return query_cl<cl_int>(clGetEventInfo, launch.event.get(),
                                    CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE;
        });
        throw runs[0].empty()
            ? error
            : plan_.locate(
                  plan_.steps[(unfinished != runs[0].end() ? *unfinished : runs[0].back()).step],
                  error);
    }
    record(runs, now_ms());
}

void Executor::record(const std::vector<std::vector<Launch>>& runs, double finished) {
    if (runs.back().empty()) {
        return;
    }
    // The device has its own clock, and its last kernel ended just before the host saw it finish.
    const double shift = finished - event_times(runs.back().back().event.get()).second;
    std::vector<double> totals;
    std::map<size_t, std::vector<double>> by_step;
    for (const auto& launches : runs) {
        std::map<size_t, double> first_start;
        for (const Launch& launch : launches) {
            const auto [start, end] = event_times(launch.event.get());
            const Step& step = plan_.steps[launch.step];
            by_step[launch.step].resize(runs.size());
            by_step[launch.step][totals.size()] =
                end - first_start.emplace(launch.step, start).first->second;
            measurements_.spans.push_back({cat(plan_.title(step), " [", launch.kernel, ']'),
                                           context_.device().name, start + shift, end + shift});
        }
        totals.push_back(event_times(launches.back().event.get()).second -
                         event_times(launches.front().event.get()).first);
    }
    measurements_.device_ms += median(totals);
    measurements_.kernel_launches += std::ssize(runs.back());
    for (const auto& [number, times] : by_step) {
        const Step& step = plan_.steps[number];
        GroupTime group{plan_.title(step), std::ranges::count(runs.back(), number, &Launch::step),
                        0, median(times)};
        for (const NodeId id : step.nodes) {
            group.stages.insert(plan_.graph.nodes[id].origin->number);
        }
        for (const auto* arrays : {&step.reads, &step.writes}) {
            for (const ArrayId array : *arrays) {
                group.bytes += plan_.allocated[array].bytes();
            }
        }
        measurements_.groups.push_back(group);
    }
}

std::vector<PendingSink> Executor::download() {
    std::vector<PendingSink> sinks;
    for_steps({Step::download}, [&](size_t number) {
        const double start = now_ms();
        const Node& node = plan_.graph.nodes[plan_.steps[number].root];
        std::vector<cl_mem> inputs;
        for (const ArrayId array : node.inputs) {
            inputs.push_back(arrays_.at(array).get());
        }
        sinks.emplace_back(plan_.graph, node, context_.transfers, inputs);
        measurements_.spans.push_back({node.origin->title(), "host", start, now_ms()});
    });
    return sinks;
}

HostArray Executor::fetch(ArrayId array) {
    ArrayType type = plan_.graph.arrays[array];
    if (!type.known()) {
        type.shape[0] = lengths_[array];
        if (type.shape[0] < 0 || type.shape[0] > type.bound || !type.known()) {
            throw failure("a kernel gave the length ", type.shape[0], " for ",
                          plan_.graph.arrays[array], ", whose bound is ", type.bound);
        }
    }
    HostArray result = HostArray::allocate(type);
    context_.transfers.read({arrays_.at(array).get(), 0, type.bytes()}, result.data.get());
    return result;
}

} // namespace clweave
