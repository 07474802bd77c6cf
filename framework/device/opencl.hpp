// Owning handles and checked calls for the OpenCL API.
#pragma once

#include <clweave/sdk/error.hpp>

#include <memory>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace clweave {

/// "CL_OUT_OF_RESOURCES"
std::string opencl_error_name(cl_int code);

/// Throws a failure that names the call and the error.
void check_cl(cl_int code, const char* call);

/// CL_COMPLETE, which is 0; above that while the command waits or runs; or its error.
cl_int status_of(cl_event event);

template <auto release> struct Release {
    template <class T> void operator()(T* object) const { release(object); }
};

template <class Pointer, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Release<release>>;

using ContextHandle = Handle<cl_context, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clReleaseCommandQueue>;
using MemoryHandle = Handle<cl_mem, clReleaseMemObject>;
using ProgramHandle = Handle<cl_program, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clReleaseKernel>;
using EventHandle = Handle<cl_event, clReleaseEvent>;

/// Calls a function whose last parameter receives the error code.
template <class Function, class... Arguments>
auto create_cl(const char* call, Function function, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    auto* object = function(arguments..., &code);
    check_cl(code, call);
    return object;
}

/// A property from a clGet*Info function; zero or empty where the driver lacks it.
template <class T, class Function, class... Arguments>
T query_cl(Function function, Arguments... arguments) {
    T value{};
    if constexpr (std::is_same_v<T, std::string>) {
        size_t size = 0;
        if (function(arguments..., 0, nullptr, &size) == CL_SUCCESS) {
            value.resize(size);
            function(arguments..., size, value.data(), nullptr);
            value.resize(std::min(value.find('\0'), size));
        }
    } else {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a property may be a handle
        function(arguments..., sizeof value, &value, nullptr);
    }
    return value;
}

} // namespace clweave
