#include "device/program_cache.hpp"

#include "core/system.hpp"
#include "device/build_log.hpp"

namespace clweave {
namespace {

std::string binary_of(cl_program program) {
    std::string binary(query_cl<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* data = binary.data();
    const cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr);
    return code == CL_SUCCESS ? binary : "";
}

std::string patched(std::string binary, const std::vector<std::string>& patches) {
    for (size_t k = 0; k + 1 < patches.size(); k += 2) {
        const std::string& from = patches[k];
        for (size_t at = binary.find(from); !from.empty() && at != std::string::npos;
             at = binary.find(from, at + patches[k + 1].size())) {
            binary.replace(at, from.size(), patches[k + 1]);
        }
    }
    return binary;
}

// Intel's CPU runtime gives all work-items the same -x after a barrier; see docs/drivers.md. Only a
// GPU's kernels keep such values, and they get there under CLWEAVE_DEVICE_LIMITS=kind=gpu.
bool optimiser_is_unsafe(const DeviceInfo& device, const std::string& source) {
    return device.is_gpu() && device.platform.starts_with("Intel") &&
           source.find("barrier(") != std::string::npos &&
           (query_cl<cl_device_type>(clGetDeviceInfo, device.id, CL_DEVICE_TYPE) &
            CL_DEVICE_TYPE_CPU) != 0;
}

// One for each program of the process. They are never destroyed, for a lane may outlive main().
std::mutex& build_lock(const std::string& key) {
    static auto& locks = *new std::pair<std::mutex, std::map<std::string, std::mutex>>;
    const std::lock_guard lookup(locks.first);
    return locks.second[key];
}

} // namespace

ProgramCache::ProgramCache(cl_context context, DeviceInfo device, const std::string& folder)
    : context_(context), device_(std::move(device)), store_(folder, "programs") {}

SharedProgram ProgramCache::get(const std::string& source, const std::string& options,
                                const std::vector<std::string>& patches) {
    // Oclgrind cannot run inlined `restrict` parameters, and crashes if two threads build at once.
    const bool simulated = device_.platform == "Oclgrind";
    const auto all_options =
        cat(device_.exact_division ? "-cl-fp32-correctly-rounded-divide-sqrt " : "",
            simulated ? "-Drestrict= " : "",
            optimiser_is_unsafe(device_, source) ? "-cl-opt-disable " : "", options);
    const auto key =
        cat(device_.identity(), '\n', all_options, '\n', join(patches), '\n', digest(source));
    std::unique_lock lookup(mutex_);
    auto kept = entries_.find(key);
    if (!kept) {
        kept = std::make_shared<Entry>();
        entries_.keep(key, kept);
    }
    Entry& entry = *kept;
    if (!simulated) {
        lookup.unlock();
    }

    const std::lock_guard building(entry.building);
    if (!entry.program) {
        // Like devices take the first one's binary. That saves builds, and PoCL aborts if it
        // compiles a program while another context runs the same.
        const std::lock_guard once(build_lock(key));
        if (const auto binary = store_.get(key)) {
            entry.program = from_binary(*binary, all_options);
        }
        if (!entry.program) {
            // A program to be patched gives only its PTX, which the option does not change.
            const bool is_draft = !patches.empty() && device_.limits.nvidia_capability != 0;
            ProgramHandle program =
                from_source(source, cat(all_options, is_draft ? " -cl-nv-opt-level=0" : ""));
            const auto binary = patched(binary_of(program.get()), patches);
            entry.program = patches.empty() ? std::move(program) : from_binary(binary, all_options);
            if (!entry.program) {
                throw failure("the driver of ", device_.name, " does not take the patched binary");
            }
            store_.put(key, binary);
        }
    }
    const std::lock_guard numbering(numbering_);
    numbers_[entry.program.get()] = std::hash<std::string>()(key);
    return {kept, entry.program.get()};
}

size_t ProgramCache::number_of(cl_program program) {
    const std::lock_guard numbering(numbering_);
    return numbers_.at(program);
}

// Null if the driver will not take the binary back; the source is then built again.
ProgramHandle ProgramCache::from_binary(const std::string& binary,
                                        const std::string& options) const {
    const size_t size = binary.size();
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    ProgramHandle program(
        clCreateProgramWithBinary(context_, 1, &device_.id, &size, &data, nullptr, nullptr));
    if (program && clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr,
                                  nullptr) != CL_SUCCESS) {
        program.reset();
    }
    return program;
}

ProgramHandle ProgramCache::from_source(const std::string& source, const std::string& options) {
    const char* text = source.c_str();
    ProgramHandle program(create_cl("clCreateProgramWithSource", clCreateProgramWithSource,
                                    context_, 1U, &text, nullptr));
    // Without -w, PoCL prints a count of warnings to the user's terminal.
    const cl_int code =
        clBuildProgram(program.get(), 1, &device_.id, (options + " -w").c_str(), nullptr, nullptr);
    if (code != CL_SUCCESS) {
        const auto log = query_cl<std::string>(clGetProgramBuildInfo, program.get(), device_.id,
                                               CL_PROGRAM_BUILD_LOG);
        const auto path = cat(store_.folder(), "/failed-", digest(source).substr(0, 8), ".cl");
        const bool saved = make_folders(store_.folder()) && replace_file(path, source);
        throw failure("clBuildProgram failed with ", opencl_error_name(code), " on ", device_.name,
                      saved ? cat("; the source is in ", path) : "", "\nbuild log:\n",
                      trim(with_marked_places(log, source)));
    }
    ++built_;
    return program;
}

} // namespace clweave
