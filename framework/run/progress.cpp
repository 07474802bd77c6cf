#include "run/progress.hpp"

#include "core/system.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

namespace clweave {

ProgressBar::ProgressBar(bool shown) : shown_(shown), start_(now_ms()) {}

void ProgressBar::clear() {
    if (shown_at_ != 0) {
        std::fputs("\r\033[K", stderr);
    }
    shown_at_ = 0;
}

void ProgressBar::make_way() {
    if (shown_at_ != 0 && isatty(STDOUT_FILENO) != 0) {
        clear();
    }
}

bool ProgressBar::is_due() {
    const double now = now_ms();
    if (!shown_ || now < start_ + 500 || now < shown_at_ + 100 || isatty(STDERR_FILENO) == 0) {
        return false;
    }
    shown_at_ = now;
    return true;
}

void ProgressBar::show(const std::string& status) {
    if (is_due()) {
        // The cursor goes back, so that a warning starts at the margin and covers the status.
        fmt::print(stderr, "\r{}\033[K\r", status);
    }
}

void ProgressBar::update(double fraction, double bytes) {
    if ((fraction >= 0 && fraction <= skipped_) || !is_due()) {
        return;
    }
    const double seconds = (shown_at_ - start_) / 1e3;
    const auto flow = byte_text(static_cast<int64_t>(bytes / seconds)) + "/s";
    if (fraction < 0) {
        fmt::print(stderr, "\r{} so far, {}\033[K", byte_text(static_cast<int64_t>(bytes)), flow);
        return;
    }
    fraction = std::min(fraction, 1.0);
    const double rate = (fraction - skipped_) / seconds;
    const auto left = static_cast<int64_t>(std::min((1 - fraction) / rate, 1e12));
    // Where next to no data moves, the rate of the work itself says more.
    fmt::print(stderr, "\r[{:<30}] {:3.0f}%, {}, {}:{:02}:{:02} left\033[K",
               std::string(static_cast<size_t>(30 * fraction), '='), 100 * fraction,
               bytes / seconds >= 1e5 ? flow : fmt::format("{:.3g}%/s", 100 * rate), left / 3600,
               left / 60 % 60, left % 60);
}

} // namespace clweave
