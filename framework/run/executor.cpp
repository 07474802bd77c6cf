// Queueing a plan's kernels, once or for each of a loop's steps.
#include "run/executor.hpp"

#include "core/system.hpp"
#include "run/guards.hpp"
#include "run/launch_times.hpp"

namespace clweave {

Executor::Executor(Context& context, Lane& lane, std::shared_ptr<const LoadedPlan> loaded,
                   const ExecuteOptions& options)
    : context_(context), lane_(lane), loaded_(std::move(loaded)), plan_(loaded_->plan),
      options_(options), status_(lane.acquire(2 * sizeof(int64_t))) {
    const std::array<int64_t, 2> clear{};
    lane_.transfers.write({status_.get(), 0, sizeof clear}, clear.data());
    for_commands({Command::kernels}, [&](size_t number) {
        for (const KernelBuffer& buffer : plan_.commands[number].buffers) {
            if (buffer.kind == KernelBuffer::table) {
                const Memory& memory = tables_[buffer.data.get()] = acquire(buffer.bytes);
                lane_.transfers.write({memory.get(), 0, buffer.bytes}, buffer.data->data.data());
            }
        }
    });
}

Memory Executor::acquire(int64_t bytes) {
    return options_.guard_buffers ? acquire_guarded(lane_, bytes) : lane_.acquire(bytes);
}

void Executor::note(Call& call, const char* kind, const std::string& name, double start) {
    if (!call.lane_name.empty()) {
        call.outcome.measured.spans.push_back(
            {name, cat(call.lane_name, ": ", kind), start, now_ms()});
    }
}

void Executor::for_commands(std::initializer_list<Command::Kind> kinds,
                            const std::function<void(size_t)>& action) {
    for (size_t number = 0; number < plan_.commands.size(); ++number) {
        try {
            if (std::ranges::count(kinds, plan_.commands[number].kind) != 0) {
                action(number);
            }
        } catch (const Error& error) {
            throw plan_.locate(plan_.commands[number], error);
        }
    }
}

Outcome Executor::run(const Task& task, const Chunk& chunk, const Inputs& inputs,
                      const TaskProgress& progress, const std::string& lane_name) {
    if (task.steps.count > 1 && plan_.feedback.empty()) {
        throw failure("this chunk needs other chunks between a loop's steps");
    }
    // Like the programs, tables are part of preparing a job and not of its data.
    lane_.transfers.bytes_to_device = lane_.transfers.bytes_from_device = 0;
    Call call{task, chunk, inputs, lane_name};
    load_all(call);
    compute(call, progress);
    borrowed_.clear();
    for (auto& [array, buffer] : call.to_cache) {
        array->cache(std::move(buffer));
    }
    const double start = now_ms();
    for (const ArrayId array : chunk.results) {
        call.outcome.pieces.push_back(result(call, array));
    }
    buffers_.clear();
    note(call, "download", "download", start);
    call.outcome.measured.bytes_to_device = lane_.transfers.bytes_to_device;
    call.outcome.measured.bytes_from_device = lane_.transfers.bytes_from_device;
    return std::move(call.outcome);
}

// Throws a kernel's failure, or returns the length that a kernel gave.
int64_t Executor::read_status() {
    std::array<int64_t, 2> status{};
    lane_.transfers.read({status_.get(), 0, sizeof status}, status.data());
    if (status[0] != 0) {
        const Command& command = plan_.commands.at(status[0] >> 32);
        throw plan_.locate(command, failure(command.failures.at((status[0] & 0xFFFFFFFF) - 1)));
    }
    return status[1];
}

void Executor::enqueue(Call& call, CommandQueue& queue, const Buffers& buffers) {
    const Command& command = queue.command;
    queue.buffers.reserve(command.buffers.size());
    for (const KernelBuffer& buffer : command.buffers) {
        queue.buffers.push_back(buffer.kind == KernelBuffer::array   ? buffers.at(buffer.id)
                                : buffer.kind == KernelBuffer::table ? tables_.at(buffer.data.get())
                                                                     : acquire(buffer.bytes));
    }
    queue.run();
    const bool measures = std::ranges::any_of(
        command.writes, [&](ArrayId array) { return !plan_.graph.arrays[array].known(); });
    // A run of several steps looks for a failure only at its end.
    if (measures || (!command.failures.empty() && call.task.steps.count == 1)) {
        const int64_t length = read_status();
        for (const ArrayId array : command.writes) {
            call.lengths[array] = length;
        }
    }
    if (options_.guard_buffers) {
        check_guards(queue, plan_.graph);
    }
}

void Executor::run_command(Call& call, size_t number, Buffers& buffers, int64_t step,
                           Launches& launches, const TaskProgress& progress) {
    const auto region_of = [&](ArrayId array) {
        if (!plan_.graph.arrays[array].known() && call.task.region) {
            return *call.task.region;
        }
        return array < call.chunk.arrays.size() ? call.chunk.arrays[array].region
                                                : Region::whole(plan_.allocated[array].shape);
    };
    const Command& command = plan_.commands[number];
    for (const ArrayId array : command.writes) {
        buffers[array] =
            command.kind == Command::alias ? buffers.at(command.reads[0]) : memory_for(call, array);
    }
    if (command.enqueue) {
        CommandQueue queue{context_, lane_,         command,  number,  loaded_->kernels[number],
                           {},       status_.get(), launches, progress};
        queue.region = region_of(plan_.graph.nodes[command.root].outputs[0]);
        for (const auto& [array, axis, is_length] : command.offsets) {
            const Region region = region_of(array);
            queue.offsets.push_back((is_length ? region.shape : region.start)[axis]);
        }
        if (command.takes_steps) {
            queue.offsets.insert(queue.offsets.end(), {step, call.task.steps.count});
        }
        std::ranges::copy(command.lengths, std::back_inserter(queue.offsets));
        enqueue(call, queue, buffers);
    }
}

void Executor::run_pass(Call& call, Buffers& buffers, int64_t step, Launches& launches,
                        const TaskProgress& progress) {
    for_commands({Command::alias, Command::kernels}, [&](size_t number) {
        run_command(call, number, buffers, step, launches, progress);
        for (const ArrayId array : plan_.commands[number].frees) {
            buffers.erase(array);
        }
    });
}

HostArrays Executor::try_out(const Chunk& chunk, const HostArrays& inputs,
                             const std::vector<ArrayId>& wanted, std::optional<size_t> only) {
    Buffers buffers;
    for (const auto& [id, array] : inputs) {
        buffers[id] = acquire(array.type.bytes());
        lane_.transfers.write({buffers[id].get(), 0, array.type.bytes()}, array.data.get());
    }
    const Task task;
    const Inputs none;
    const std::string no_trace;
    Call call{task, chunk, none, no_trace};
    Launches launches{.is_timing = false};
    const TaskProgress unheard = [](double /*done*/) {};
    if (only) {
        run_command(call, *only, buffers, 0, launches, unheard);
    } else {
        run_pass(call, buffers, 0, launches, unheard);
    }
    lane_.finish();
    HostArrays results;
    for (const ArrayId id : wanted) {
        const HostArray& array = results[id] = HostArray::allocate(plan_.allocated[id]);
        lane_.transfers.read({buffers.at(id).get(), 0, array.type.bytes()}, array.data.get());
    }
    return results;
}

// Nothing here waits for the device: a step's results become the next step's inputs by changing
// places in `buffers`, and a collected entry is copied to its stack on the device.
void Executor::run_steps(Call& call, Buffers& buffers, Launches& launches,
                         const TaskProgress& progress) {
    const LoopSteps& steps = call.task.steps;
    const int64_t passes = plan_.steps_in_kernel ? 1 : steps.count;
    Buffers stacks;
    for (const ArrayId array : call.chunk.results) {
        if (passes > 1 && steps.stacked.contains(call.chunk.arrays[array].whole)) {
            stacks[array] = acquire(passes * plan_.allocated[array].bytes());
        }
    }
    for (int64_t pass = 0; pass < passes; ++pass) {
        if (pass > 0) {
            for (const auto& [carried, next] : plan_.feedback) {
                buffers[carried] = buffers.at(next);
            }
            std::erase_if(buffers, [&](const auto& entry) {
                return plan_.graph.wanted.contains(entry.first);
            });
        }
        launches.is_timing = call.task.is_timed && (pass == 0 || pass + 1 == passes);
        launches.last_step = launches.timed.size();
        run_pass(call, buffers, steps.first + pass, launches, [&](double done) {
            progress((static_cast<double>(pass) + done) / static_cast<double>(passes));
        });
        for (const auto& [array, stack] : stacks) {
            if (const int64_t bytes = plan_.allocated[array].bytes(); bytes > 0) {
                lane_.transfers.copy(buffers.at(array).get(), stack.get(),
                                     {1, bytes, {}, {pass * bytes}});
            }
        }
    }
    for (const auto& [array, stack] : stacks) {
        buffers[array] = stack;
    }
}

void Executor::compute(Call& call, const TaskProgress& progress) {
    const double began = now_ms();
    std::vector<Launches> runs(options_.repeat);
    for (Launches& launches : runs) {
        // Every run but the last works on a copy of the leases, which keeps its inputs alive.
        Buffers copy = &launches == &runs.back() ? Buffers() : buffers_;
        run_steps(call, &launches == &runs.back() ? buffers_ : copy, launches, progress);
    }
    try {
        lane_.finish();
    } catch (const Error& error) {
        const auto& timed = runs[0].timed;
        const auto unfinished = std::ranges::find_if(timed, [](const Launch& launch) {
            return status_of(launch.event.get()) != CL_COMPLETE;
        });
        throw timed.empty()
            ? error
            : plan_.locate(
                  plan_.commands[(unfinished != timed.end() ? *unfinished : timed.back()).command],
                  error);
    }
    const int64_t passes = plan_.steps_in_kernel ? 1 : call.task.steps.count;
    call.outcome.measured.add(measure_launches(plan_, runs, passes, began, call.lane_name));
    const auto can_fail = [](const Command& command) { return !command.failures.empty(); };
    if (call.task.steps.count > 1 && std::ranges::any_of(plan_.commands, can_fail)) {
        read_status();
    }
}

} // namespace clweave
