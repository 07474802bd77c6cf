#include "runtime/host_io.hpp"

namespace clweave {
namespace {

// Opens a source or a sink. Its stage stays valid until it is closed.
template <class Extension>
std::shared_ptr<void> open_stage(const std::shared_ptr<StageCall>& call, const Extension& extension,
                                 int32_t& access) {
    void* state = nullptr;
    call->check(extension.open(call->stage(), &state, &access));
    return {state, [call, close = extension.close](void* opened) { close(opened); }};
}

class OpenSource {
  public:
    OpenSource(const Graph& graph, const Node& node)
        : call_(std::make_shared<StageCall>(graph, node)),
          source_(complete(node.extension<clw_source>(CLW_EXTENSION_SOURCE))),
          state_(open_stage(call_, source_, access)) {}

    /// Returns how many of the region's rows there were.
    int64_t read(const Region& region, std::byte* data) {
        const clw_region c = to_c(region);
        int64_t rows = c.shape[0];
        call_->check(source_.read_region(state_.get(), &c, data, &rows));
        return rows;
    }

    int32_t access = CLW_ACCESS_ANY;

  private:
    std::shared_ptr<StageCall> call_;
    clw_source source_;
    std::shared_ptr<void> state_;
};

MemorySpan span_of(const Region& region, const ArrayType& type, cl_mem buffer) {
    int64_t first = 0;
    for (size_t axis = 0; axis < type.rank(); ++axis) {
        first = first * type.shape[axis] + region.start[axis];
    }
    return {buffer, first * size_of(type.dtype), region.count() * size_of(type.dtype)};
}

} // namespace

std::vector<Region> cut_into_regions(const Shape& shape, int64_t most) {
    if (element_count(shape) <= most) {
        return {Region::whole(shape)};
    }
    size_t axis = 0;
    while (element_count(shape, axis + 1) > most) {
        ++axis;
    }
    const int64_t step = most / element_count(shape, axis + 1);
    std::vector<Region> regions;
    for (int64_t outer = 0; outer < element_count(shape, 0, axis); ++outer) {
        Region region = Region::whole(shape);
        for (size_t k = 0; k < axis; ++k) {
            region.start[k] = outer / element_count(shape, k + 1, axis) % shape[k];
            region.shape[k] = 1;
        }
        for (int64_t start = 0; start < shape[axis]; start += step) {
            region.start[axis] = start;
            region.shape[axis] = std::min(step, shape[axis] - start);
            regions.push_back(region);
        }
    }
    return regions;
}

void upload_source(const Graph& graph, const Node& node, Transfers& transfers, cl_mem buffer) {
    OpenSource source(graph, node);
    const ArrayType& type = graph.arrays[node.outputs[0]];
    const int64_t most = source.access == CLW_ACCESS_WHOLE
                             ? INT64_MAX
                             : Transfers::piece_bytes / size_of(type.dtype);
    for (const Region& region : cut_into_regions(type.shape, most)) {
        transfers.upload(span_of(region, type, buffer),
                         [&](std::byte* data) { source.read(region, data); });
    }
}

HostArray read_stream(const Graph& graph, const Node& node) {
    OpenSource source(graph, node);
    ArrayType type = graph.arrays[node.outputs[0]];
    const int64_t row_bytes = element_count(type.shape, 1) * size_of(type.dtype);
    if (type.shape[0] != unknown || row_bytes <= 0) {
        throw node.origin->locate(
            invalid("a stream's unknown axis must be its first, and its rows not empty"));
    }
    Region region = Region::whole(type.shape);
    region.shape[0] = ceil_div(1 << 20, row_bytes);
    const auto bytes = std::make_shared<std::vector<std::byte>>();
    for (int64_t rows = region.shape[0]; rows == region.shape[0]; region.start[0] += rows) {
        bytes->resize((region.start[0] + region.shape[0]) * row_bytes);
        rows = source.read(region, bytes->data() + region.start[0] * row_bytes);
    }
    type.shape[0] = region.start[0];
    return {type, {bytes, bytes->data()}};
}

PendingSink::PendingSink(const Graph& graph, const Node& node, Transfers& transfers,
                         const std::vector<cl_mem>& inputs)
    : call_(std::make_shared<StageCall>(graph, node)),
      sink_(complete(node.extension<clw_sink>(CLW_EXTENSION_SINK))),
      stage_number_(node.origin->number) {
    int32_t access = CLW_ACCESS_ANY;
    state_ = open_stage(call_, sink_, access);
    std::vector<std::vector<Region>> regions; // by input, then in order
    int64_t widest = 1;
    for (const ArrayId input : node.inputs) {
        widest = std::max(widest, size_of(graph.arrays[input].dtype));
        access = graph.arrays[input].shape == graph.arrays[node.inputs[0]].shape ? access
                                                                                 : CLW_ACCESS_WHOLE;
    }
    for (const ArrayId input : node.inputs) {
        regions.push_back(cut_into_regions(
            graph.arrays[input].shape,
            access == CLW_ACCESS_WHOLE ? INT64_MAX : Transfers::piece_bytes / widest));
    }
    for (size_t piece = 0; !regions.empty() && piece < regions[0].size(); ++piece) {
        std::vector<Region> together;
        std::vector<MemorySpan> spans;
        for (size_t port = 0; port < inputs.size(); ++port) {
            together.push_back(regions[port][piece]);
            spans.push_back(
                span_of(together.back(), graph.arrays[node.inputs[port]], inputs[port]));
        }
        write(together, spans, transfers);
    }
    call_->check(sink_.finish(state_.get()));
}

void PendingSink::write(const std::vector<Region>& regions, const std::vector<MemorySpan>& spans,
                        Transfers& transfers) {
    Arena arena;
    const auto* boxes =
        arena.list(regions, [&](const Region& region) { return arena.keep(to_c(region)); });
    transfers.download(spans, [&](const std::vector<const void*>& data) {
        call_->check(sink_.write_region(state_.get(), boxes, data.data()));
    });
}

void PendingSink::commit() { call_->check(sink_.commit(state_.get())); }

} // namespace clweave
