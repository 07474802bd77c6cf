// The header-only C++ SDK over the plugin ABI. The rules in plugin.h and abi/ apply here too,
// except that a callback fails by throwing.
#pragma once

#include <clweave/sdk/plugin.hpp>
#include <clweave/sdk/suggest.hpp>
