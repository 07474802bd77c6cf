// Ctrl-C and SIGTERM, for the programs.
#pragma once

namespace clweave {

/// From now on either signal sets a flag. A second one, or three seconds, end the process, which
/// loses nothing: outputs have no name until they are whole, and checkpoints are only appended to.
/// A job that `finishes` after the first signal has as long as it needs.
void catch_interrupts(bool finishes = false);

bool was_interrupted();

/// Whether a write has met a pipe that nobody reads any more.
bool has_lost_its_reader();

} // namespace clweave
