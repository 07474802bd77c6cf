#include "core/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <string_view>

#include <unistd.h>

namespace clweave {
namespace {

std::atomic<bool> interrupted;
std::atomic<bool> pipe_broke;
std::atomic<bool> is_patient;

void on_signal(int /*number*/) {
    if (interrupted.exchange(true)) {
        constexpr std::string_view text = "\nclweave: error: interrupted\n";
        [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
        _exit(128 + SIGINT);
    }
    if (!is_patient) {
        std::signal(SIGALRM, on_signal);
        alarm(3);
    }
}

} // namespace

void catch_interrupts(bool finishes) {
    is_patient = finishes;
    for (const int number : {SIGINT, SIGTERM}) {
        std::signal(number, on_signal);
    }
    // A limit on a file's size is then an error with a message, as a full disk is.
    std::signal(SIGXFSZ, SIG_IGN);
    // The write then fails, so the job unwinds and removes its drafts.
    std::signal(SIGPIPE, [](int) { pipe_broke = true; });
}

bool was_interrupted() { return interrupted; }

bool has_lost_its_reader() { return pipe_broke; }

} // namespace clweave
