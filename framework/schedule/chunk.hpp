// A chunk: the regions of every array that one region of some results needs.
#pragma once

#include "fuse/fusion.hpp"
#include "schedule/regions.hpp"

#include <clweave/sdk/split.hpp>

namespace clweave {

/// A checkpoint records the rule by which its job was cut, so that its chunks are met again.
enum class CutRule {
    by_work = 1,   ///< blind to how files are read; that of checkpoints which record none
    by_traffic = 2 ///< counts the bytes that are read, in each file's own order
};

/// Results that are computed together.
struct Targets {
    std::vector<ArrayId> arrays;
    std::set<ArrayId> staged; ///< computed by an earlier phase, and stored
};

struct ChunkArray {
    ArrayId whole;
    Region region;
    bool is_needed = true; ///< false for a stand-in that no kernel reads

    bool operator==(const ChunkArray&) const = default;
};

struct ChunkNode {
    enum Kind {
        load,     ///< from a source or a stored array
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
    double runs = 0;    ///< contiguous stretches of those, in their files
    double traffic = 0; ///< the same bytes, with the gaps that reading a source cannot skip
    double memory = 0;  ///< an estimate that needs no kernels
    double largest = 0; ///< array, in bytes

    /// Chunks of one schedule with equal signatures share a plan. ScheduleChunks fills it in.
    std::vector<int64_t> signature;
};

/// How a source's array lies in its file.
FileOrder source_order(const Graph& graph, const Node& source);

/// Cuts chunks out of an expanded graph, for one device. Its methods are thread-safe.
class Chunker {
  public:
    /// The graph and the device must outlive this. The rule matters only for choosing tiles.
    Chunker(const Graph& expanded, const Device& device, const FusionOptions& options,
            CutRule cut_rule = CutRule::by_work);

    /// The targets have one shape, or else `region` is absent and they come whole.
    [[nodiscard]] Chunk cut(const Targets& targets, const std::optional<Region>& region) const;

    /// It has no sources and sinks: its loads are given arrays with no data, and it wants the
    /// results.
    [[nodiscard]] Graph graph_of(const Chunk& chunk) const;

    /// What `wanted` of a node's outputs needs. A reshape may need two regions of its one input.
    [[nodiscard]] Piece needs(NodeId id, const Region& wanted) const;

    [[nodiscard]] const FormedGraph& formed() const { return formed_; }
    [[nodiscard]] const Shape& shape(ArrayId array) const { return shapes_[array]; }

    /// Whether the array is loaded, and not computed, in a chunk of these targets.
    [[nodiscard]] bool is_loaded(const Targets& targets, ArrayId array) const;

    [[nodiscard]] const FileOrder& order(ArrayId array) const { return orders_[array]; }

    /// Whether the whole job's plan writes the array to the device's memory.
    [[nodiscard]] bool is_written(ArrayId array) const { return written_.contains(array); }
    [[nodiscard]] bool runs_as_row(NodeId id) const { return wholes_[id]->lanes > 0; }

    const CutRule rule;

  private:
    void ask_plugin(NodeId id, const clw_split& split, Piece& piece) const;

    FormedGraph formed_;
    std::vector<Shape> shapes_;
    std::vector<FileOrder> orders_;
    std::set<ArrayId> written_;
    std::vector<std::shared_ptr<const WholeNode>> wholes_;
};

} // namespace clweave
