// The jobs for `clweave test-plugin`; abi/examples.h gives each field's meaning.
#pragma once

#include <clweave/abi/examples.h>

#include <string>

namespace clweave {

struct Example {
    std::string stages;
    double tolerance = 0;
};

} // namespace clweave
