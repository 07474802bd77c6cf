// Files that hold several arrays by name, perhaps compressed.
#pragma once

#include "file.hpp"

#include <clweave/sdk/format.hpp>

namespace clweave::io {

/// The index of the name in the option `dataset`, or else of the only one.
size_t choose_dataset(const FormatFile& source, const std::vector<std::string>& names);

/// A glob has one file open at a time, so regions in any order would unpack each file many times.
inline Access access_when_unpacked(const FormatFile& source) {
    return source.path == source.stage.text("path") ? Access::any : Access::ordered;
}

} // namespace clweave::io
