#include "runtime/step_queue.hpp"

namespace clweave {
namespace {

StepQueue& of(clw_queue* c) { return *static_cast<StepQueue*>(c->host_data); }

MemorySpan span(const StepQueue& queue, int32_t buffer, int64_t offset = 0, int64_t bytes = 0) {
    if (buffer < 0 || buffer >= std::ssize(queue.buffers) || offset < 0 || bytes < 0 ||
        bytes > queue.step.buffers[buffer].bytes - offset) {
        throw failure("the plugin refers to memory outside its buffers");
    }
    return {queue.buffers[buffer].get(), offset, bytes};
}

void set_arguments(const StepQueue& queue, cl_kernel kernel, size_t count,
                   const clw_argument* const* arguments) {
    cl_uint index = 0;
    const auto set = [&](size_t bytes, const void* value) {
        if (const cl_int code = clSetKernelArg(kernel, index++, bytes, value); code != CL_SUCCESS) {
            check_cl(code, cat("clSetKernelArg of argument ", index - 1).c_str());
        }
    };
    const auto set_buffer = [&](cl_mem buffer) { set(sizeof(cl_mem), &buffer); };
    const auto number = static_cast<cl_int>(queue.number);
    set_buffer(queue.status);
    set(sizeof number, &number);
    for (size_t k = 0; k < queue.step.parameter_count; ++k) {
        set_buffer(queue.buffers[k].get());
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
        StepQueue& queue = of(c);
        if (number < 0 || number >= std::ssize(queue.kernels) ||
            std::min({groups[0], groups[1], groups[2]}) < 0) {
            throw failure(
                "the plugin launches a kernel that it did not add, or a negative count of groups");
        }
        if (groups[0] == 0 || groups[1] == 0 || groups[2] == 0) {
            return;
        }
        cl_kernel kernel = queue.kernels[number].get();
        set_arguments(queue, kernel, count, arguments);
        const Extent& size = queue.step.programs[number].group_size;
        const std::array local{static_cast<size_t>(size.x), static_cast<size_t>(size.y),
                               static_cast<size_t>(size.z)};
        const std::array<size_t, 3> global{local[0] * groups[0], local[1] * groups[1],
                                           local[2] * groups[2]};
        cl_event event = nullptr;
        check_cl(clEnqueueNDRangeKernel(queue.context.queue(), kernel, 3, nullptr, global.data(),
                                        local.data(), 0, nullptr, &event),
                 "clEnqueueNDRangeKernel");
        queue.launches.push_back({queue.number, static_cast<size_t>(number), EventHandle(event)});
    });
}

clw_status zero(clw_queue* c, int32_t buffer) {
    return for_plugin([&] {
        cl_mem memory = span(of(c), buffer).buffer;
        const cl_uint pattern = 0;
        check_cl(clEnqueueFillBuffer(of(c).context.queue(), memory, &pattern, sizeof pattern, 0,
                                     BufferPool::rounded(of(c).step.buffers[buffer].bytes), 0,
                                     nullptr, nullptr),
                 "clEnqueueFillBuffer");
    });
}

clw_status read(clw_queue* c, int32_t buffer, int64_t offset, int64_t bytes, void* data) {
    return for_plugin(
        [&] { of(c).context.transfers.read(span(of(c), buffer, offset, bytes), data); });
}

clw_status write(clw_queue* c, int32_t buffer, int64_t offset, int64_t bytes, const void* data) {
    return for_plugin(
        [&] { of(c).context.transfers.write(span(of(c), buffer, offset, bytes), data); });
}

} // namespace

void StepQueue::run() {
    clw_queue c{sizeof c, this, launch, zero, read, write};
    step.enqueue(c);
}

} // namespace clweave
