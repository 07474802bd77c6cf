// What is costly to learn about a file, kept because one stage probes and opens it many times.
#pragma once

#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace clweave::io {

/// The result of `make`, which may be called again once others have crowded that result out.
/// `key` holds the file's identity and whatever else the result depends on. A Survey has
/// `size_t bytes()`.
template <class Survey, class Make>
std::shared_ptr<const Survey> remembered(const std::string& key, const Make& make) {
    constexpr size_t most_bytes = 64 << 20;
    constexpr size_t entry_bytes = 512;
    static std::mutex mutex;
    static std::map<std::string, std::shared_ptr<const Survey>> surveys;
    static size_t bytes = 0;
    std::unique_lock lock(mutex);
    if (const auto found = surveys.find(key); found != surveys.end()) {
        return found->second;
    }
    lock.unlock();
    const auto survey = std::make_shared<const Survey>(make());
    lock.lock();
    if (bytes > most_bytes) {
        surveys.clear();
        bytes = 0;
    }
    bytes += entry_bytes + key.size() + survey->bytes();
    return surveys[key] = survey;
}

/// The result of `make`, shared by all who ask for `key` while one of them still holds it.
template <class Value, class Make>
std::shared_ptr<const Value> shared(const std::string& key, const Make& make) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<const Value>> values;
    const std::scoped_lock lock(mutex);
    auto value = values[key].lock();
    if (!value) {
        values[key] = value = std::make_shared<const Value>(make());
        if (std::has_single_bit(values.size())) {
            std::erase_if(values, [](const auto& entry) { return entry.second.expired(); });
        }
    }
    return value;
}

} // namespace clweave::io
