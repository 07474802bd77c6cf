#include "core/host_memory.hpp"

#include "core/system.hpp"

#include <clweave/sdk/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <sys/resource.h>

namespace clweave {
namespace {

constexpr int64_t least_pooled = 64 << 10;
// Unless one buffer is longer.
constexpr int64_t longest_segment = 1 << 30;

// The number that follows `label` in a file.
std::optional<int64_t> number_after(const std::string& path, std::string_view label) {
    const std::string text = read_file(path).value_or("");
    const size_t at = text.find(label);
    const auto rest = at != std::string::npos
                          ? trim(std::string_view(text).substr(at + label.size()))
                          : std::string_view();
    int64_t number = 0;
    const bool is_read = std::from_chars(rest.begin(), rest.end(), number).ec == std::errc();
    return is_read ? std::optional(number) : std::nullopt;
}

// The least room under the limits of this process's control group and of those above it. Cached
// files count as room, since the kernel gives them up.
int64_t room_in_control_groups() {
    int64_t room = INT64_MAX;
    for (const std::string& line : split(read_file("/proc/self/cgroup").value_or(""), '\n')) {
        const bool is_old = line.find(":memory:") != std::string::npos;
        if (!is_old && !line.starts_with("0::")) {
            continue;
        }
        std::filesystem::path folder = is_old ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
        for (const auto& name : split(line.substr(line.find('/')), '/')) {
            folder /= name;
            const auto limit =
                number_after(folder / (is_old ? "memory.limit_in_bytes" : "memory.max"), "");
            const auto used = [&](const char* label) {
                return number_after(folder / "memory.stat", label).value_or(0);
            };
            if (limit) {
                room = std::min(room, *limit - (is_old ? used("total_rss ") + used("total_shmem ")
                                                       : used("anon ") + used("shmem ")));
            }
        }
    }
    return room;
}

} // namespace

std::shared_ptr<std::byte> new_host_memory(int64_t bytes) {
    const auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
    const size_t alignment = size >= huge_page_bytes ? huge_page_bytes : 64;
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, size) != 0) {
        throw failure("the host has no ", byte_text(bytes), " to spare");
    }
    prefer_huge_pages(memory, size);
    return {static_cast<std::byte*>(memory), [](std::byte* dropped) { std::free(dropped); }};
}

// A stretch of memory that buffers are cut from.
struct HostSegment {
    explicit HostSegment(int64_t size)
        : pages(new_host_memory(size)), bytes(size), gaps{{0, size}} {}

    // The first gap that is large enough, so that pages that were never touched come last.
    std::optional<int64_t> cut(int64_t size) {
        const auto gap =
            std::ranges::find_if(gaps, [&](const auto& own) { return own.second >= size; });
        if (gap == gaps.end()) {
            return std::nullopt;
        }
        const auto [offset, length] = *gap;
        gaps.erase(gap);
        if (length > size) {
            gaps[offset + size] = length - size;
        }
        used += size;
        reached = std::max(reached, offset + size);
        return offset;
    }

    void give_back(int64_t offset, int64_t size) {
        used -= size;
        if (const auto next = gaps.extract(offset + size)) {
            size += next.mapped();
        }
        const auto after = gaps.lower_bound(offset);
        if (after != gaps.begin() && std::prev(after)->first + std::prev(after)->second == offset) {
            std::prev(after)->second += size;
        } else {
            gaps[offset] = size;
        }
    }

    std::shared_ptr<std::byte> pages;
    int64_t bytes;
    std::map<int64_t, int64_t> gaps; ///< their lengths, by their offsets
    int64_t used = 0;
    int64_t reached = 0; ///< the end of what has ever been lent
};

int64_t available_host_memory() {
    int64_t room = std::min(number_after("/proc/meminfo", "MemAvailable:").value_or(0) << 10,
                            room_in_control_groups());
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const int64_t mapped = number_after("/proc/self/status", "VmSize:").value_or(0) << 10;
        room = std::min(room, static_cast<int64_t>(limit.rlim_cur) - mapped);
    }
    return room;
}

// One core would take a while to free many gigabytes.
HostPool::~HostPool() {
    const auto release = [&](size_t k) { segments_[k].reset(); };
    parallel_for(segments_.size(), release, idle_bytes() / longest_segment + 1);
}

std::shared_ptr<std::byte> HostPool::cut(int64_t bytes) {
    for (const auto& segment : segments_) {
        if (const auto offset = segment->cut(bytes)) {
            return {segment->pages.get() + *offset,
                    [mutex = mutex_, segment, at = *offset, bytes](std::byte* /*dropped*/) {
                        const std::lock_guard lock(*mutex);
                        segment->give_back(at, bytes);
                    }};
        }
    }
    return nullptr;
}

std::shared_ptr<std::byte> HostPool::acquire(int64_t bytes) {
    if (bytes < least_pooled) {
        return new_host_memory(bytes); // malloc itself reuses these.
    }
    bytes = (bytes + least_pooled - 1) / least_pooled * least_pooled;
    const std::lock_guard lock(*mutex_);
    if (auto buffer = cut(bytes)) {
        return buffer;
    }
    // Idle segments are all too short, and make way for the new one. Segments grow with the pool,
    // so that short buffers leave room for a later phase's long ones.
    std::erase_if(segments_, [](const auto& own) { return own->used == 0; });
    int64_t held = 0;
    for (const auto& own : segments_) {
        held += own->bytes;
    }
    const int64_t count = std::max<int64_t>(std::min(held / 4, longest_segment) / bytes, 1);
    segments_.push_back(std::make_shared<HostSegment>(count * bytes));
    return cut(bytes);
}

int64_t HostPool::idle_bytes() const {
    const std::lock_guard lock(*mutex_);
    int64_t bytes = 0;
    for (const auto& segment : segments_) {
        bytes += segment->reached - segment->used;
    }
    return bytes;
}

} // namespace clweave
