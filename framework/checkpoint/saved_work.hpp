// Between a checkpoint's records and a program's phases and loops.
#pragma once

#include "checkpoint/checkpoint.hpp"
#include "schedule/schedule.hpp"
#include "store/directory.hpp"

namespace clweave {

/// Opens a job's checkpoint, and makes `planning` cut the job as the checkpoint's first run did.
/// `devices` has the identity of each of the planning's models, by name.
std::shared_ptr<Checkpoint> open_checkpoint(const std::string& folder, const Graph& graph,
                                            const Arrays& given,
                                            const std::multimap<std::string, std::string>& devices,
                                            Planning& planning);

/// The keys of one phase's chunks.
class ChunkKeys {
  public:
    /// `identities` are those of array_identities. The phase must outlive this.
    ChunkKeys(const Phase& phase, const std::map<ArrayId, std::string>& identities);

    [[nodiscard]] std::string of(int64_t chunk) const;

    /// The pieces of each chunk that the checkpoint has, by the chunk's number.
    [[nodiscard]] std::map<int64_t, std::vector<SavedPiece>> find(const Checkpoint& checkpoint,
                                                                  const Graph& graph) const;

  private:
    const Phase& phase_;
    std::string targets_;
};

/// Gives a chunk's saved pieces to those of its targets that `arrays` has.
void refer_to(const std::vector<SavedPiece>& pieces, const std::vector<ArrayId>& targets,
              const Arrays& arrays);

/// A loop between two steps.
struct LoopState {
    int64_t steps = 0;
    std::vector<std::shared_ptr<StoredArray>> carried;
    std::vector<std::shared_ptr<StoredArray>> stacks; ///< with entries for those steps
};

/// `tunings` has the choices that each device has consulted.
void save_loop_state(Checkpoint& checkpoint, const std::string& identity, const LoopState& state,
                     const std::map<std::string, Choices>& tunings);

/// Moves a state at step 0 on to the one that the checkpoint has. Returns whether it has one.
bool restore_loop_state(const Checkpoint& checkpoint, const std::string& identity,
                        Directory& directory, LoopState& state);

} // namespace clweave
