#include "run/command_queue.hpp"

#include "device/launch_gate.hpp"
#include "run/loading.hpp"

namespace clweave {
namespace {

CommandQueue& of(clw_queue* c) { return *static_cast<CommandQueue*>(c->host_data); }

// Negative if there is no such buffer.
int64_t bytes_of(const CommandQueue& queue, int32_t buffer) {
    if (buffer >= 0 && buffer < std::ssize(queue.command.buffers)) {
        return queue.command.buffers[buffer].bytes;
    }
    const auto found = queue.allocated.find(buffer);
    return found != queue.allocated.end() ? found->second : -1;
}

MemorySpan span(const CommandQueue& queue, int32_t buffer, int64_t offset = 0, int64_t bytes = 0) {
    if (offset < 0 || bytes < 0 || bytes > bytes_of(queue, buffer) - offset) {
        throw failure("the plugin refers to memory outside its buffers");
    }
    return {queue.buffers[buffer].get(), offset, bytes};
}

struct Launchable {
    cl_kernel handle;
    const std::string& name;
    Extent group_size;
    bool has_prelude;
};

Launchable find_kernel(const CommandQueue& queue, int32_t number) {
    const int64_t late = number - std::ssize(queue.kernels);
    if (number < 0 || late >= std::ssize(queue.late_kernels)) {
        throw failure("the plugin launches a kernel that it did not add");
    }
    if (late >= 0) {
        const LateKernel& kernel = queue.late_kernels[late];
        return {kernel.handle.get(), kernel.name, kernel.group_size, false};
    }
    const KernelSource& source = queue.command.programs[number];
    return {queue.kernels[number].get(), source.name, source.group_size, true};
}

void set_arguments(const CommandQueue& queue, const Launchable& kernel, size_t count,
                   const clw_argument* const* arguments) {
    cl_uint index = 0;
    const auto set = [&](size_t bytes, const void* value) {
        const cl_int code = clSetKernelArg(kernel.handle, index++, bytes, value);
        if (code != CL_SUCCESS) {
            check_cl(code, cat("clSetKernelArg of argument ", index - 1).c_str());
        }
    };
    const auto set_buffer = [&](cl_mem buffer) { set(sizeof(cl_mem), &buffer); };
    if (kernel.has_prelude) {
        const auto number = static_cast<cl_int>(queue.number);
        set_buffer(queue.status);
        set(sizeof number, &number);
        for (size_t k = 0; k < queue.command.parameter_count; ++k) {
            set_buffer(queue.buffers[k].get());
        }
        for (const int64_t& offset : queue.offsets) {
            set(sizeof offset, &offset);
        }
    }
    for (size_t k = 0; k < count; ++k) {
        const clw_argument argument = complete(arguments[k]);
        if (argument.data != nullptr) {
            set(argument.bytes, argument.data);
        } else {
            set_buffer(span(queue, argument.buffer).buffer);
        }
    }
}

clw_status launch(clw_queue* c, int32_t number, const int64_t* groups, size_t count,
                  const clw_argument* const* arguments) {
    return for_plugin([&] {
        CommandQueue& queue = of(c);
        const Launchable kernel = find_kernel(queue, number);
        if (std::min({groups[0], groups[1], groups[2]}) < 0) {
            throw failure("the plugin launches a negative count of groups");
        }
        if (groups[0] == 0 || groups[1] == 0 || groups[2] == 0) {
            return;
        }
        set_arguments(queue, kernel, count, arguments);
        const Extent& size = kernel.group_size;
        const std::array local{static_cast<size_t>(size.x), static_cast<size_t>(size.y),
                               static_cast<size_t>(size.z)};
        const std::array<size_t, 3> global{local[0] * groups[0], local[1] * groups[1],
                                           local[2] * groups[2]};
        if (queue.context.device().is_pocl()) {
            cl_program program =
                query_cl<cl_program>(clGetKernelInfo, kernel.handle, CL_KERNEL_PROGRAM);
            enter_gate(queue.lane.queue(), queue.context.programs.number_of(program),
                       std::ranges::max(global), [&] { queue.lane.finish(); });
        }
        const auto call = [&](cl_event* event) {
            return clEnqueueNDRangeKernel(queue.lane.queue(), kernel.handle, 3, nullptr,
                                          global.data(), local.data(), 0, nullptr, event);
        };
        auto event =
            queue.lane.watch.enqueue("clEnqueueNDRangeKernel", call, queue.launches.is_timing);
        ++queue.launches.count;
        if (event) {
            queue.launches.timed.push_back({queue.number, kernel.name, std::move(event)});
        }
    });
}

clw_status zero(clw_queue* c, int32_t buffer) {
    return for_plugin([&] {
        of(c).lane.transfers.zero({span(of(c), buffer).buffer, 0, bytes_of(of(c), buffer)});
    });
}

clw_status read(clw_queue* c, int32_t buffer, int64_t offset, int64_t bytes, void* data) {
    return for_plugin([&] { of(c).lane.transfers.read(span(of(c), buffer, offset, bytes), data); });
}

clw_status write(clw_queue* c, int32_t buffer, int64_t offset, int64_t bytes, const void* data) {
    return for_plugin(
        [&] { of(c).lane.transfers.write(span(of(c), buffer, offset, bytes), data); });
}

clw_status show_progress(clw_queue* c, double fraction) {
    return for_plugin([&] {
        of(c).lane.finish();
        of(c).progress(fraction);
    });
}

clw_status build_late_kernel(clw_queue* c, const clw_kernel* given, int32_t* number) {
    return for_plugin([&] {
        CommandQueue& queue = of(c);
        const KernelSource source = copy_of(complete(given));
        if (!source.hooks.empty()) {
            throw failure("the kernel '", source.name, "' has hooks, so `prepare` must add it");
        }
        KernelHandle kernel =
            build_kernel(source, build_options(source, queue.context.limits()), queue.context);
        *number = static_cast<int32_t>(queue.kernels.size() + queue.late_kernels.size());
        queue.late_kernels.push_back({std::move(kernel), source.name, source.group_size});
    });
}

clw_status allocate(clw_queue* c, int64_t bytes, int32_t* buffer) {
    return for_plugin([&] {
        CommandQueue& queue = of(c);
        queue.buffers.push_back(queue.lane.acquire(bytes));
        *buffer = static_cast<int32_t>(queue.buffers.size()) - 1;
        queue.allocated[*buffer] = bytes;
    });
}

void release(clw_queue* c, int32_t buffer) {
    if (of(c).allocated.erase(buffer) != 0) {
        of(c).buffers[buffer].reset();
    }
}

int64_t free_bytes(clw_queue* c) { return of(c).context.pool.free_bytes(); }

} // namespace

void CommandQueue::run() {
    const clw_region box = to_c(region);
    clw_queue c{sizeof c,          this,     launch,  zero,       read, write, show_progress,
                build_late_kernel, allocate, release, free_bytes, &box};
    command.enqueue(c);
}

} // namespace clweave
