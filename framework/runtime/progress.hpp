// A progress bar on standard error.
#pragma once

#include <string>

namespace clweave {

/// Shows nothing unless standard error is a terminal and the work has taken half a second.
class ProgressBar {
  public:
    explicit ProgressBar(std::string title);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void update(double fraction);

  private:
    std::string title_;
    double start_;
    double shown_at_ = 0;
};

} // namespace clweave
