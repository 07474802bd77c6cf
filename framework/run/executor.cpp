#include "run/executor.hpp"

#include "core/system.hpp"
#include "run/guards.hpp"
#include "run/launch_times.hpp"
#include "schedule/regions.hpp"

namespace clweave {

void ResultPiece::take_off_the_device(Dtype dtype) {
    if (std::exchange(is_borrowed, false)) {
        const HostArray copy = HostArray::allocate({dtype, region.shape});
        std::memcpy(copy.data.get(), data.get(), copy.type.bytes());
        data = copy.data;
    }
}

Executor::Executor(Context& context, Lane& lane, std::shared_ptr<const LoadedPlan> loaded,
                   const ExecuteOptions& options)
    : context_(context), lane_(lane), loaded_(std::move(loaded)), plan_(loaded_->plan),
      options_(options), status_(lane.acquire(2 * sizeof(int64_t))) {
    const std::array<int64_t, 2> clear{};
    lane_.transfers.write({status_.get(), 0, sizeof clear}, clear.data());
    for_steps({Step::kernels}, [&](size_t number) {
        for (const StepBuffer& buffer : plan_.steps[number].buffers) {
            if (buffer.kind == StepBuffer::table) {
                const Memory& memory = tables_[buffer.data.get()] = acquire(buffer.bytes);
                lane_.transfers.write({memory.get(), 0, buffer.bytes}, buffer.data->data.data());
            }
        }
    });
}

Memory Executor::acquire(int64_t bytes) {
    return options_.guard_buffers ? acquire_guarded(lane_, bytes) : lane_.acquire(bytes);
}

void Executor::note(const char* kind, const std::string& name, double start, double end) {
    if (options_.trace) {
        measured.spans.push_back({name, cat(lane_name, ": ", kind), start, end});
    }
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

void Executor::load(const ChunkArray& array, const Inputs& inputs, const MemorySpan& span) {
    const auto stored = inputs.stores.find(array.whole);
    const auto source = stored == inputs.stores.end() ? inputs.sources->open(array.whole) : nullptr;
    const int64_t size = span.bytes / std::max<int64_t>(array.region.count(), 1);
    const bool at_once = span.bytes == 0 || (source && source->access == CLW_ACCESS_WHOLE);
    int64_t done = 0;
    for (Region piece : cut_into_regions(array.region.shape,
                                         at_once ? INT64_MAX : Transfers::piece_bytes / size)) {
        std::ranges::transform(piece.start, array.region.start, piece.start.begin(), std::plus());
        lane_.transfers.upload({span.buffer, done, piece.count() * size}, [&](std::byte* data) {
            if (source) {
                source->read(piece, data);
            } else {
                stored->second->read(piece, data);
            }
        });
        done += piece.count() * size;
    }
}

void Executor::upload(const Chunk& chunk, const Inputs& inputs, const std::set<ArrayId>& constant) {
    // Like the programs, tables are part of preparing a job and not of its data.
    lane_.transfers.bytes_to_device = lane_.transfers.bytes_from_device = 0;
    if (std::exchange(kept_for_, inputs.sources).lock() != inputs.sources) {
        kept_.clear();
    }
    arrays_ = kept_;
    for_steps({Step::upload}, [&](size_t number) {
        const double start = now_ms();
        const Node& node = plan_.graph.nodes[plan_.steps[number].root];
        const ArrayId id = node.outputs[0];
        if (kept_.contains(id)) {
            return;
        }
        const int64_t bytes = plan_.allocated[id].bytes();
        const Memory& memory = arrays_[id] = acquire(bytes);
        if (id >= chunk.arrays.size()) {
            throw failure("an expansion adds a source once the limits of the device are lowered");
        }
        if (chunk.arrays[id].is_needed) {
            load(chunk.arrays[id], inputs, {memory.get(), 0, bytes});
            note("upload", "upload " + node.origin->title(), start, now_ms());
        }
        if (constant.contains(id)) {
            kept_[id] = memory;
        }
    });
}

std::array<int64_t, 2> Executor::read_status() {
    std::array<int64_t, 2> status{};
    lane_.transfers.read({status_.get(), 0, sizeof status}, status.data());
    if (status[0] != 0) {
        const Step& step = plan_.steps.at(status[0] >> 32);
        throw plan_.locate(step, failure(step.failures.at((status[0] & 0xFFFFFFFF) - 1)));
    }
    return status;
}

void Executor::enqueue(StepQueue& queue, const Arrays& arrays) {
    const Step& step = queue.step;
    for (const StepBuffer& buffer : step.buffers) {
        queue.buffers.push_back(buffer.kind == StepBuffer::array   ? arrays.at(buffer.id)
                                : buffer.kind == StepBuffer::table ? tables_.at(buffer.data.get())
                                                                   : acquire(buffer.bytes));
    }
    queue.run();
    const bool measures =
        std::ranges::any_of(step.writes, [&](ArrayId a) { return !plan_.graph.arrays[a].known(); });
    if (measures || !step.failures.empty()) {
        const int64_t length = read_status()[1];
        for (const ArrayId array : step.writes) {
            lengths_[array] = length;
        }
    }
    if (options_.guard_buffers) {
        check_guards(queue, plan_.graph);
    }
}

void Executor::compute(const Chunk& chunk, const std::optional<Region>& asked,
                       const std::function<void(double)>& progress) {
    const auto region_of = [&](ArrayId array) {
        if (!plan_.graph.arrays[array].known() && asked) {
            return *asked;
        }
        return array < chunk.arrays.size() ? chunk.arrays[array].region
                                           : Region::whole(plan_.allocated[array].shape);
    };
    const double began = now_ms();
    std::vector<std::vector<Launch>> runs(options_.repeat);
    for (auto& launches : runs) {
        // Every run but the last works on a copy of the leases, which keeps its inputs alive.
        Arrays copy = &launches == &runs.back() ? Arrays() : arrays_;
        Arrays& arrays = &launches == &runs.back() ? arrays_ : copy;
        for_steps({Step::alias, Step::kernels}, [&](size_t number) {
            const Step& step = plan_.steps[number];
            for (const ArrayId array : step.writes) {
                arrays[array] = step.kind == Step::alias ? arrays.at(step.reads[0])
                                                         : acquire(plan_.allocated[array].bytes());
            }
            if (step.enqueue) {
                StepQueue queue{
                    context_, lane_,         step,     number,  loaded_->kernels[number],
                    {},       status_.get(), launches, progress};
                queue.region = region_of(plan_.graph.nodes[step.root].outputs[0]);
                for (const auto& [array, axis, is_length] : step.offsets) {
                    const Region region = region_of(array);
                    queue.offsets.push_back((is_length ? region.shape : region.start)[axis]);
                }
                enqueue(queue, arrays);
            }
            for (const ArrayId array : step.frees) {
                arrays.erase(array);
            }
        });
    }
    try {
        lane_.finish();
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
    record(runs, began);
}

void Executor::record(const std::vector<std::vector<Launch>>& runs, double began) {
    if (runs.back().empty()) {
        return;
    }
    const auto all_times = launch_times(runs, began, now_ms());
    auto time = all_times.begin();
    std::vector<double> totals;
    std::map<size_t, std::vector<double>> by_step;
    for (const auto& launches : runs) {
        const double run_start = time->first;
        std::map<size_t, double> first_start;
        for (const Launch& launch : launches) {
            const auto [start, end] = *time++;
            const Step& step = plan_.steps[launch.step];
            by_step[launch.step].resize(runs.size());
            by_step[launch.step][totals.size()] =
                end - first_start.emplace(launch.step, start).first->second;
            if (options_.trace) {
                note("kernels", cat(plan_.title(step), " [", launch.kernel, ']'), start, end);
            }
        }
        totals.push_back(std::prev(time)->second - run_start);
    }
    measured.device_ms += median(totals);
    measured.kernel_launches += std::ssize(runs.back());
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
        group.ordinal = std::ranges::count(measured.groups, group.stages, &GroupTime::stages);
        measured.groups.push_back(group);
    }
}

std::vector<ResultPiece> Executor::download(const Chunk& chunk) {
    const double start = now_ms();
    std::vector<ResultPiece> pieces;
    for (const ArrayId array : chunk.results) {
        ArrayType type = plan_.graph.arrays[array];
        if (!type.known()) {
            type.shape[0] = lengths_[array];
            if (type.shape[0] < 0 || type.shape[0] > type.bound || !type.known()) {
                throw failure("a kernel gave the length ", type.shape[0], " for ",
                              plan_.graph.arrays[array], ", whose bound is ", type.bound);
            }
        }
        ResultPiece piece{chunk.arrays[array].whole,
                          {chunk.arrays[array].region.start, type.shape}};
        const Memory memory = arrays_.at(array);
        const MemorySpan span{memory.get(), 0, type.bytes()};
        if (auto view = lane_.transfers.view(span)) {
            // The buffer is unmapped before its lease ends.
            const auto both = std::make_shared<std::pair<Memory, decltype(view)>>(memory, view);
            piece.data = {both, view.get()};
            piece.is_borrowed = true;
        } else {
            piece.data = HostArray::allocate(type).data;
            lane_.transfers.read(span, piece.data.get());
        }
        pieces.push_back(std::move(piece));
    }
    arrays_.clear();
    note("download", "download", start, now_ms());
    measured.bytes_to_device += lane_.transfers.bytes_to_device;
    measured.bytes_from_device += lane_.transfers.bytes_from_device;
    return pieces;
}

} // namespace clweave
