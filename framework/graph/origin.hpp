// Where in the pipeline's files a node comes from.
#pragma once

#include <clweave/sdk/error.hpp>
#include <clweave/sdk/value.hpp>

#include <map>

namespace clweave {

/// {3} is the pipeline's third stage, and {3, 2} the second stage of that loop or definition.
using StageNumber = std::vector<int>;

/// "3.2"
inline std::string number_text(const StageNumber& number) { return join(number, "."); }

/// The stage of the pipeline file that a node comes from.
struct Origin {
    int number = 0; ///< in its own list of stages, from 1
    std::string operation;
    std::string id;
    Place place;
    std::map<std::string, Place> options; ///< of each value, and of "in"
    std::shared_ptr<const Origin> parent; ///< the loop, or the use of a definition, that holds it

    [[nodiscard]] StageNumber full_number() const;

    /// "stage 3 (window)"
    [[nodiscard]] std::string title() const {
        return cat("stage ", number_text(full_number()), " (", operation, ')');
    }

    /// The error with this stage's name before it, placed at its option or else at the stage.
    /// An error that has a line is already located, and stays as it is.
    [[nodiscard]] Error locate(const Error& error, const Value& values = {}) const;

    /// The error with this stage's name before it, at `where`, with a note for each parent.
    [[nodiscard]] Error locate_at(const Error& error, Place where) const;
};

/// The place with a note for `holder`, which may be null, and for each of its parents.
Place inside(const Origin* holder, Place where);

} // namespace clweave
