// A program: the steps that run a graph, as plain data.
#pragma once

#include "schedule/homes.hpp"
#include "stream/segments.hpp"

#include <variant>

namespace clweave {

struct Program;

/// Opens a source, or gives a sink what no Map gave it and finishes the sink.
struct HostCall {
    NodeId node = 0; ///< in the program's graph
};

/// Copies an array to the hosts' own storage in one pass, for chunks that could not read it well
/// where it lies. Without `grain`, only a source that must be read in order is copied.
struct Exchange {
    ArrayId array = 0;
    std::optional<Shape> grain; ///< see FilePiece
    FileOrder order;            ///< of the array where it lies now
};

/// Runs fused kernels over each region of a phase. An uncut job has one region.
struct Map {
    std::shared_ptr<const Schedule> schedule;
    size_t number = 0;         ///< of the phase
    std::vector<NodeId> sinks; ///< get each chunk as it ends, if they take regions in any order
    std::map<ArrayId, Shape> stored; ///< the targets that later steps need, each with its grain
    ChunkLoads loads;                ///< empty for one worker

    [[nodiscard]] const Phase& phase() const { return schedule->phases[number]; }
};

/// Runs a program on carried arrays, step after step.
struct Repeat {
    struct Carried {
        std::optional<ArrayId> first; ///< absent for the stop, which starts at 0
        ArrayId inside = 0;
        ArrayId next = 0;
        std::optional<ArrayId> last;
    };

    struct Collected {
        ArrayId entry = 0; ///< with a first axis of length 1
        ArrayId stack = 0;
    };

    NodeId node = 0;
    int64_t times = 0;
    std::vector<Carried> carried;
    std::vector<Collected> collected;
    ArrayId steps = 0;
    /// With `until`, a carried int64: 0, and then the count of steps at which `until` first held.
    /// From then on a step leaves every carried array as it is, so the host may look late.
    std::optional<ArrayId> stop;
    std::shared_ptr<const Program> body; ///< null if `times` is 0
    /// The body is one Map whose chunks need nothing of one another from step to step, so a chunk
    /// can run many steps at a time.
    bool runs_ahead = false;
};

/// Reads the sources of unknown length, runs each segment on its blocks, and plans the rest.
struct Stream {
    std::shared_ptr<const StreamPlan> plan;
};

/// Learns the lengths that only the data gives, and plans the rest.
struct Resolve {
    Graph rest;
};

struct Step {
    std::variant<HostCall, Exchange, Map, Repeat, Stream, Resolve> action;
    std::set<ArrayId> frees; ///< no later step needs these
};

struct Program {
    Graph graph; ///< expanded, up to the first unknown length; with a Stream step, as it came
    std::vector<Step> steps;

    /// See Phase::effort. A loop counts with all its `times`.
    [[nodiscard]] double effort() const;

    /// In order, those of loops' bodies included.
    [[nodiscard]] std::vector<const Map*> maps() const;
};

/// The steps that give a graph's sinks their inputs, and leave its wanted arrays in the directory.
Program lower(const Graph& graph, const Planning& planning);

/// What the body of a loop is planned with.
Planning for_one_device(Planning planning);

} // namespace clweave
