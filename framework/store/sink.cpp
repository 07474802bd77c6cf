#include "store/sink.hpp"

#include "graph/output_files.hpp"
#include "stream/flow.hpp"

#include <future>

namespace clweave {

PendingSink::PendingSink(const Graph& graph, const Node& node)
    : call_(std::make_shared<StageCall>(graph, node)),
      sink_(complete(node.extension<clw_sink>(CLW_EXTENSION_SINK))),
      placement_(node.extension<clw_placement>(CLW_EXTENSION_PLACEMENT)),
      state_(open_stage(call_, sink_, access_)), origin_(node.origin), inputs_(node.inputs),
      file_(replaced_file(node)), may_close_(is_live(graph, node)) {
    for (const ArrayId input : inputs_) {
        types_.push_back(graph.arrays[input]);
        access_ = types_.back().shape == types_[0].shape ? access_ : CLW_ACCESS_WHOLE;
    }
}

void PendingSink::call(const std::function<clw_status()>& callback) {
    const clw_status status = is_closed_ ? CLW_CLOSED : callback();
    is_closed_ = may_close_ && status == CLW_CLOSED;
    call_->check(is_closed_ ? CLW_OK : status);
}

void PendingSink::write_each(const std::vector<Region>& regions,
                             const std::vector<const void*>& data) {
    Arena arena;
    const auto* boxes =
        arena.list(regions, [&](const Region& region) { return arena.keep(to_c(region)); });
    std::unique_lock lock(*mutex_);
    was_written_ = true;
    if (!draft_) {
        call([&] { return sink_.write_region(state_.get(), boxes, data.data()); });
    } else if (data[0] != nullptr) {
        lock.unlock();
        draft_->write(regions[0], static_cast<const std::byte*>(data[0]));
    }
}

const std::shared_ptr<SharedDraft>& PendingSink::share(bool for_all_hosts) {
    const char* path = nullptr;
    int64_t offset = 0;
    call([&] { return placement_->place(state_.get(), for_all_hosts ? 1 : 0, &path, &offset); });
    return draft_ = std::make_shared<SharedDraft>(
               sized_draft({path, cat('\'', file_.value_or(path), '\''), offset, types_[0]}));
}

void PendingSink::write(const Region& region, const std::vector<const void*>& data) {
    write_each(std::vector(data.size(), region), data);
}

void PendingSink::replay(const Arrays& arrays, const std::function<void()>& pause) {
    if (was_written_ || types_.empty()) {
        return;
    }
    int64_t widest = 1;
    for (const ArrayType& type : types_) {
        widest = std::max(widest, size_of(type.dtype));
    }
    std::vector<Grid> grids; // They have equally many regions.
    for (const ArrayType& type : types_) {
        grids.push_back(contiguous_regions(
            type.shape, access_ == CLW_ACCESS_WHOLE ? INT64_MAX : host_piece_bytes / widest));
    }
    HostPool pool;
    const auto regions_of = [&](int64_t piece) {
        std::vector<Region> together;
        together.reserve(grids.size());
        for (const Grid& grid : grids) {
            together.push_back(grid[piece]);
        }
        return together;
    };
    const auto fetch = [&](int64_t piece) {
        std::vector<std::shared_ptr<std::byte>> views;
        for (const Region& region : regions_of(piece)) {
            views.push_back(arrays.at(inputs_[views.size()])->view(region, &pool));
        }
        return views;
    };
    // Each piece is fetched while the one before it is written.
    auto next = std::async(std::launch::deferred, fetch, 0);
    for (int64_t piece = 0; piece < grids[0].size(); ++piece) {
        pause();
        const auto views = next.get();
        if (piece + 1 < grids[0].size()) {
            next = std::async(std::launch::async, fetch, piece + 1);
        }
        std::vector<const void*> data(views.size());
        std::ranges::transform(views, data.begin(), [](const auto& view) { return view.get(); });
        write_each(regions_of(piece), data);
    }
}

void PendingSink::finish() {
    if (draft_) {
        draft_->close();
    }
    call([&] { return sink_.finish(state_.get()); });
}

void PendingSink::commit() {
    call([&] { return sink_.commit(state_.get()); });
}

} // namespace clweave
