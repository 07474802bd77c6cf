// Building programs once: in memory for a process, on disk for all.
#pragma once

#include "core/recent.hpp"
#include "core/store.hpp"
#include "device/discovery.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace clweave {

using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

class ProgramCache {
  public:
    ProgramCache(cl_context context, DeviceInfo device, const std::string& folder);

    /// The built program. Threads may build at once.
    /// A failure carries the whole build log. `patches` are those of a clw_kernel.
    SharedProgram get(const std::string& source, const std::string& options = "",
                      const std::vector<std::string>& patches = {});

    /// For a program from `get`: a number that the same source has in every context.
    size_t number_of(cl_program program);

    /// How many programs were compiled from source.
    [[nodiscard]] int64_t built() const { return built_; }

  private:
    struct Entry {
        std::mutex building;
        ProgramHandle program;
    };

    [[nodiscard]] ProgramHandle from_binary(const std::string& binary,
                                            const std::string& options) const;
    ProgramHandle from_source(const std::string& source, const std::string& options);

    cl_context context_;
    DeviceInfo device_;
    Store store_;
    std::mutex mutex_;
    /// A driver takes megabytes for each. A kernel keeps its own program alive.
    Recent<Entry> entries_{256};
    std::mutex numbering_;
    std::map<cl_program, size_t> numbers_;
    std::atomic<int64_t> built_ = 0;
};

} // namespace clweave
