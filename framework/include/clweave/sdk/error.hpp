// The one exception type, in the host and in plugins.
#pragma once

#include <clweave/abi/types.h>
#include <clweave/sdk/text.hpp>

#include <stdexcept>
#include <utility>

namespace clweave {

/// A stretch of a file. Lines and columns count from 1; 0 means none.
struct Place {
    std::string file;
    int line = 0;
    int column = 0;
    int length = 0;
    std::string excerpt; ///< the text of that line
    std::string notes;   ///< lines to print below, on the loops and definitions around the place
};

struct Error : std::runtime_error {
    /// What the host may try next: nothing, a smaller chunk, or another device.
    enum class Cause { job, memory, device };

    Error(clw_status code, const std::string& message) : runtime_error(message), status(code) {}

    /// Points the message at one of the stage's options, or at "in".
    [[nodiscard]] Error at(std::string name) const {
        Error located = *this;
        located.option = std::move(name);
        return located;
    }

    [[nodiscard]] Error at(Place where) const {
        Error located = *this;
        located.place = std::move(where);
        return located;
    }

    [[nodiscard]] Error caused_by(Cause what) const {
        Error marked = *this;
        marked.cause = what;
        return marked;
    }

    clw_status status;
    std::string option;
    Place place;
    Cause cause = Cause::job;
};

/// The pipeline or its input is wrong. Say the cause, then the fix.
template <class... Parts> Error invalid(const Parts&... parts) {
    return {CLW_INVALID, cat(parts...)};
}

/// The run failed.
template <class... Parts> Error failure(const Parts&... parts) {
    return {CLW_FAILED, cat(parts...)};
}

} // namespace clweave
