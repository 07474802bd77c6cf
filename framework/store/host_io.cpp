#include "store/host_io.hpp"

#include "schedule/regions.hpp"

namespace clweave {
namespace {

constexpr int64_t host_piece_bytes = 8 << 20;

// Opens a source or a sink. Its stage stays valid until it is closed.
template <class Extension>
std::shared_ptr<void> open_stage(const std::shared_ptr<StageCall>& call, const Extension& extension,
                                 int32_t& access) {
    void* state = nullptr;
    call->check(extension.open(call->stage(), &state, &access));
    return {state, [call, close = extension.close](void* opened) { close(opened); }};
}

} // namespace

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

std::shared_ptr<OpenSource> Sources::open(ArrayId array) {
    std::unique_lock lock(mutex_);
    auto idle = idle_.extract(array);
    lock.unlock();
    const auto makes_it = [&](const Node& node) {
        return is_source(node) && node.outputs[0] == array;
    };
    auto source =
        idle ? std::move(idle.mapped())
             : std::make_unique<OpenSource>(graph_, *std::ranges::find_if(graph_.nodes, makes_it));
    return {source.release(), [this, array](OpenSource* used) {
                std::unique_ptr<OpenSource> owned(used);
                if (used->access == CLW_ACCESS_ANY) {
                    const std::lock_guard returning(mutex_);
                    idle_.emplace(array, std::move(owned));
                }
            }};
}

std::shared_ptr<PieceStore> Sources::spool(ArrayId array) {
    const ArrayType& type = graph_.arrays[array];
    const auto source = open(array);
    if (source->access == CLW_ACCESS_ANY) {
        return nullptr;
    }
    const int64_t most =
        source->access == CLW_ACCESS_WHOLE ? INT64_MAX : host_piece_bytes / size_of(type.dtype);
    auto store = std::make_shared<PieceStore>(type.dtype);
    for (const Region& region : cut_into_regions(type.shape, most)) {
        const HostArray piece = HostArray::allocate({type.dtype, region.shape});
        source->read(region, piece.data.get());
        store->add(region, piece.data.get());
    }
    return store;
}

void Inputs::spool(const Graph& graph) {
    for (const Node& node : graph.nodes) {
        if (auto store = is_source(node) ? sources->spool(node.outputs[0]) : nullptr) {
            stores[node.outputs[0]] = std::move(store);
        }
    }
}

PendingSink::PendingSink(const Graph& graph, const Node& node)
    : call_(std::make_shared<StageCall>(graph, node)),
      sink_(complete(node.extension<clw_sink>(CLW_EXTENSION_SINK))),
      state_(open_stage(call_, sink_, access_)), origin_(node.origin), inputs_(node.inputs) {
    for (const ArrayId input : inputs_) {
        types_.push_back(graph.arrays[input]);
        access_ = types_.back().shape == types_[0].shape ? access_ : CLW_ACCESS_WHOLE;
    }
}

void PendingSink::write_each(const std::vector<Region>& regions,
                             const std::vector<const void*>& data) {
    Arena arena;
    const auto* boxes =
        arena.list(regions, [&](const Region& region) { return arena.keep(to_c(region)); });
    const std::lock_guard lock(*mutex_);
    call_->check(sink_.write_region(state_.get(), boxes, data.data()));
}

void PendingSink::write(const Region& region, const std::vector<const void*>& data) {
    write_each(std::vector(data.size(), region), data);
}

void PendingSink::replay(const Stores& stores, const std::function<void()>& pause) {
    int64_t widest = 1;
    for (const ArrayType& type : types_) {
        widest = std::max(widest, size_of(type.dtype));
    }
    std::vector<std::vector<Region>> regions; // by input, then in order
    for (const ArrayType& type : types_) {
        regions.push_back(cut_into_regions(
            type.shape, access_ == CLW_ACCESS_WHOLE ? INT64_MAX : host_piece_bytes / widest));
    }
    for (size_t piece = 0; !regions.empty() && piece < regions[0].size(); ++piece) {
        pause();
        std::vector<Region> together;
        std::vector<std::shared_ptr<std::byte>> views;
        std::vector<const void*> data;
        for (size_t port = 0; port < inputs_.size(); ++port) {
            together.push_back(regions[port][piece]);
            data.push_back(
                views.emplace_back(stores.at(inputs_[port])->view(together.back())).get());
        }
        write_each(together, data);
    }
}

void PendingSink::finish() { call_->check(sink_.finish(state_.get())); }

void PendingSink::commit() { call_->check(sink_.commit(state_.get())); }

} // namespace clweave
