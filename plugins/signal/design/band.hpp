// The frequencies that a filter passes.
#pragma once

#include <vector>

namespace clweave::filters {

struct Band {
    bool passes_zero = true;   ///< true for lowpass and bandstop
    std::vector<double> edges; ///< rising, as fractions of the Nyquist frequency

    [[nodiscard]] bool passes_nyquist() const { return passes_zero == (edges.size() % 2 == 0); }
};

} // namespace clweave::filters
