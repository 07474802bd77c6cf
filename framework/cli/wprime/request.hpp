// The command line of `wprime`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clweave {

struct PrimeRequest {
    std::string text; ///< help or the version: if set, it is all there is to do
    uint64_t number = 0;
    bool human = false;
    std::string devices;
};

/// `words` leaves out the program's name.
PrimeRequest parse_request(const std::vector<std::string>& words);

} // namespace clweave
