// Which kernels a driver has compiled right; see run/self_check.hpp.
#pragma once

#include "core/store.hpp"
#include "device/discovery.hpp"

#include <clweave/abi/self_check.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

namespace clweave {

/// Thread-safe. A verdict is a CLW_VERDICT_* value.
class Verdicts {
  public:
    /// How often each verdict was given.
    using Tally = std::array<int64_t, 3>;

    Verdicts(const std::string& cache_folder, const DeviceInfo& device)
        : store_(cache_folder, "verdicts"), identity_(device.identity()),
          trusts_store_(device.self_check != SelfCheck::afresh) {}

    /// Calls `trial` unless the verdict on `kernels`, their text and options, is known. Trials take
    /// turns, and one may ask for further verdicts.
    int32_t get(const std::string& kernels, const std::function<int32_t()>& trial) {
        constexpr std::array<std::string_view, 3> words{"unknown", "right", "wrong"};
        const auto key = cat("verdict 1\n", identity_, '\n', digest(kernels));
        const std::lock_guard lock(mutex_);
        if (!known_.contains(key)) {
            const auto stored = trusts_store_ ? store_.get(key).value_or("") : "";
            auto verdict = static_cast<int32_t>(std::ranges::find(words, stored) - words.begin());
            if (verdict == std::ssize(words)) {
                verdict = trial();
                store_.put(key, words.at(verdict));
            }
            known_[key] = verdict;
        }
        ++tally_.at(known_[key]);
        return known_[key];
    }

    /// Since the last call.
    Tally take_tally() {
        const std::lock_guard lock(mutex_);
        return std::exchange(tally_, {});
    }

  private:
    Store store_;
    std::string identity_;
    bool trusts_store_;
    std::recursive_mutex mutex_;
    std::map<std::string, int32_t> known_;
    Tally tally_{};
};

} // namespace clweave
