#include "ports.hpp"

namespace clweave::wilson {
namespace {

/// Bounds the host's memory: an element takes some 200 bytes while it is worked on.
constexpr int64_t batch_elements = 1 << 20;

template <class T> std::vector<uint64_t> read_as(Queue& queue, Buffer buffer, int64_t count) {
    std::vector<uint64_t> values;
    values.reserve(count);
    for (const T value : queue.read<T>(buffer, 0, count)) {
        if (std::cmp_less(value, 0)) {
            throw invalid("element ", values.size(), " of an input is negative (", +value,
                          "); only numbers from 0 to 2^64 - 1 have an answer");
        }
        values.push_back(static_cast<uint64_t>(value));
    }
    return values;
}

std::vector<uint64_t> read_naturals(Queue& queue, Buffer buffer, const ArrayType& type) {
    constexpr std::array readers{read_as<int8_t>,   read_as<int16_t>, read_as<int32_t>,
                                 read_as<int64_t>,  read_as<uint8_t>, read_as<uint16_t>,
                                 read_as<uint32_t>, read_as<uint64_t>};
    return readers.at(static_cast<size_t>(type.dtype) - CLW_INT8)(queue, buffer, type.count());
}

/// The element of an array of shape `from` that broadcasting puts at `index` of the shape `to`.
int64_t source_index(int64_t index, const Shape& from, const Shape& to) {
    int64_t source = 0;
    int64_t stride = 1;
    for (size_t k = 1; k <= from.size(); ++k) {
        const int64_t length = from[from.size() - k];
        source += length == 1 ? 0 : index % length * stride;
        stride *= length;
        index /= to[to.size() - k];
    }
    return source;
}

Method method_of(const Stage& stage) {
    const std::string& name = stage.text("method");
    if (name == "auto") {
        return Method::automatic;
    }
    return name == "direct" ? Method::direct : Method::sqrt;
}

struct ElementRun {
    Device device;
    Method method;
    void (*handle)(const Elements&);
    std::vector<ArrayType> types;
    Shape shape;
    std::vector<Buffer> inputs;
    std::vector<Buffer> outputs;

    void operator()(Queue& queue) const {
        std::vector<std::vector<uint64_t>> whole;
        for (size_t port = 0; port < inputs.size(); ++port) {
            whole.push_back(read_naturals(queue, inputs[port], types[port]));
        }
        Workspace workspace(queue, device);
        const int64_t total = element_count(shape);
        for (int64_t first = 0; first < total; first += batch_elements) {
            const int64_t count = std::min(batch_elements, total - first);
            Elements elements{workspace, method, {}, outputs, first};
            for (size_t port = 0; port < inputs.size(); ++port) {
                auto& values = elements.inputs.emplace_back();
                for (int64_t k = first; k < first + count; ++k) {
                    values.push_back(whole[port][source_index(k, types[port].shape, shape)]);
                }
            }
            workspace.progress.begin_part(static_cast<double>(count) / static_cast<double>(total));
            handle(elements);
        }
    }
};

} // namespace

Enqueue prepare_elements(const Stage& stage, Builder& builder, void (*handle)(const Elements&)) {
    ElementRun run{builder.device(), method_of(stage), handle, stage.inputs, stage.output().shape};
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        run.inputs.push_back(builder.input(port));
    }
    for (int32_t port = 0; port < std::ssize(stage.outputs); ++port) {
        run.outputs.push_back(builder.output(port));
    }
    builder.note("method ", stage.text("method"), "; kernels and memory follow the numbers");
    return run;
}

} // namespace clweave::wilson
