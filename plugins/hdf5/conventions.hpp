// What the programs that write HDF5 mean by a dataset's attributes and storage.
#pragma once

#include "library.hpp"

#include <clweave/sdk/stage.hpp>

namespace clweave::hdf5 {

/// 0 unless an attribute of one of the usual names is a number. LIGO's files give the step.
double stored_rate(hid_t dataset);

/// Refuses MATLAB's text and empty arrays, which pass for numbers. `what` begins the message.
void require_numbers(hid_t dataset, const std::string& what);

/// Warns where the values that the library gives may not be the ones that were meant, and refuses a
/// shape that is larger than what is stored.
void check_values(const Stage& stage, hid_t dataset, const std::string& path,
                  const std::string& what);

/// What netCDF leaves in the unwritten parts of a variable that has no `_FillValue`. Nothing but
/// the values shows whether there are any.
class DefaultFill {
  public:
    DefaultFill() = default;
    DefaultFill(const Stage& stage, hid_t dataset, Dtype dtype, const std::string& what);

    void warn_if_among(const std::byte* values, int64_t count);

  private:
    std::optional<Stage> stage_; ///< while there is something to look for
    std::string bytes_;
    std::string warning_;
};

} // namespace clweave::hdf5
