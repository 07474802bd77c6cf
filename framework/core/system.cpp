#include "core/system.hpp"

#include <clweave/sdk/error.hpp>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include <fmt/core.h>
#include <glob.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

namespace clweave {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

bool write_file(const std::string& path, std::string_view content) {
    std::FILE* file = std::fopen(path.c_str(), "wb");
    if (file == nullptr) {
        return false;
    }
    const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
    return std::fclose(file) == 0 && written;
}

} // namespace

std::optional<std::string> read_file(const std::string& path, size_t most) {
    const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
    if (!file) {
        return std::nullopt;
    }
    std::string content;
    std::array<char, 65536> block{};
    while (const size_t got = std::fread(
               block.data(), 1, std::min(block.size(), most - content.size()), file.get())) {
        content.append(block.data(), got);
    }
    return std::ferror(file.get()) != 0 ? std::nullopt : std::optional(std::move(content));
}

bool replace_file(const std::string& path, std::string_view content) {
    std::error_code ignored;
    const auto status = std::filesystem::symlink_status(path, ignored);
    if (exists(status) && !is_regular_file(status)) {
        return write_file(path, content); // Renaming would replace the link or device itself.
    }
    // The clock tells apart hosts and containers that share a folder and a process number.
    static std::atomic<int> serial;
    const auto temporary = cat(path, '.', getpid(), '.', serial++, '.', now_ms(), ".tmp");
    if (write_file(temporary, content) && std::rename(temporary.c_str(), path.c_str()) == 0) {
        return true;
    }
    const int cause = errno;
    std::remove(temporary.c_str());
    errno = cause;
    return false;
}

bool make_folders(const std::string& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    errno = error.value();
    return !error;
}

std::vector<std::string> glob_paths(const std::string& pattern) {
    glob_t found{};
    std::vector<std::string> paths;
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    std::ranges::sort(paths);
    return paths;
}

std::string environment(const char* name) { return text_or_empty(std::getenv(name)); }

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (size_t start = 0; !text.empty() && start <= text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        parts.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::string_view trim(std::string_view text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
    return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string byte_text(int64_t bytes) {
    auto size = static_cast<double>(bytes);
    const char* name = "B";
    for (const char* larger : {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}) {
        if (size >= 1024) {
            size /= 1024;
            name = larger;
        }
    }
    return fmt::format("{:.4g} {}", size, name);
}

void parallel_for(size_t count, const std::function<void(size_t)>& work, int64_t most_threads) {
    std::vector<std::exception_ptr> failures(count);
    std::atomic<size_t> next = 0;
    const auto drain = [&] {
        for (size_t k = next++; k < count; k = next++) {
            try {
                work(k);
            } catch (...) {
                failures[k] = std::current_exception();
            }
        }
    };
    {
        std::vector<std::jthread> threads;
        while (threads.size() + 1 < std::min<size_t>(count, most_threads) &&
               std::ssize(threads) + 1 < usable_cores()) {
            threads.emplace_back(drain);
        }
        drain();
    }
    for (const auto& failed : failures) {
        if (failed) {
            std::rethrow_exception(failed);
        }
    }
}

void prefer_huge_pages(void* memory, size_t bytes) {
    if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) != nullptr) {
        madvise(memory, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
    }
}

int64_t usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? CPU_COUNT(&cores)
               : std::max<int>(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

double now_ms() {
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

} // namespace clweave
