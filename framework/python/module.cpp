// clweave._core: clweave.hpp and session.hpp for the Python package.
#include "binding.hpp"

#include <unistd.h>

namespace binding {

std::string text_of(nb::handle text) {
    if (!nb::isinstance<nb::str>(text)) {
        PyErr_Format(PyExc_TypeError, "%R cannot be an id or a name; use a str", text.ptr());
        throw nb::python_error();
    }
    const auto bytes = nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(text.ptr()));
    if (!bytes.is_valid()) {
        throw nb::python_error();
    }
    return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> texts_of(const nb::list& list) {
    std::vector<std::string> texts;
    for (const nb::handle text : list) {
        texts.push_back(text_of(text));
    }
    return texts;
}

nb::object to_python(const std::string& text) {
    return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

bool Unlocked::poll(std::exception_ptr& raised) {
    if (!raised && Clock::now() - polled_ > std::chrono::milliseconds(50)) {
        lock();
        if (PyErr_CheckSignals() != 0) {
            raised = std::make_exception_ptr(nb::python_error());
        }
        thread_ = PyEval_SaveThread();
        polled_ = Clock::now();
    }
    return raised != nullptr;
}

// At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the
// process. Later versions leave it waiting, and so does this.
void Unlocked::lock() {
    try {
        PyEval_RestoreThread(thread_);
    } catch (...) {
        for (;;) {
            pause();
        }
    }
}

nb::capsule owner_of(std::shared_ptr<void> memory) {
    return {new std::shared_ptr(std::move(memory)),
            [](void* held) noexcept { delete static_cast<std::shared_ptr<void>*>(held); }};
}

namespace {

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const clweave::PipelineError& error) {
        const nb::object type = nb::module_::import_("clweave").attr("Error");
        PyErr_SetObject(type.ptr(), type(to_python(error.what()), error.status()).ptr());
    }
}

} // namespace
} // namespace binding

NB_MODULE(_core, module) {
    // A pipeline that lives until the interpreter ends is no leak.
    nanobind::set_leak_warnings(false);
    nanobind::register_exception_translator(binding::raise_error);
    binding::bind_sessions(module);
    binding::bind_pipelines(module);
    binding::bind_dlpack(module);
    module.attr("version") = CLWEAVE_VERSION;
}
