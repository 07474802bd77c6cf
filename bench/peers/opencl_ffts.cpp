// Times VkFFT and clFFT, out of place, for bench/fft_peers.py.
#include "find_device.hpp"

#include <clFFT.h>

#include <algorithm>
#include <functional>
#include <vector>

namespace {

FoundDevice found;
cl_context context = nullptr;
cl_command_queue queue = nullptr;
cl_mem input = nullptr;
cl_mem output = nullptr;
uint64_t buffer_bytes = 0;
std::vector<cl_event> events; // of the transforms that are being timed, in order

cl_int launch_with_event(cl_command_queue on, cl_kernel kernel, cl_uint rank, const size_t* offset,
                         const size_t* global, const size_t* local, cl_uint count,
                         const cl_event* after, cl_event* /*event*/) {
    return clEnqueueNDRangeKernel(on, kernel, rank, offset, global, local, count, after,
                                  &events.emplace_back());
}

cl_ulong nanoseconds(cl_event event, cl_profiling_info which) {
    cl_ulong time = 0;
    clGetEventProfilingInfo(event, which, sizeof time, &time, nullptr);
    return time;
}

// As clweave's --repeat 9 does: nine runs are queued back to back, and each takes from its first
// kernel's start to its last one's end, on the device's clock. The median in ms, or -1 on failure.
double median_ms(const std::function<bool()>& transform) {
    std::array<double, 9> times{};
    bool worked = transform();
    const size_t warm = events.size();
    for (size_t run = 0; run < times.size(); ++run) {
        worked = worked && transform();
    }
    worked = clFinish(queue) == CL_SUCCESS && worked;
    const size_t each = (events.size() - warm) / times.size();
    for (size_t run = 0; worked && run < times.size(); ++run) {
        const size_t first = warm + run * each;
        const cl_ulong start = nanoseconds(events[first], CL_PROFILING_COMMAND_START);
        const cl_ulong end = nanoseconds(events[first + each - 1], CL_PROFILING_COMMAND_END);
        times.at(run) = 1e-6 * static_cast<double>(end - start);
    }
    std::ranges::for_each(events, clReleaseEvent);
    events.clear();
    std::ranges::sort(times);
    return worked ? times[times.size() / 2] : -1;
}

} // namespace

// VkFFT gives no events, but it is a header, so its launches can be given one each.
#define clEnqueueNDRangeKernel launch_with_event // NOLINT(readability-identifier-naming)
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef clEnqueueNDRangeKernel

/// `lengths` has the fastest axis first.
struct Problem {
    std::array<size_t, 3> lengths;
    size_t rank, batch, is_double, is_real;
};

extern "C" {

/// 1.2.26 is 10226.
int peers_version_vkfft() { return VkFFTGetVersion(); }

int peers_version_clfft() {
    return clfftVersionMajor * 10000 + clfftVersionMinor * 100 + clfftVersionPatch;
}

bool peers_open(const char* device_name, size_t bytes) {
    found = find_device(device_name);
    if (found.device == nullptr) {
        return false;
    }
    context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, found.device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    buffer_bytes = bytes;
    input = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    output = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    clfftSetupData setup;
    clfftInitSetupData(&setup);
    return output != nullptr && clfftSetup(&setup) == CLFFT_SUCCESS;
}

void peers_close() {
    clFinish(queue);
    clfftTeardown();
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

void peers_upload(const void* data, size_t bytes) {
    clEnqueueWriteBuffer(queue, input, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr);
}

/// Reads every `step`-th element of the output, then clears the output for the next peer.
void peers_sample(void* data, size_t element_bytes, size_t step, size_t count) {
    const std::array<size_t, 3> origin{};
    const std::array<size_t, 3> region{element_bytes, count, 1};
    clEnqueueReadBufferRect(queue, output, CL_TRUE, origin.data(), origin.data(), region.data(),
                            step * element_bytes, 0, element_bytes, 0, data, 0, nullptr, nullptr);
    const cl_uint zero = 0;
    clEnqueueFillBuffer(queue, output, &zero, sizeof zero, 0, buffer_bytes, 0, nullptr, nullptr);
}

double peers_time_vkfft(const Problem* problem) {
    VkFFTConfiguration configuration{};
    configuration.FFTdim = problem->rank;
    uint64_t stride = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
        configuration.size[axis] = axis < problem->rank ? problem->lengths.at(axis) : 1;
        configuration.inputBufferStride[axis] = stride *= configuration.size[axis];
    }
    configuration.numberBatches = problem->batch;
    configuration.doublePrecision = problem->is_double;
    configuration.performR2C = problem->is_real;
    configuration.makeForwardPlanOnly = configuration.isInputFormatted = 1;
    configuration.platform = &found.platform;
    configuration.device = &found.device;
    configuration.context = &context;
    configuration.inputBuffer = &input;
    configuration.buffer = &output;
    configuration.bufferSize = configuration.inputBufferSize = &buffer_bytes;
    VkFFTApplication application{};
    if (initializeVkFFT(&application, configuration) != VKFFT_SUCCESS) {
        return -1;
    }
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue;
    const double ms =
        median_ms([&] { return VkFFTAppend(&application, -1, &launch) == VKFFT_SUCCESS; });
    deleteVkFFT(&application);
    return ms;
}

double peers_time_clfft(const Problem* problem) {
    clfftPlanHandle plan = 0;
    if (problem->is_real != 0 ||
        clfftCreateDefaultPlan(&plan, context, static_cast<clfftDim>(problem->rank),
                               problem->lengths.data()) != CLFFT_SUCCESS) {
        return -1;
    }
    clfftSetPlanPrecision(plan, problem->is_double != 0 ? CLFFT_DOUBLE : CLFFT_SINGLE);
    clfftSetResultLocation(plan, CLFFT_OUTOFPLACE);
    clfftSetPlanBatchSize(plan, problem->batch);
    const double ms = median_ms([&] {
        // clFFT gives the event of its last kernel only, so a marker stands for the first.
        clEnqueueMarkerWithWaitList(queue, 0, nullptr, &events.emplace_back());
        return clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, nullptr,
                                     &events.emplace_back(), &input, &output,
                                     nullptr) == CLFFT_SUCCESS;
    });
    clfftDestroyPlan(&plan);
    return ms;
}
}
