// The Repeat step: a loop's body, run for a batch of steps at a time.
#include "checkpoint/saved_work.hpp"
#include "core/system.hpp"
#include "graph/loop.hpp"
#include "run/interpreter.hpp"

namespace clweave {
namespace {

// A batch ends within this, so that Ctrl-C, the progress bar and a display's watchdog are served.
constexpr double batch_ms = 250;
constexpr int64_t longest_batch = 1024;
constexpr int64_t most_stack_bytes = 32 << 20; // for a batch's entries

// What one step adds to a stack of collected values.
int64_t entry_bytes(const ArrayType& stack) {
    return element_count(stack.shape, 1) * size_of(stack.dtype);
}

class RunningLoop {
  public:
    RunningLoop(RunState& run, const Program& program, const Repeat& repeat, const Scope& outer)
        : run_(run), repeat_(repeat), node_(program.graph.nodes[repeat.node]),
          planning_(for_one_device(outer.planning)),
          most_steps_(repeat.runs_ahead ? longest_batch : 1) {
        for (size_t k = node_.loop->carried.size(); k < node_.inputs.size(); ++k) {
            invariants_[node_.inputs[k]] = outer.arrays.at(node_.inputs[k]);
        }
        for (const Repeat::Carried& carried : repeat.carried) {
            state_.carried.push_back(carried.first ? outer.arrays.at(*carried.first)
                                                   : run.directory->add(HostArray::of(0)));
        }
        int64_t step_bytes = 1;
        for (const Repeat::Collected& collected : repeat.collected) {
            const ArrayType type = program.graph.bounded(collected.stack);
            state_.stacks.push_back(run.directory->add(type));
            step_bytes += entry_bytes(type);
        }
        most_steps_ = std::clamp<int64_t>(std::min(most_stack_bytes, memory() / 16) / step_bytes, 1,
                                          most_steps_);
        if (!outer.identities.empty()) {
            identity_ = outer.identities.at(repeat.steps);
            most_steps_ = std::min(most_steps_, std::max<int64_t>(ceil_div(repeat.times, 64), 8));
        }
    }

    void run() {
        if (!identity_.empty() &&
            restore_loop_state(*run_.checkpoint, identity_, *run_.directory, state_)) {
            run_.skip(effort(state_.steps), 1);
        }
        while (!has_ended()) {
            run_.pause();
            try_batch(next_batch());
            save_if_due();
        }
        run_.skip(effort(repeat_.times - state_.steps), 0);
    }

    void give_results(Arrays& arrays) {
        const int64_t steps = stop_ != 0 ? stop_ : state_.steps;
        for (size_t k = 0; k < state_.carried.size(); ++k) {
            if (const auto& last = repeat_.carried[k].last) {
                arrays[*last] = state_.carried[k];
            }
        }
        for (size_t k = 0; k < state_.stacks.size(); ++k) {
            Shape shape = state_.stacks[k]->type().shape;
            shape[0] = steps;
            state_.stacks[k]->set_shape(shape);
            arrays[repeat_.collected[k].stack] = state_.stacks[k];
        }
        arrays[repeat_.steps] = run_.directory->add(HostArray::of(steps));
    }

  private:
    [[nodiscard]] int64_t memory() const { return planning_.models[0].memory_bytes; }

    [[nodiscard]] double effort(int64_t steps) const {
        return steps > 0 ? repeat_.body->effort() * static_cast<double>(steps) : 0;
    }

    // The stop is the last of the carried arrays.
    bool has_ended() {
        if (repeat_.stop && state_.steps != stop_read_at_) {
            state_.carried.back()->read({}, reinterpret_cast<std::byte*>(&stop_));
            stop_read_at_ = state_.steps;
        }
        return stop_ != 0 || state_.steps >= repeat_.times;
    }

