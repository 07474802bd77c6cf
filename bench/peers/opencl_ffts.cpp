// Times VkFFT and clFFT, out of place, for bench/fft_peers.py.
#include "find_device.hpp"

#define VKFFT_BACKEND 3
#include <clFFT.h>
#include <vkFFT.h>

#include <algorithm>
#include <chrono>
#include <functional>

namespace {

FoundDevice found;
cl_context context = nullptr;
cl_command_queue queue = nullptr;
cl_mem input = nullptr;
cl_mem output = nullptr;
uint64_t buffer_bytes = 0;

// The median of a few rounds, in ms; -1 if a transform fails.
double median_ms(const std::function<bool()>& transform) {
    constexpr int back_to_back = 4;
    std::array<double, 3> times{};
    bool worked = transform() && clFinish(queue) == CL_SUCCESS;
    for (double& ms : times) {
        const auto start = std::chrono::steady_clock::now();
        for (int k = 0; k < back_to_back; ++k) {
            worked = worked && transform();
        }
        worked = clFinish(queue) == CL_SUCCESS && worked;
        ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                 .count() /
             back_to_back;
    }
    std::ranges::sort(times);
    return worked ? times[1] : -1;
}

} // namespace

/// `lengths` has the fastest axis first.
struct Problem {
    std::array<size_t, 3> lengths;
    size_t rank, batch, is_double, is_real;
};

extern "C" {

bool peers_open(const char* device_name, size_t bytes) {
    found = find_device(device_name);
    if (found.device == nullptr) {
        return false;
    }
    context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, found.device, 0, nullptr);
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
        return clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &input,
                                     &output, nullptr) == CLFFT_SUCCESS;
    });
    clfftDestroyPlan(&plan);
    return ms;
}
}
