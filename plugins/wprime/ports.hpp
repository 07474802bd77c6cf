// A stage's integers, brought to the host a batch at a time.
#pragma once

#include "factorials.hpp"

#include <clweave/sdk/split.hpp>

namespace clweave::wilson {

/// Where a chunk's region lies in the whole array.
struct Placement {
    Region region;
    Shape whole;

    /// The flat index in the whole array of the region's element `index`.
    [[nodiscard]] int64_t number(int64_t index) const;
};

/// Some neighbouring elements of a stage's outputs.
struct Elements {
    Queue& queue;
    std::vector<std::vector<uint64_t>> inputs; ///< by port, broadcast
    const std::vector<Buffer>& outputs;
    const Placement& placement;
    int64_t first;

    /// How a message names element k.
    [[nodiscard]] int64_t number(size_t k) const {
        return placement.number(first + static_cast<int64_t>(k));
    }

    template <class T> void store(size_t port, const std::vector<T>& values) const {
        queue.write(outputs[port], first, values);
    }
};

/// An operation, as what it does before and after one factorial for each element.
struct Recipe {
    std::vector<Factorial> (*wanted)(const Elements&);
    void (*finish)(const Elements&, const std::vector<Wide>& factorials);
};

/// A stage's buffers, and the shapes by which its numbers broadcast.
class Ports {
  public:
    /// The numbers are the first `count` inputs.
    Ports(const Stage& stage, Builder& builder, size_t count);

    /// Reads the numbers for a region of their broadcast shape, and visits them in batches, each
    /// with its share of the region. A negative number is an error.
    void visit(Queue& queue, const Region& region,
               const std::function<void(const Elements&, double share)>& visitor) const;

    [[nodiscard]] Region everything() const { return Region::whole(shape_); }

  private:
    std::vector<ArrayType> wholes_;
    Shape shape_;
    std::vector<Buffer> inputs_;
    std::vector<Buffer> outputs_;
};

Method method_of(const Stage& stage);

Enqueue prepare_elements(const Stage& stage, Builder& builder, const Recipe& recipe);

void split_elements(const Stage& stage, Piece& piece);

} // namespace clweave::wilson
