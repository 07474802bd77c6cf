// The chunks of a phase that no lane has taken yet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace clweave {

/// Consecutive chunks of a phase, which one task runs.
struct Batch {
    int64_t first = 0;
    int64_t count = 1;

    auto operator<=>(const Batch&) const = default;
};

/// A queue that holds runs of chunks by their ends, since a phase may have billions.
class WaitingChunks {
  public:
    [[nodiscard]] int64_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }

    void push_back(const Batch& run) {
        if (!runs_.empty() && runs_.back().first + runs_.back().count == run.first) {
            runs_.back().count += run.count;
        } else {
            runs_.push_back(run);
        }
        size_ += run.count;
    }

    void push_front(const Batch& run) {
        runs_.push_front(run);
        size_ += run.count;
    }

    Batch pop_front(int64_t most) {
        const Batch taken{runs_.front().first, std::min(most, runs_.front().count)};
        runs_.front().first += taken.count;
        if ((runs_.front().count -= taken.count) == 0) {
            runs_.pop_front();
        }
        size_ -= taken.count;
        return taken;
    }

    Batch pop_back() {
        const Batch taken{runs_.back().first + --runs_.back().count};
        if (runs_.back().count == 0) {
            runs_.pop_back();
        }
        --size_;
        return taken;
    }

  private:
    std::deque<Batch> runs_;
    int64_t size_ = 0;
};

} // namespace clweave
