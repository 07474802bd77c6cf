#include "ports.hpp"

namespace clweave::wilson {
namespace {

/// Bounds the host's memory: an element takes some 200 bytes while it is worked on.
constexpr int64_t batch_elements = 1 << 20;

template <class T>
std::vector<uint64_t> read_as(Queue& queue, Buffer buffer, const Placement& placement) {
    std::vector<uint64_t> values;
    values.reserve(placement.region.count());
    for (const T value : queue.read<T>(buffer, 0, placement.region.count())) {
        if (std::cmp_less(value, 0)) {
            throw invalid("element ", placement.number(std::ssize(values)),
                          " of an input is negative (", +value,
                          "); only numbers from 0 to 2^64 - 1 have an answer");
        }
        values.push_back(static_cast<uint64_t>(value));
    }
    return values;
}

std::vector<uint64_t> read_naturals(Queue& queue, Buffer buffer, Dtype dtype,
                                    const Placement& placement) {
    constexpr std::array readers{read_as<int8_t>,   read_as<int16_t>, read_as<int32_t>,
                                 read_as<int64_t>,  read_as<uint8_t>, read_as<uint16_t>,
                                 read_as<uint32_t>, read_as<uint64_t>};
    return readers.at(static_cast<size_t>(dtype) - CLW_INT8)(queue, buffer, placement);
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

} // namespace

int64_t Placement::number(int64_t index) const {
    int64_t flat = 0;
    for (size_t axis = whole.size(); axis-- > 0;) {
        flat += (region.start[axis] + index % region.shape[axis]) * element_count(whole, axis + 1);
        index /= region.shape[axis];
    }
    return flat;
}

Ports::Ports(const Stage& stage, Builder& builder, size_t count) : wholes_(stage.whole().inputs) {
    wholes_.resize(count);
    shape_ = broadcast(wholes_, Dtype::uint64).shape;
    for (int32_t port = 0; port < std::ssize(wholes_); ++port) {
        inputs_.push_back(builder.input(port));
    }
    for (int32_t port = 0; port < std::ssize(stage.outputs); ++port) {
        outputs_.push_back(builder.output(port));
    }
}

void Ports::visit(Queue& queue, const Region& region,
                  const std::function<void(const Elements&, double)>& visitor) const {
    Piece piece{region, {}};
    std::vector<std::vector<uint64_t>> numbers;
    for (size_t port = 0; port < inputs_.size(); ++port) {
        const ArrayType& whole = wholes_[port];
        piece.inputs.push_back(Region::whole(whole.shape));
        piece.broadcast(port);
        numbers.push_back(
            read_naturals(queue, inputs_[port], whole.dtype, {piece.inputs[port], whole.shape}));
    }
    const Placement placement{region, shape_};
    const int64_t total = region.count();
    for (int64_t first = 0; first < total; first += batch_elements) {
        const int64_t count = std::min(batch_elements, total - first);
        Elements elements{queue, {}, outputs_, placement, first};
        for (size_t port = 0; port < inputs_.size(); ++port) {
            auto& values = elements.inputs.emplace_back();
            for (int64_t k = first; k < first + count; ++k) {
                values.push_back(
                    numbers[port][source_index(k, piece.inputs[port].shape, region.shape)]);
            }
        }
        visitor(elements, static_cast<double>(count) / static_cast<double>(total));
    }
}

Method method_of(const Stage& stage) {
    return static_cast<Method>(std::ranges::find(method_names, stage.text("method")) -
                               method_names.begin());
}

Enqueue prepare_elements(const Stage& stage, Builder& builder, const Recipe& recipe) {
    builder.note("method ", stage.text("method"), "; kernels and memory follow the numbers");
    return [ports = Ports(stage, builder, stage.inputs.size()), method = method_of(stage),
            device = builder.device(), pace = Pace{}, recipe](Queue& queue) mutable {
        Workspace workspace(queue, device, pace);
        ports.visit(queue, queue.region(), [&](const Elements& elements, double share) {
            workspace.progress.begin_part(share);
            recipe.finish(elements, factorials(workspace, recipe.wanted(elements), method));
        });
    };
}

void split_elements(const Stage& stage, Piece& piece) {
    // The numbers are not known yet. This is the work for one of about a million.
    constexpr double element_work = 4 << 20;
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        piece.broadcast(port);
    }
    piece.work = static_cast<double>(piece.output.count()) * element_work;
}

} // namespace clweave::wilson
