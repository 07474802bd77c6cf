#include "plan/stack.hpp"

#include <pthread.h>
#include <sys/resource.h>

namespace fft {
namespace {

// Linux's default, which holds the longest chain that the host makes.
constexpr int64_t usual_stack_bytes = 8 << 20;
// For the driver's frames, thread-local variables and a kernel's small arrays.
constexpr int64_t reserved_stack_bytes = 256 << 10;

} // namespace

int64_t stack_bytes() {
    // PoCL starts threads of the default size, which is 2 MiB where the limit is "unlimited".
    size_t bytes = usual_stack_bytes;
    if (pthread_attr_t attributes; pthread_getattr_default_np(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    // Intel's runtime also runs kernels on the thread that waits for them, such as the main one.
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_STACK, &limit);
    return static_cast<int64_t>(std::min<uint64_t>(bytes, limit.rlim_cur));
}

// The stages go back and forth between two copies of the tile.
int64_t lone_tile_bytes() {
    return std::max((stack_bytes() - reserved_stack_bytes) / 2, stack_bytes() / 8);
}

// A transform in a chain takes four times its tile, with its input and output. This allows eight.
bool can_chain_on_stack(const Tile& tile) {
    const int64_t stack = stack_bytes();
    return stack >= usual_stack_bytes || 32 * tile.padded * tile.value_bytes() <= stack;
}

} // namespace fft
