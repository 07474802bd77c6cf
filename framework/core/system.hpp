// Files, the environment and threads.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace clweave {

/// The first `most` bytes of a file, or nullopt with errno set.
std::optional<std::string> read_file(const std::string& path, size_t most = SIZE_MAX);

/// Replaces a file in one step, so that no reader sees part of it. False, with errno set, if not.
bool replace_file(const std::string& path, std::string_view content);

bool make_folders(const std::string& path);

/// Sorted paths that match a shell pattern.
std::vector<std::string> glob_paths(const std::string& pattern);

/// A variable's value, or "".
std::string environment(const char* name);

std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");

/// "1.5 MiB"
std::string byte_text(int64_t bytes);

/// Calls work(0) to work(count - 1) on all cores, or on at most so many threads, then rethrows the
/// first failure by index.
void parallel_for(size_t count, const std::function<void(size_t)>& work,
                  int64_t most_threads = INT64_MAX);

inline constexpr size_t huge_page_bytes = 2 << 20;

/// Faulting much memory in by 4 KiB pages costs more than most work that then runs on it.
void prefer_huge_pages(void* memory, size_t bytes);

/// The cores that this process may run on.
int64_t usable_cores();

/// Milliseconds on a steady clock.
double now_ms();

} // namespace clweave
