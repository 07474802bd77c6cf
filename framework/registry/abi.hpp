// The host's side of a call across the plugin ABI.
#pragma once

#include "registry/registry.hpp"

#include <cstring>
#include <set>

namespace clweave {

using InputLevels = std::function<Levels(size_t port)>;

/// What a clw_stage's host_data points to.
struct StageOwner {
    const Registry* registry = nullptr;
    std::function<void(const std::string&)> warn;
    std::set<std::string>* files = nullptr; ///< takes what `infer` says that it reads
    InputLevels levels;                     ///< empty where the dtypes are all that is known
};

const clw_host& host_functions();

/// Keeps `error` for this thread's `throw_if_failed`, and returns its status.
clw_status record_error(Error error);

/// Throws the error behind a callback's status, if it failed.
void throw_if_failed(clw_status status);

/// Runs the body of a function that a plugin calls, and turns what it throws into a status.
clw_status for_plugin(const std::function<void()>& body) noexcept;

/// A plugin's struct at the host's size: fields that the plugin lacks are zero.
template <class T> T complete(const T* given) {
    if (given == nullptr) {
        throw failure("the plugin passed a null pointer");
    }
    T whole{};
    std::memcpy(&whole, given, std::min(given->struct_size, sizeof whole));
    return whole;
}

/// Copies of what a plugin describes.
Description copy_of(const clw_operation& operation);
Table copy_of(const clw_table& table);
KernelSource copy_of(const clw_kernel& kernel);
Point copy_of(const clw_point& point);
Anchor copy_of(const clw_anchor& anchor);
Row copy_of(const clw_row& row);
Fold copy_of(const clw_fold& fold);

} // namespace clweave
