// Creates a context on the named device and ends: what any OpenCL program pays to start.
#include "find_device.hpp"

int main(int argc, char** argv) {
    const FoundDevice found = find_device(argc > 1 ? argv[1] : "");
    cl_context context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
    return context != nullptr && clReleaseContext(context) == CL_SUCCESS ? 0 : 1;
}
