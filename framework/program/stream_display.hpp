// What `check` and `plan` say of streams.
#pragma once

#include "stream/segments.hpp"

namespace clweave {

/// Which stages stream, and why the others wait for the end.
std::string flow_text(const Flow& flow);

/// A segment's stages and block, and the delay that those stages add.
std::string segment_text(const StreamPlan& plan, const Segment& segment);

} // namespace clweave
