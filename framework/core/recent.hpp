// A cache of the values that were used last.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace clweave {

/// Thread-safe.
template <class Value> class Recent {
  public:
    explicit Recent(size_t capacity) : capacity_(capacity) {}

    /// Null if there is none.
    std::shared_ptr<Value> find(const std::string& key) {
        const std::lock_guard lock(mutex_);
        const auto found = places_.find(key);
        if (found == places_.end()) {
            return nullptr;
        }
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->second;
    }

    void keep(std::string key, std::shared_ptr<Value> value) {
        const std::lock_guard lock(mutex_);
        if (places_.contains(key)) {
            return;
        }
        entries_.emplace_front(std::move(key), std::move(value));
        places_.emplace(entries_.front().first, entries_.begin());
        if (entries_.size() > capacity_) {
            places_.erase(entries_.back().first);
            entries_.pop_back();
        }
    }

  private:
    using Entries = std::list<std::pair<std::string, std::shared_ptr<Value>>>;

    size_t capacity_;
    std::mutex mutex_;
    Entries entries_; ///< the last used comes first
    std::unordered_map<std::string_view, typename Entries::iterator> places_;
};

} // namespace clweave
