#include "runtime/progress.hpp"

#include "core/system.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

namespace clweave {

ProgressBar::ProgressBar(std::string title) : title_(std::move(title)), start_(now_ms()) {}

ProgressBar::~ProgressBar() {
    if (shown_at_ != 0) {
        std::fputs("\r\033[K", stderr);
    }
}

void ProgressBar::update(double fraction) {
    const double now = now_ms();
    if (!(fraction > 0) || now < start_ + 500 || now < shown_at_ + 100 ||
        isatty(STDERR_FILENO) == 0) {
        return;
    }
    shown_at_ = now;
    fraction = std::min(fraction, 1.0);
    const auto seconds =
        static_cast<int64_t>(std::min((now - start_) * (1 / fraction - 1) / 1e3, 1e12));
    fmt::print(stderr, "\r{} [{:<30}] {:3.0f}%, {}:{:02}:{:02} left\033[K", title_,
               std::string(static_cast<size_t>(30 * fraction), '='), 100 * fraction, seconds / 3600,
               seconds / 60 % 60, seconds % 60);
}

} // namespace clweave