    // The first batch is one step, which times the body. With `until`, the steps after the last
    // that counts are wasted, so a batch is a small share of those so far.
    [[nodiscard]] int64_t next_batch() const {
        const int64_t patient = repeat_.stop ? std::max<int64_t>(state_.steps / 8, 16) : INT64_MAX;
        const auto in_time = static_cast<int64_t>(std::min(batch_ms / step_ms_, 1e9));
        return std::max<int64_t>(
            std::min({most_steps_, patient, in_time, repeat_.times - state_.steps}), 1);
    }

    // A step that ran ahead of `until` may fail, and must not fail the job. So a batch that fails
    // is taken again step by step, which also finds the step that is at fault.
    void try_batch(int64_t count) {
        try {
            run_batch(count);
        } catch (const Error& error) {
            if (error.status != CLW_FAILED || error.cause == Error::Cause::device) {
                throw;
            }
            if (count == 1 && error.cause == Error::Cause::job) {
                throw Error(error.status, cat(error.what(), " (in step ", state_.steps, " of ",
                                              node_.origin->title(), ')'))
                    .at(error.place);
            }
            if (count == 1) {
                throw;
            }
            most_steps_ = 1;
        }
    }

    void run_batch(int64_t count) {
        Scope scope{planning_, invariants_, LoopSteps{state_.steps, count}};
        for (size_t k = 0; k < state_.carried.size(); ++k) {
            scope.arrays[repeat_.carried[k].inside] = state_.carried[k];
        }
        for (const Repeat::Collected& collected : repeat_.collected) {
            scope.steps.value().stacked.insert(collected.entry);
        }
        const double ms_before = run_.measurements().device_ms;
        const int64_t chunks_before = run_.measurements().chunks;
        interpret(run_, *repeat_.body, scope);
        const Measurements& after = run_.measurements();
        step_ms_ = 1e-9 + (after.device_ms - ms_before) /
                              static_cast<double>(
                                  count * std::max<int64_t>(after.chunks - chunks_before, 1));
        for (size_t k = 0; k < state_.carried.size(); ++k) {
            state_.carried[k] = scope.arrays.at(repeat_.carried[k].next);
        }
        for (size_t k = 0; k < state_.stacks.size(); ++k) {
            StoredArray& stack = *state_.stacks[k];
            stack.append(*scope.arrays.at(repeat_.collected[k].entry), state_.steps);
            // A growing stack must not crowd the carried arrays off the device.
            stacked_bytes_ += BufferPool::rounded(count * entry_bytes(stack.type()));
            if (stacked_bytes_ > memory() / 8) {
                stack.evict([](const Context*) { return true; });
            }
        }
        state_.steps += count;
    }

    // Saving takes at most a fiftieth of the time, after a start in which every batch is saved.
    void save_if_due() {
        const double start = now_ms();
        if (!identity_.empty() && (has_ended() || saving_ms_ <= 500 + (start - began_) / 50)) {
            save_loop_state(*run_.checkpoint, identity_, state_, run_.tunings());
            saving_ms_ += now_ms() - start;
        }
    }

    RunState& run_;
    const Repeat& repeat_;
    const Node& node_;
    Planning planning_;
    Arrays invariants_;
    LoopState state_;
    std::string identity_; ///< empty unless the state goes to a checkpoint
    int64_t most_steps_;
    int64_t stop_ = 0;
    int64_t stop_read_at_ = 0;
    int64_t stacked_bytes_ = 0;
    double step_ms_ = INFINITY; ///< on the device, for one chunk
    double began_ = now_ms();
    double saving_ms_ = 0;
};

} // namespace

void run_repeat(RunState& run, const Program& program, const Repeat& repeat,
                const std::set<ArrayId>& frees, Scope& scope) {
    const double start = now_ms();
    RunningLoop loop(run, program, repeat, scope);
    // A first value that nothing else needs is then freed after the first step.
    for (const ArrayId array : frees) {
        scope.arrays.erase(array);
    }
    loop.run();
    loop.give_results(scope.arrays);
    if (run.options.execute.trace && !scope.steps) {
        run.note(program.graph.nodes[repeat.node].origin->title(), start);
    }
}

} // namespace clweave
