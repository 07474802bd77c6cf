// What the files of clweave._core share. The package has put every argument in plain form.
#pragma once

#include <clweave/session.hpp>

#include <chrono>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace binding {

namespace nb = nanobind;
using clweave::Pipeline;

/// Paths need not be UTF-8, so text crosses as file names do.
std::string text_of(nb::handle text);
std::vector<std::string> texts_of(const nb::list& list);
nb::object to_python(const std::string& text);

/// Releases the GIL for as long as it lives.
class Unlocked {
  public:
    Unlocked() = default;
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() { lock(); }

    /// Runs Python's signal handlers, and keeps in `raised` what one raises. Taking the GIL can
    /// cost 5 ms, so a short run never does.
    bool poll(std::exception_ptr& raised);

  private:
    using Clock = std::chrono::steady_clock;

    void lock();

    PyThreadState* thread_ = PyEval_SaveThread();
    Clock::time_point polled_ = Clock::now();
};

/// Calls `action(interrupted)` without the GIL. What a signal's handler raises ends it.
template <class Action> auto without_gil(Action action) {
    std::exception_ptr raised;
    try {
        Unlocked unlocked;
        return action(Pipeline::Interrupted([&] { return unlocked.poll(raised); }));
    } catch (const clweave::PipelineError&) {
        std::rethrow_exception(raised ? raised : std::current_exception());
    }
}

using HostView = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

inline Pipeline::Input input_of(const HostView& view, clw_dtype dtype) {
    return {view.data(), {dtype, {view.shape_ptr(), view.shape_ptr() + view.ndim()}}};
}

/// DLPack's name for each clw_dtype.
nb::dlpack::dtype dlpack_dtype(clw_dtype dtype);

/// A Python object that keeps some memory alive.
nb::capsule owner_of(std::shared_ptr<void> memory);

void bind_pipelines(nb::module_& module);
void bind_sessions(nb::module_& module);
void bind_dlpack(nb::module_& module);

} // namespace binding
