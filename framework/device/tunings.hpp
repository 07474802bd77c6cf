// The choices that `clweave tune` stored for one device.
#pragma once

#include "core/store.hpp"

#include <map>
#include <mutex>

namespace clweave {

class Tunings {
  public:
    Tunings(const std::string& folder, std::string device_identity)
        : store_(folder, "tunings"), identity_(std::move(device_identity)) {}

    /// The choice for `key`, or "". It stays valid until that key is next set.
    const std::string& get(const std::string& key) {
        const std::lock_guard lock(mutex_);
        const auto [choice, fresh] = choices_.try_emplace(key);
        if (fresh) {
            choice->second = store_.get(identity_ + '\n' + key).value_or("");
        }
        return choice->second;
    }

    /// Every key that was asked for so far, with its choice.
    std::map<std::string, std::string> consulted() {
        const std::lock_guard lock(mutex_);
        return choices_;
    }

    /// For this process only.
    void set(const std::string& key, const std::string& choice) {
        const std::lock_guard lock(mutex_);
        choices_[key] = choice;
    }

    /// Stores the present choice. False where the cache cannot be written.
    bool save(const std::string& key) { return store_.put(identity_ + '\n' + key, get(key)); }

  private:
    Store store_;
    std::string identity_;
    std::mutex mutex_;
    std::map<std::string, std::string> choices_;
};

} // namespace clweave
