#include "run/run_state.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

int64_t programs_built(const Workers& workers) {
    int64_t built = 0;
    for (const auto& worker : workers) {
        built += worker->programs_built;
    }
    return built;
}

} // namespace

RunState::RunState(const Workers& all, const RunOptions& given, std::shared_ptr<Directory> arrays)
    : workers(all), options(given), directory(std::move(arrays)),
      built_before_(programs_built(all)), read_before_(directory->bytes_from_devices()) {
    for (const auto& worker : workers) {
        measured_.devices.push_back({worker->info.name, worker->info.rank});
        worker->reset_peak();
    }
    expect(0);
}

void RunState::expect(double effort) {
    bar_.emplace(options.shows_progress);
    expected_ = effort;
    done_ = 0;
}

void RunState::pause(double running) {
    if (!ends_input_on_interrupt && is_interrupted()) {
        throw Error(interrupted_status,
                    cat("interrupted; no output was written",
                        checkpoint ? ", and the same command resumes from the checkpoint" : ""));
    }
    const std::lock_guard lock(mutex_);
    if (!status.empty()) {
        bar_->show(status);
        return;
    }
    bar_->update(expected_ > 0 ? (done_ + running) / expected_ : -1,
                 static_cast<double>(measured_.bytes_to_device + measured_.bytes_from_device));
}

void RunState::count(size_t worker, const Outcome& outcome, int64_t chunks, double effort) {
    const std::lock_guard lock(mutex_);
    measured_.add(outcome.measured);
    measured_.chunks += chunks;
    measured_.devices[worker].chunks += chunks;
    done_ += static_cast<double>(chunks) * effort;
    if (checkpoint) {
        tunings_[workers[worker]->info.identity] = outcome.tunings;
    }
}

void RunState::skip(double effort, int64_t resumed_chunks) {
    const std::lock_guard lock(mutex_);
    measured_.chunks += resumed_chunks;
    measured_.chunks_resumed += resumed_chunks;
    done_ += effort;
    bar_->skip(expected_ > 0 ? effort / expected_ : 0);
}

void RunState::count_lost(int64_t samples) {
    const std::lock_guard lock(mutex_);
    measured_.samples_lost += samples;
}

void RunState::note(const std::string& name, double start) {
    const std::lock_guard lock(mutex_);
    measured_.spans.push_back({name, "host", start, now_ms()});
}

const Measurements& RunState::measurements() {
    measured_.programs_built = programs_built(workers) - built_before_;
    const int64_t read = directory->bytes_from_devices();
    measured_.bytes_from_device += read - std::exchange(read_before_, read);
    return measured_;
}

} // namespace clweave
