// Running a program's steps in turn.
#pragma once

#include "program/program.hpp"
#include "run/run_state.hpp"

namespace clweave {

/// What lasts while one program runs.
struct Scope {
    const Planning& planning;
    Arrays arrays;                  ///< the given ones at the start, the wanted ones at the end
    std::optional<LoopSteps> steps; ///< if the program is a loop's body
    std::map<NodeId, PendingSink> sinks; ///< open
    /// See array_identities. Empty unless the program's work goes to a checkpoint.
    std::map<ArrayId, std::string> identities;
};

/// Lowers a graph, unless `program` has that already, and runs it; again, if the replanner finds a
/// way past a failure. `then` gets the arrays at the end, and its failure counts as the program's.
void run_graph(RunState& run, const Graph& graph, const Scope& start,
               const std::function<void(Arrays&)>& then,
               std::shared_ptr<const Program> program = {});

void interpret(RunState& run, const Program& program, Scope& scope);

/// Types `rest` with the lengths of its given arrays, runs it, and leaves its results in the scope.
void run_rest(RunState& run, Graph rest, Scope& scope);

/// Opens the sink's draft on every rank that can see it.
void share_draft(const RunState& run, PendingSink& sink);

/// Has the ranks write what they hold of the input, unless a Map has, and close the draft.
void finish_draft(RunState& run, const Program& program, PendingSink& sink, const Scope& scope);

void run_exchange(RunState& run, const Program& program, const Exchange& exchange, Scope& scope);
void run_map(RunState& run, const Program& program, const Map& map, Scope& scope);
void run_repeat(RunState& run, const Program& program, const Repeat& repeat,
                const std::set<ArrayId>& frees, Scope& scope);
void run_streams(RunState& run, const StreamPlan& plan, Scope& scope);

/// Replaces each source of unknown length by its data in memory, for a graph that must run twice.
void hold_streams(Graph& graph);

} // namespace clweave
