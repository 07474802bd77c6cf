// The launches of a recursive filter. Its runs are filtered side by side, twice: from zeros, for
// their totals, and then from their true first states, which a walk up and down the tree of totals
// gives. The tree counts from the row's start, so a sample has the same bits however the row is
// cut.
#pragma once

#include "recursive/cascade.hpp"

namespace clweave::filters {

class Scan {
  public:
    /// For a stage whose inputs start with the signal, or its totals, and the filter's array.
    Scan(const Stage& stage, Builder& builder);

    /// Filters each row as a single run.
    void filter_in_order(std::optional<Buffer> starts, std::optional<Buffer> ends);

    /// Filters rows whose nodes of the level `top` begin in these states, or else in zeros.
    void filter_in_runs(int64_t top, std::optional<Buffer> starts);

    /// Filters a block of a stream, with the state that `stream_state` lists.
    void filter_block();

    /// Gives the totals of the signal's nodes of the level `top`.
    void find_totals(int64_t top, Buffer result);

    /// Gives the first states of so many nodes of a level, from their totals and the row's start.
    void find_starts(int64_t level, int64_t nodes, Buffer totals, std::optional<Buffer> start,
                     Buffer result);

    [[nodiscard]] Enqueue enqueue() const;

  private:
    /// States for some of the runs; see recurrence.cl.
    struct RunStates {
        enum Which : int32_t { none, all, edge };
        Which which = none;
        Buffer buffer{};

        static RunStates of_all(std::optional<Buffer> given) {
            return given ? RunStates{all, *given} : RunStates{};
        }
    };

    struct RunGrid {
        int64_t length;
        int64_t count;
        Buffer position;
    };

    struct Launch {
        Kernel kernel;
        int64_t groups;
        std::vector<Argument> arguments;
    };

    [[nodiscard]] int64_t columns() const;
    [[nodiscard]] bool is_compensated() const;
    [[nodiscard]] std::string carry_text() const;
    Buffer state_buffer(int64_t nodes);
    RunGrid grid_of(int64_t length);
    void build_recurrence(bool has_output);
    void add_pass(const RunGrid& grid, bool stores, RunStates starts, RunStates ends);
    void add_walk(int64_t level, int64_t nodes, Buffer totals, bool descends,
                  std::optional<Buffer> starts, Buffer results);
    void descend(int64_t level, int64_t top, int64_t nodes, Buffer totals,
                 std::optional<Buffer> starts, Buffer result);

    const Stage& stage_;
    Builder& builder_;
    Cascade cascade_;
    Lines lines_;
    Buffer filter_;
    int64_t carry_items_;
    Kernel recurrence_{};
    int64_t jobs_in_group_ = 1;
    std::optional<Kernel> walk_;
    std::vector<Launch> launches_;
};

/// The lowest level from `level` up that has a single node, where `level` has so many.
int64_t root_level(int64_t level, int64_t nodes);

/// The cascade that a stage's options describe.
Cascade cascade_option(const Stage& stage);

/// The type of the states of so many nodes, which take the place of the filtered axis.
ArrayType states_type(const Stage& stage, int64_t nodes);

/// What a stream carries for Scan::filter_block. Scan::filter_in_order needs only the first.
std::vector<ArrayType> stream_state(const Stage& stage);

} // namespace clweave::filters
