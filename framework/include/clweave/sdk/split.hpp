// Saying what a region of a result needs; abi/split.h gives the rules.
#pragma once

#include <clweave/abi/split.h>
#include <clweave/sdk/io.hpp>

namespace clweave {

struct Piece {
    Region output;
    std::vector<Region> inputs; ///< whole on entry
    double work = 0;

    /// Narrows an axis of an input to the stretch that the output has on `output_axis`.
    void follow(size_t port, size_t input_axis, size_t output_axis) {
        inputs.at(port).set(input_axis, output.start.at(output_axis), output.end(output_axis));
    }

    /// Narrows an input to what broadcasts to the output's region.
    void broadcast(size_t port) {
        const size_t rank = inputs.at(port).shape.size();
        for (size_t axis = 0; axis < rank; ++axis) {
            if (inputs[port].shape[axis] != 1) {
                follow(port, axis, output.shape.size() - rank + axis);
            }
        }
    }

    /// For an input with the output's axes, of which `axis` is needed whole and the rest follow.
    void follow_except(size_t port, size_t axis) {
        for (size_t other = 0; other < output.shape.size(); ++other) {
            if (other != axis) {
                follow(port, other, other);
            }
        }
    }

    /// For a compute operation that keeps the shape of input 0, and whose elements depend on so
    /// many neighbours along `axis`. It computes the halo too, and the host drops that.
    void halo(size_t axis, int64_t before, int64_t after) {
        output.set(axis, output.start.at(axis) - before, output.end(axis) + after);
        inputs.at(0) = output;
    }
};

} // namespace clweave
