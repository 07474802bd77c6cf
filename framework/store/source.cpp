#include "store/source.hpp"

namespace clweave {

OpenSource::OpenSource(const Graph& graph, const Node& node)
    : call_(std::make_shared<StageCall>(graph, node)),
      source_(complete(node.extension<clw_source>(CLW_EXTENSION_SOURCE))),
      state_(open_stage(call_, source_, access)) {}

int64_t OpenSource::read(const Region& region, std::byte* data) {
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

std::shared_ptr<OpenSource> SourceReader::open() {
    std::unique_lock lock(mutex_);
    std::unique_ptr<OpenSource> source;
    if (!idle_.empty()) {
        source = std::move(idle_.back());
        idle_.pop_back();
    }
    lock.unlock();
    source = source ? std::move(source) : std::make_unique<OpenSource>(alone_, alone_.nodes[0]);
    return {source.release(), [this](OpenSource* used) {
                std::unique_ptr<OpenSource> owned(used);
                if (used->access == CLW_ACCESS_ANY) {
                    const std::lock_guard returning(mutex_);
                    idle_.push_back(std::move(owned));
                }
            }};
}

} // namespace clweave
