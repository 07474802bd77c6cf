// clweave._core: clweave.hpp for the Python package, which has put every argument in plain form.
#include <clweave/clweave.hpp>

#include <chrono>
#include <optional>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <unistd.h>

namespace {

namespace nb = nanobind;
using clweave::Pipeline;

// Paths need not be UTF-8, so text crosses as file names do.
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

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const clweave::PipelineError& error) {
        const nb::object type = nb::module_::import_("clweave").attr("Error");
        const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
        PyErr_SetObject(type.ptr(), type(message, error.status()).ptr());
    }
}

// Releases the GIL for as long as it lives.
class Unlocked {
  public:
    Unlocked() = default;
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() { lock(); }

    /// Runs Python's signal handlers, and keeps in `raised` what one raises. Taking the GIL can
    /// cost 5 ms, so a short run never does.
    bool poll(std::exception_ptr& raised) {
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

  private:
    using Clock = std::chrono::steady_clock;

    // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort the
    // process. Later versions leave it waiting, and so does this.
    void lock() {
        try {
            PyEval_RestoreThread(thread_);
        } catch (...) {
            for (;;) {
                pause();
            }
        }
    }

    PyThreadState* thread_ = PyEval_SaveThread();
    Clock::time_point polled_ = Clock::now();
};

Pipeline load(nb::handle name, const nb::object& text, const nb::dict& params, nb::handle devices,
              nb::handle memory, bool fuse, nb::handle checkpoint, const nb::list& plugin_paths) {
    clweave::PipelineSettings settings{.devices = text_of(devices),
                                       .memory = text_of(memory),
                                       .fuse = fuse,
                                       .checkpoint = text_of(checkpoint),
                                       .plugin_paths = texts_of(plugin_paths)};
    for (const auto& [key, value] : params) {
        settings.params[text_of(key)] = text_of(value);
    }
    const std::string path = text_of(name);
    const auto yaml = text.is_none() ? std::nullopt : std::optional(text_of(text));
    const Unlocked unlocked;
    return yaml ? Pipeline::from_text(*yaml, settings, path) : Pipeline::from_file(path, settings);
}

// (dtype number, shape, a buffer that owns the data)
nb::tuple to_python(Pipeline::Result result, const nb::tuple& sizes) {
    nb::list shape;
    auto bytes = nb::cast<size_t>(sizes[result.layout.dtype]);
    for (const int64_t length : result.layout.shape) {
        shape.append(length);
        bytes *= static_cast<size_t>(length);
    }
    void* data = result.data.get();
    const nb::capsule owner(new std::shared_ptr(std::move(result.data)), [](void* held) noexcept {
        delete static_cast<std::shared_ptr<void>*>(held);
    });
    return nb::make_tuple(result.layout.dtype, shape,
                          nb::ndarray<nb::numpy, uint8_t>(data, {bytes}, owner));
}

nb::list run(const Pipeline& pipeline, const nb::list& inputs, const nb::list& outputs,
             const nb::tuple& sizes) {
    using View = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
    std::vector<View> views;
    Pipeline::ById<Pipeline::Input> given;
    for (const nb::handle input : inputs) {
        const View& view = views.emplace_back(nb::cast<View>(input[2], false));
        given[text_of(input[0])] = {
            view.data(),
            {nb::cast<clw_dtype>(input[1]), {view.shape_ptr(), view.shape_ptr() + view.ndim()}}};
    }
    const auto ids = texts_of(outputs);
    Pipeline::ById<Pipeline::Result> results;
    std::exception_ptr raised;
    try {
        Unlocked unlocked;
        results = pipeline.run(given, ids, [&] { return unlocked.poll(raised); });
    } catch (const clweave::PipelineError&) {
        std::rethrow_exception(raised ? raised : std::current_exception());
    }
    nb::list arrays;
    for (const std::string& id : ids) {
        arrays.append(to_python(results.at(id), sizes));
    }
    return arrays;
}

} // namespace

NB_MODULE(_core, module) {
    // A pipeline that lives until the interpreter ends is no leak.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(raise_error);
    nb::class_<Pipeline>(module, "Pipeline").def("run", run);
    module.def("load", load, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg(), nb::arg());
    module.attr("version") = CLWEAVE_VERSION;
}
