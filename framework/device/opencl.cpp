#include "device/opencl.hpp"

#include "core/system.hpp"

namespace clweave {

std::string opencl_error_name(cl_int code) {
    // The codes run from 0 down to -19, and from -30 down to -72.
    static const auto failures =
        split("SUCCESS DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE "
              "MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES OUT_OF_HOST_MEMORY "
              "PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH "
              "IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE "
              "MISALIGNED_SUB_BUFFER_OFFSET EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST "
              "COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE "
              "DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE",
              ' ');
    static const auto misuses = split(
        "INVALID_VALUE INVALID_DEVICE_TYPE INVALID_PLATFORM INVALID_DEVICE INVALID_CONTEXT "
        "INVALID_QUEUE_PROPERTIES INVALID_COMMAND_QUEUE INVALID_HOST_PTR INVALID_MEM_OBJECT "
        "INVALID_IMAGE_FORMAT_DESCRIPTOR INVALID_IMAGE_SIZE INVALID_SAMPLER INVALID_BINARY "
        "INVALID_BUILD_OPTIONS INVALID_PROGRAM INVALID_PROGRAM_EXECUTABLE INVALID_KERNEL_NAME "
        "INVALID_KERNEL_DEFINITION INVALID_KERNEL INVALID_ARG_INDEX INVALID_ARG_VALUE "
        "INVALID_ARG_SIZE INVALID_KERNEL_ARGS INVALID_WORK_DIMENSION INVALID_WORK_GROUP_SIZE "
        "INVALID_WORK_ITEM_SIZE INVALID_GLOBAL_OFFSET INVALID_EVENT_WAIT_LIST INVALID_EVENT "
        "INVALID_OPERATION INVALID_GL_OBJECT INVALID_BUFFER_SIZE INVALID_MIP_LEVEL "
        "INVALID_GLOBAL_WORK_SIZE INVALID_PROPERTY INVALID_IMAGE_DESCRIPTOR "
        "INVALID_COMPILER_OPTIONS INVALID_LINKER_OPTIONS INVALID_DEVICE_PARTITION_COUNT "
        "INVALID_PIPE_SIZE INVALID_DEVICE_QUEUE INVALID_SPEC_ID MAX_SIZE_RESTRICTION_EXCEEDED",
        ' ');
    if (code <= 0 && code > -std::ssize(failures)) {
        return "CL_" + failures[-code];
    }
    if (code <= -30 && code > -30 - std::ssize(misuses)) {
        return "CL_" + misuses[-30 - code];
    }
    return code == -1001 ? "CL_PLATFORM_NOT_FOUND_KHR" : cat("the driver's own error ", code);
}

void check_cl(cl_int code, const char* call) {
    if (code != CL_SUCCESS) {
        // ROCm launches at most 2^32 - 1 work-items, which smaller chunks also cure.
        const bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_GLOBAL_WORK_SIZE;
        throw failure(call, " failed with ", opencl_error_name(code),
                      memory ? "; free some memory or use a smaller input" : "")
            .caused_by(memory ? Error::Cause::memory : Error::Cause::device);
    }
}

cl_int status_of(cl_event event) {
    return query_cl<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

} // namespace clweave
