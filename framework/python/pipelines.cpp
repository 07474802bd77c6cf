// Pipeline and PipelineStream.
#include "binding.hpp"

#include <optional>

namespace binding {
namespace {

using clweave::PipelineStream;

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

// From a list of (id, dtype number, array).
struct HostInputs {
    explicit HostInputs(const nb::list& inputs) {
        for (const nb::handle input : inputs) {
            const HostView& view = views.emplace_back(nb::cast<HostView>(input[2], false));
            by_id[text_of(input[0])] = input_of(view, nb::cast<clw_dtype>(input[1]));
        }
    }

    std::vector<HostView> views;
    Pipeline::ById<Pipeline::Input> by_id;
};

// For each id: (dtype number, shape, a buffer that owns the data)
nb::dict host_results(const Pipeline::ById<Pipeline::Result>& results) {
    nb::dict arrays;
    for (const auto& [id, result] : results) {
        nb::list shape;
        size_t bytes = dlpack_dtype(result.layout.dtype).bits / 8;
        for (const int64_t length : result.layout.shape) {
            shape.append(length);
            bytes *= static_cast<size_t>(length);
        }
        arrays[to_python(id)] = nb::make_tuple(
            result.layout.dtype, shape,
            nb::ndarray<nb::numpy, uint8_t>(result.data.get(), {bytes}, owner_of(result.data)));
    }
    return arrays;
}

nb::dict run(const Pipeline& pipeline, const nb::list& inputs, const nb::list& outputs) {
    const HostInputs given(inputs);
    const auto ids = texts_of(outputs);
    return host_results(without_gil(
        [&](const auto& interrupted) { return pipeline.run(given.by_id, ids, interrupted); }));
}

nb::list run_in(const Pipeline& pipeline, const clweave::Session& session, const nb::dict& inputs,
                const nb::list& outputs) {
    Pipeline::ById<clweave::Array> given;
    for (const auto& [id, array] : inputs) {
        given.emplace(text_of(id), nb::cast<const clweave::Array&>(array));
    }
    const auto ids = texts_of(outputs);
    const auto results = without_gil(
        [&](const auto& interrupted) { return pipeline.run_in(session, given, ids, interrupted); });
    nb::list arrays;
    for (const std::string& id : ids) {
        arrays.append(clweave::Array(results.at(id)));
    }
    return arrays;
}

// The first blocks give the streams' layouts.
PipelineStream stream(const Pipeline& pipeline, const nb::list& first_blocks, int64_t axis,
                      const nb::list& outputs, const nb::list& fixed) {
    Pipeline::ById<clweave::Layout> fed;
    for (const auto& [id, block] : HostInputs(first_blocks).by_id) {
        auto& shape = (fed[id] = block.layout).shape;
        shape.at(axis < 0 ? axis + std::ssize(shape) : axis) = CLW_UNKNOWN;
    }
    const HostInputs given(fixed);
    const auto ids = texts_of(outputs);
    const Unlocked unlocked;
    return pipeline.stream(fed, ids, given.by_id);
}

nb::dict feed(const PipelineStream& live, const nb::list& blocks) {
    const HostInputs given(blocks);
    return host_results(
        without_gil([&](const auto& interrupted) { return live.feed(given.by_id, interrupted); }));
}

nb::dict flush(const PipelineStream& live) {
    return host_results(
        without_gil([&](const auto& interrupted) { return live.flush(interrupted); }));
}

} // namespace

void bind_pipelines(nb::module_& module) {
    nb::class_<PipelineStream>(module, "Stream").def("feed", feed).def("flush", flush);
    nb::class_<Pipeline>(module, "Pipeline")
        .def("run", run)
        .def("run_in", run_in)
        .def("stream", stream);
    module.def("load", load, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg(), nb::arg());
}

} // namespace binding
