#include "device/context.hpp"

#include "device/launch_gate.hpp"
#include "device/platforms.hpp"
#include "kernels.hpp"

#include <clweave/abi/compute.h>

namespace clweave {
namespace {

// The most local memory that one work-group can have, from the CUDA programming guide.
int64_t nvidia_local_bytes(int32_t capability) {
    switch (capability) {
    case 70:
    case 72:
        return 96 << 10;
    case 75:
        return 64 << 10;
    case 80:
    case 87:
        return 163 << 10;
    case 90:
    case 100:
        return 227 << 10;
    default:
        return capability > 80 ? 99 << 10 : 0;
    }
}

int32_t probe_for_plugin(const clw_device* device, const clw_kernel* c) noexcept {
    try {
        const Probe probe{c->name,
                          c->source,
                          static_cast<size_t>(c->group_size[0]),
                          {c->patches, c->patches + 2 * c->patch_count}};
        return static_cast<Context*>(device->host_data)->probe(probe) ? 1 : 0;
    } catch (const std::exception&) {
        return 0;
    }
}

const char* tuning_for_plugin(const clw_device* device, const char* key) noexcept {
    return static_cast<Context*>(device->host_data)->tunings.get(key).c_str();
}

} // namespace

Lane::Lane(cl_context context, const DeviceInfo& device, BufferPool& buffers)
    : queue_(create_cl("clCreateCommandQueue", clCreateCommandQueue, context, device.id,
                       cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE})),
      pool(buffers), watch(!device.is_tested), transfers(context, queue(), device, watch) {}

cl_int Lane::drain() {
    const cl_int code = clFinish(queue());
    leave_gate(queue());
    const cl_int noticed = watch.take_error();
    return code != CL_SUCCESS ? code : noticed;
}

Lane& Context::lane(size_t number) {
    const std::lock_guard lock(mutex_);
    return lanes_.try_emplace(number, handle(), device_, pool).first->second;
}

Context::Context(const DeviceInfo& device, int64_t memory_cap, const std::string& cache_folder)
    : device_(capped(device, memory_cap)), cache_folder_(cache_folder),
      context_(create_cl("clCreateContext", clCreateContext, nullptr, 1U, &device_.id, nullptr,
                         nullptr)),
      pool(handle(), device_), programs(handle(), device_, cache_folder),
      tunings(cache_folder, cat(device_.identity(), '\n', device_.limits.kind)),
      verdicts(cache_folder, device_) {
    device_.limits.host_data = this;
    device_.limits.probe = probe_for_plugin;
    device_.limits.tuning = tuning_for_plugin;
    device_.limits.name = device_.name.c_str();
    if (device_.is_pocl()) {
        note_pocl_is_open(cache_folder_);
    }
    probe_local_memory();
    if (device_.self_check != SelfCheck::off) {
        require_long_loops();
    }
}

// Mesa's llvmpipe leaves all loops once a work-item has made 65,535 turns, and any kernel may.
void Context::require_long_loops() {
    if (probe({"loop_ends_early", std::string(kernels::probe_loop), 1})) {
        throw failure("the driver of ", device_.name,
                      " ends long loops early, which gives wrong values; use another driver, such "
                      "as PoCL (apt install pocl-opencl-icd)")
            .caused_by(Error::Cause::device);
    }
}

// NVIDIA reports 48 KiB, and runs kernels whose static arrays take all that the chip has.
void Context::probe_local_memory() {
    const int64_t bytes = nvidia_local_bytes(limits().nvidia_capability) - 1024;
    if (!device_.local_is_capped && bytes > limits().local_bytes &&
        probe({"probe", cat("#define WORDS ", bytes / 4, '\n', kernels::probe_local), 256})) {
        device_.limits.local_bytes = bytes;
    }
}

bool Context::probe(const Probe& probe) {
    const Store store(cache_folder_, "probes");
    const auto key = cat(device_.identity(), '\n', probe.group_size, '\n', join(probe.patches),
                         '\n', probe.source);
    if (const auto known = store.get(key)) {
        return *known == "yes";
    }
    const auto works = run_probe(probe);
    if (works) {
        store.put(key, *works ? "yes" : "no");
    }
    return works.value_or(false);
}

std::optional<bool> Context::run_probe(const Probe& probe) {
    Lane& own = spare_lane();
    const std::lock_guard lock(own.mutex);
    const Memory memory = own.acquire(256);
    cl_mem buffer = memory.get();
    cl_uint result = 0;
    own.transfers.write({buffer, 0, sizeof result}, &result);
    try {
        const KernelHandle kernel(create_cl("clCreateKernel", clCreateKernel,
                                            programs.get(probe.source, "", probe.patches).get(),
                                            probe.name.c_str()));
        check_cl(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
        check_cl(clEnqueueNDRangeKernel(own.queue(), kernel.get(), 1, nullptr, &probe.group_size,
                                        &probe.group_size, 0, nullptr, nullptr),
                 "clEnqueueNDRangeKernel");
        own.transfers.read({buffer, 0, sizeof result}, &result);
    } catch (const Error& error) {
        return error.cause == Error::Cause::memory ? std::nullopt : std::optional(false);
    }
    return result == 1;
}

double Context::measure_bandwidth() {
    constexpr int64_t group_bytes = int64_t{256} * 4 * 16;
    const int64_t groups = std::min({int64_t{device_.is_gpu() ? 1024 : 256} << 20,
                                     limits().memory_bytes / 4, limits().max_buffer_bytes}) /
                           group_bytes;
    if (groups == 0) {
        return 0;
    }
    Lane& own = spare_lane();
    const std::lock_guard lock(own.mutex);
    const std::array buffers{own.acquire(groups * group_bytes), own.acquire(groups * group_bytes)};
    const KernelHandle kernel(create_cl("clCreateKernel", clCreateKernel,
                                        programs.get(std::string(kernels::copy)).get(), "copy"));
    double best_ms = 1e300;
    // The first two copies write both buffers, so that the others read real pages.
    for (size_t round = 0; round < 6; ++round) {
        for (cl_uint k = 0; k < 2; ++k) {
            cl_mem buffer = buffers.at((round + k) % 2).get();
            check_cl(clSetKernelArg(kernel.get(), k, sizeof(cl_mem), &buffer), "clSetKernelArg");
        }
        const size_t items = groups * group_bytes / 16;
        cl_event done = nullptr;
        check_cl(clEnqueueNDRangeKernel(own.queue(), kernel.get(), 1, nullptr, &items, nullptr, 0,
                                        nullptr, &done),
                 "clEnqueueNDRangeKernel");
        const EventHandle event(done);
        own.finish();
        const auto [start, end] = event_times(done);
        best_ms = round < 2 ? best_ms : std::min(best_ms, end - start);
    }
    return 2e3 * static_cast<double>(groups * group_bytes) / best_ms;
}

std::pair<double, double> event_times(cl_event event) {
    const auto time = [&](cl_profiling_info which) {
        // Some drivers count from 1970, which leaves a double too few bits for nanoseconds.
        const auto ns = query_cl<cl_ulong>(clGetEventProfilingInfo, event, which);
        static const cl_ulong first = ns;
        return static_cast<double>(static_cast<cl_long>(ns - first)) * 1e-6;
    };
    return {time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END)};
}

} // namespace clweave
