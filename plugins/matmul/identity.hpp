// What lets the host find a miscompiled product; see abi/self_check.h.
#pragma once

#include <clweave/sdk/plugin.hpp>

namespace clweave::matmul {

void add_self_check(Plugin& plugin);

} // namespace clweave::matmul
