// A compiler's messages, as the author of the source needs them.
#pragma once

#include <string>

namespace clweave {

/// NVIDIA's compiler ignores `#line`, and gives places as `<kernel>:LINE:`. This turns them into
/// the files and lines that the source's marks name.
std::string with_marked_places(const std::string& log, const std::string& source);

} // namespace clweave
