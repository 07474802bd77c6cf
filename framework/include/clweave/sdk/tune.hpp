// Listing candidates for `clweave tune`, and reading its choices; see abi/tune.h.
#pragma once

#include <clweave/abi/tune.h>
#include <clweave/sdk/stage.hpp>

namespace clweave {

/// The choice stored for `key` on this device, or "".
inline std::string tuning(const Device& device, const std::string& key) {
    return device.tuning != nullptr ? text_or_empty(device.tuning(&device, key.c_str())) : "";
}

class Search {
  public:
    explicit Search(clw_search& c) : c_(&c) {}

    void candidate(const std::string& key, const std::string& choice) {
        detail::check(c_->add_candidate(c_, key.c_str(), choice.c_str()));
    }

    void trial(const std::vector<ArrayType>& inputs) {
        Arena arena;
        const auto* types =
            arena.list(inputs, [&](const ArrayType& type) { return arena.keep(to_c(type)); });
        detail::check(c_->add_trial(c_, inputs.size(), types));
    }

  private:
    clw_search* c_;
};

} // namespace clweave
