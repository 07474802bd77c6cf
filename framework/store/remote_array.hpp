// Pieces of an array that another rank holds.
#pragma once

#include <clweave/sdk/io.hpp>

#include <functional>
#include <memory>

namespace clweave {

/// Thread-safe.
class RemoteArray {
  public:
    RemoteArray(int holder, int64_t number) : rank(holder), id(number) {}
    RemoteArray(const RemoteArray&) = delete;
    RemoteArray& operator=(const RemoteArray&) = delete;
    virtual ~RemoteArray() = default;

    /// Waits for the boxes, and gives them packed, one after another.
    using Answer = std::function<std::shared_ptr<std::byte>()>;

    /// Returns at once. The boxes are in the holder's coordinates.
    [[nodiscard]] virtual Answer request(const std::vector<Region>& boxes) const = 0;

    const int rank;
    const int64_t id; ///< by which that rank knows it
};

} // namespace clweave
