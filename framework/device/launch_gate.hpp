// A way round a fault of PoCL 3.
//
// It keeps a handle for a kernel and a grid's width, and makes another for a wider grid, but after
// a launch it releases the newest. So it aborts if a kernel's widest launch so far overlaps a
// narrower one, on any queue of the process.
#pragma once

#include <cstddef>
#include <functional>

namespace clweave {

/// Before a launch on PoCL. `program` tells programs apart across contexts. If the launch must
/// wait for other queues, `finish` is called first, so that none waits for this one meanwhile.
void enter_gate(const void* queue, size_t program, size_t width,
                const std::function<void()>& finish);

/// After all of the queue's launches have ended.
void leave_gate(const void* queue);

} // namespace clweave
