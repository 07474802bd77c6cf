#include "store/source.hpp"

#include "store/boxes.hpp"

namespace clweave {

OpenSource::OpenSource(const Graph& graph, const Node& node)
    : call_(std::make_shared<StageCall>(graph, node)),
      source_(complete(node.extension<clw_source>(CLW_EXTENSION_SOURCE))),
      state_(open_stage(call_, source_, access)) {}

int64_t OpenSource::read(const Region& region, std::byte* data) {
    if (!head || region.count() == 0) {
        return read_region(region, data);
    }
    const ArrayType& type = head->array.type;
    const int64_t size = size_of(type.dtype);
    Shape last = region.start;
    for (size_t axis = 0; axis < last.size(); ++axis) {
        last[axis] = region.end(axis) - 1;
    }
    const int64_t known = head->count - flat_index(region.start, type.shape);
    if (flat_index(last, type.shape) < head->count) {
        for_common_rows(Region::whole(type.shape), region, size, [&](const RowCopy& rows) {
            copy_rows(head->array.data.get(), data, rows);
        });
    } else if (access == CLW_ACCESS_ANY || known <= 0) {
        read_region(region, data);
    } else {
        data =
            std::copy_n(head->array.data.get() + (head->count - known) * size, known * size, data);
        for (const Region& box : boxes_of_run(type.shape, head->count, region.count() - known)) {
            read_region(box, std::exchange(data, data + box.count() * size));
        }
    }
    return region.shape[0];
}

int64_t OpenSource::read_region(const Region& region, std::byte* data) {
    const clw_region c = to_c(region);
    int64_t rows = c.shape[0];
    call_->check(source_.read_region(state_.get(), &c, data, &rows));
    return rows;
}

Arrival OpenSource::read_arrived(const Region& region, std::byte* data, int32_t wait_ms) {
    Arrival arrival{sizeof arrival, wait_ms};
    if (source_.read_arrived == nullptr) {
        arrival.rows = read(region, data);
        arrival.has_ended = arrival.rows < region.shape[0] ? 1 : 0;
    } else {
        const clw_region c = to_c(region);
        call_->check(source_.read_arrived(state_.get(), &c, data, &arrival));
    }
    if (arrival.rows < 0 || arrival.rows > region.shape[0]) {
        throw failure("a source gave ", arrival.rows, " rows where it had room for ",
                      region.shape[0]);
    }
    return arrival;
}

SourceReader::SourceReader(const Graph& graph, const Node& node) : alone_{graph.registry, {node}} {
    for (auto* arrays : {&alone_.nodes[0].inputs, &alone_.nodes[0].outputs}) {
        for (ArrayId& array : *arrays) {
            array = alone_.new_array(graph.arrays[array]);
        }
    }
}

bool SourceReader::reads(const Graph& graph, const Node& source) const {
    const Node& own = alone_.nodes[0];
    const ArrayType& type = graph.arrays[source.outputs[0]];
    return own.origin == source.origin && own.operation == source.operation &&
           alone_.arrays[own.outputs[0]].dtype == type.dtype &&
           alone_.arrays[own.outputs[0]].shape == type.shape;
}

void SourceReader::start_reading() {
    reading_ = std::jthread([this](const std::stop_token& stop) {
        try {
            read_head(stop);
        } catch (const std::exception&) {
            head_.reset(); // The run reads from the start, and fails if it needs the bad part.
        }
    });
}

void SourceReader::read_head(const std::stop_token& stop) {
    auto source = std::make_unique<OpenSource>(alone_, alone_.nodes[0]);
    const ArrayType& type = alone_.arrays[alone_.nodes[0].outputs[0]];
    const int64_t size = size_of(type.dtype);
    const Grid grid = contiguous_regions(
        type.shape, source->access == CLW_ACCESS_WHOLE ? INT64_MAX : Transfers::piece_bytes / size);
    SourceHead head{HostArray::allocate(type)};
    for (int64_t k = 0; k < grid.size() && !stop.stop_requested(); ++k) {
        source->read(grid[k], head.array.data.get() + head.count * size);
        head.count += grid[k].count();
    }
    source->head = std::make_shared<SourceHead>(std::move(head));
    head_ = source->access == CLW_ACCESS_ANY ? source->head : nullptr;
    idle_.push_back(std::move(source));
}

std::shared_ptr<OpenSource> SourceReader::open() {
    std::unique_lock lock(mutex_);
    reading_ = {}; // Stops and joins it.
    std::unique_ptr<OpenSource> source;
    if (!idle_.empty()) {
        source = std::move(idle_.back());
        idle_.pop_back();
    }
    lock.unlock();
    if (!source) {
        source = std::make_unique<OpenSource>(alone_, alone_.nodes[0]);
        source->head = head_;
    }
    return {source.release(), [this](OpenSource* used) {
                std::unique_ptr<OpenSource> owned(used);
                if (used->access == CLW_ACCESS_ANY) {
                    const std::lock_guard returning(mutex_);
                    idle_.push_back(std::move(owned));
                }
            }};
}

} // namespace clweave
