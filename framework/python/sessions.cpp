// Session and Array.
#include "binding.hpp"

namespace binding {
namespace {

using clweave::Array;
using clweave::OperationHelp;
using clweave::Session;

Session open_session(nb::handle devices, nb::handle memory, bool fuse,
                     const nb::list& plugin_paths) {
    const clweave::PipelineSettings settings{.devices = text_of(devices),
                                             .memory = text_of(memory),
                                             .fuse = fuse,
                                             .plugin_paths = texts_of(plugin_paths)};
    const Unlocked unlocked;
    return Session(settings);
}

std::vector<Array> arrays_of(const nb::list& list) {
    std::vector<Array> arrays;
    for (const nb::handle array : list) {
        arrays.push_back(nb::cast<const Array&>(array));
    }
    return arrays;
}

Array copy_in(const Session& session, clw_dtype dtype, nb::handle values) {
    const auto view = nb::cast<HostView>(values, false);
    const Pipeline::Input input = input_of(view, dtype);
    const Unlocked unlocked;
    return session.copy_in(input);
}

nb::list apply(const Session& session, nb::handle op, const nb::list& inputs,
               const nb::dict& options, const nb::list& input_names) {
    clweave::StageSpec stage{text_of(op), arrays_of(inputs), {}, texts_of(input_names)};
    for (const auto& [name, value] : options) {
        stage.options[text_of(name)] = text_of(value);
    }
    nb::list results;
    for (auto& [port, array] :
         without_gil([&](const auto& interrupted) { return session.apply(stage, interrupted); })) {
        results.append(nb::make_tuple(to_python(port), std::move(array)));
    }
    return results;
}

void evaluate(const nb::list& list) {
    const auto arrays = arrays_of(list);
    without_gil([&](const auto& interrupted) { Session::evaluate(arrays, interrupted); });
}

// With the keys of `clweave ops --json`, for inputs and for options at once.
nb::list entries_of(const std::vector<OperationHelp::Entry>& entries) {
    nb::list list;
    for (const auto& entry : entries) {
        nb::dict own;
        own["name"] = to_python(entry.name);
        own["help"] = to_python(entry.help);
        own["dtypes"] = to_python(entry.takes);
        own["type"] = to_python(entry.takes);
        own["default"] = entry.fallback.empty() ? nb::none() : to_python(entry.fallback);
        own["required"] = entry.is_required;
        own["optional"] = !entry.is_required;
        own["repeated"] = entry.is_repeated;
        list.append(own);
    }
    return list;
}

nb::list operations(const Session& session) {
    nb::list list;
    for (const OperationHelp& operation : session.operations()) {
        nb::dict own;
        own["name"] = to_python(operation.name);
        own["help"] = to_python(operation.help);
        own["inputs"] = entries_of(operation.inputs);
        own["outputs"] = entries_of(operation.outputs);
        own["options"] = entries_of(operation.options);
        list.append(own);
    }
    return list;
}

nb::dict counters(const Session& session) {
    nb::dict all;
    for (const auto& [name, count] : session.counters()) {
        all[name.c_str()] = count;
    }
    return all;
}

// (dtype number, shape)
nb::tuple layout(const Array& array) {
    const clweave::Layout own = array.layout();
    nb::list shape;
    for (const int64_t length : own.shape) {
        shape.append(length);
    }
    return nb::make_tuple(own.dtype, nb::tuple(shape));
}

nb::list units(const Array& array) {
    nb::list axes;
    for (const auto& [unit, start, step, period, centre] : array.units()) {
        axes.append(nb::make_tuple(to_python(unit), start, step, period, centre));
    }
    return axes;
}

Array sampled_at(const Array& array, double rate, double centre) {
    return without_gil(
        [&](const auto& interrupted) { return array.sampled_at(rate, centre, interrupted); });
}

// The package has made `into` with the array's layout.
void read_into(const Array& array, nb::handle into) {
    const auto view = nb::cast<nb::ndarray<nb::c_contig, nb::device::cpu>>(into, false);
    without_gil([&](const auto& interrupted) { array.read(view.data(), interrupted); });
}

nb::list inputs_of(const Array& array) {
    nb::list arrays;
    for (const Array& input : array.inputs()) {
        arrays.append(input);
    }
    return arrays;
}

} // namespace

void bind_sessions(nb::module_& module) {
    nb::class_<Array>(module, "Array")
        .def("layout", layout)
        .def("units", units)
        .def("rate", &Array::rate)
        .def("is_computed", &Array::is_computed)
        .def("inputs", inputs_of)
        .def("session", &Array::session)
        .def("sampled_at", sampled_at)
        .def("read", read_into);
    nb::class_<Session>(module, "Session")
        .def("copy_in", copy_in)
        .def("apply", apply)
        .def("device", &Session::device, nb::call_guard<Unlocked>())
        .def("cuda_device", &Session::cuda_device, nb::call_guard<Unlocked>())
        .def("operations", operations)
        .def("counters", counters);
    module.def("open_session", open_session);
    module.def("evaluate", evaluate);
}

} // namespace binding
