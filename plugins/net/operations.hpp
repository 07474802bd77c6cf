// The callbacks of `receive` and `send`.
#pragma once

#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/io.hpp>

namespace clweave::net {

/// With `is_stored`, the private `receive_stored`: samples before their scaling.
ArrayType infer_receive(const Stage& stage, bool is_stored);
void expand_receive(const Stage& stage, Subgraph& graph);
std::unique_ptr<Source> open_receive(const Stage& stage);

void check_send(const Stage& stage);
std::unique_ptr<Sink> open_send(const Stage& stage);

} // namespace clweave::net
