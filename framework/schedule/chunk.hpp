// A chunk: the regions of every array that one region of some results needs.
#pragma once

#include "fuse/fusion.hpp"

#include <clweave/sdk/split.hpp>

namespace clweave {

/// Results that are computed together.
struct Targets {
    std::vector<ArrayId> arrays;
    std::set<ArrayId> staged; ///< computed earlier, and kept on the host
};

struct ChunkArray {
    ArrayId whole;
    Region region;
    bool is_needed = true; ///< false for a stand-in that no kernel reads

    bool operator==(const ChunkArray&) const = default;
};

struct ChunkNode {
    enum Kind {
        load,     ///< from a source or from the host's memory
        same,     ///< the whole job's node, on regions
        crop,     ///< a part of its input
        regather, ///< a reshape whose regions do not hold the same elements
    };

    Kind kind = same;
    NodeId node = 0;
    std::vector<ArrayId> inputs; ///< among the chunk's arrays
    std::vector<ArrayId> outputs;
    std::optional<size_t> border; ///< see reshaping_gather
};

struct Chunk {
    std::vector<ChunkArray> arrays;
    std::vector<ChunkNode> nodes;
    std::vector<ArrayId> results; ///< for each target

    double work = 0;    ///< see clw_piece
    double moved = 0;   ///< bytes to and from the device
    double runs = 0;    ///< contiguous stretches of those
    double memory = 0;  ///< an estimate that needs no kernels
    double largest = 0; ///< array, in bytes

    /// Chunks with equal signatures share a plan.
    [[nodiscard]] std::vector<int64_t> signature() const;
};

/// Cuts chunks out of an expanded graph, for one device. Its methods are thread-safe.
class Chunker {
  public:
    /// The graph and the device must outlive this.
    Chunker(const Graph& expanded, const Device& device, const FusionOptions& options);

    /// The targets have one shape, or else `region` is absent and they come whole.
    [[nodiscard]] Chunk cut(const Targets& targets, const std::optional<Region>& region) const;

    /// It has no sources and sinks: its loads are given arrays with no data, and it wants the
    /// results.
    [[nodiscard]] Graph graph_of(const Chunk& chunk) const;

    /// What `wanted` of a node's outputs needs. A reshape may need two regions of its one input.
    [[nodiscard]] Piece needs(NodeId id, const Region& wanted) const;

    [[nodiscard]] const FormedGraph& formed() const { return formed_; }
    [[nodiscard]] const Shape& shape(ArrayId array) const { return shapes_[array]; }

    /// Whether the array comes from the host in a chunk of these targets.
    [[nodiscard]] bool is_loaded(const Targets& targets, ArrayId array) const;

    /// Whether the whole job's plan writes the array to the device's memory.
    [[nodiscard]] bool is_written(ArrayId array) const { return written_.contains(array); }
    [[nodiscard]] bool runs_as_row(NodeId id) const { return wholes_[id]->lanes > 0; }

  private:
    void ask_plugin(NodeId id, const clw_split& split, Piece& piece) const;

    FormedGraph formed_;
    std::vector<Shape> shapes_;
    std::set<ArrayId> written_;
    std::vector<std::shared_ptr<const WholeNode>> wholes_;
};

} // namespace clweave
