// A progress bar on standard error.
#pragma once

#include <string>

namespace clweave {

/// Shows nothing unless standard error is a terminal and the work has taken half a second.
class ProgressBar {
  public:
    explicit ProgressBar(bool shown);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    /// `fraction` is negative where the end is unknown. `bytes` is how many went to and from
    /// devices.
    void update(double fraction, double bytes);

    /// A line in place of the bar.
    void show(const std::string& status);

    /// Clears the line if standard output is a terminal too.
    void make_way();

    /// Counts this much as done before the start, so that it is left out of the rate.
    void skip(double fraction) { skipped_ += fraction; }

    void clear();

  private:
    /// Whether to draw now.
    bool is_due();

    bool shown_;
    double start_;
    double skipped_ = 0;
    double shown_at_ = 0;
};

} // namespace clweave
