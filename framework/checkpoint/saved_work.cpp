#include "checkpoint/saved_work.hpp"

#include "checkpoint/identity.hpp"

namespace clweave {
namespace {

constexpr std::string_view steps_key = "steps ";

bool fits(const SavedPiece& piece, const ArrayType& type) {
    const auto within = [&](const Shape& numbers) {
        return std::ranges::equal(numbers, type.shape,
                                  [](int64_t n, int64_t most) { return n >= 0 && n <= most; });
    };
    return within(piece.region.start) && within(piece.region.shape) &&
           piece.bytes == piece.region.count() * size_of(type.dtype);
}

StoredPiece stored(const SavedPiece& piece) {
    return {piece.region, nullptr, nullptr, {piece.file, piece.offset}};
}

} // namespace

void refer_to(const std::vector<SavedPiece>& pieces, const std::vector<ArrayId>& targets,
              const Arrays& arrays) {
    for (const SavedPiece& piece : pieces) {
        if (const auto array = arrays.find(targets[piece.target]); array != arrays.end()) {
            array->second->insert(stored(piece));
        }
    }
}

std::shared_ptr<Checkpoint> open_checkpoint(const std::string& folder, const Graph& graph,
                                            const Arrays& given,
                                            const std::multimap<std::string, std::string>& devices,
                                            Planning& planning) {
    std::set<std::string> models;
    for (const auto& [name, identity] : devices) {
        models.insert(identity);
    }
    const Device& first = planning.models[0];
    auto checkpoint = std::make_shared<Checkpoint>(
        folder, JournalHeader{{{"pipeline", cat(pipeline_identity(graph),
                                                planning.plan.fusion.enabled ? "" : " unfused")},
                               {"input", input_identity(graph, given)},
                               {"device model or driver", join(models, "\n")}},
                              {{"memory", first.memory_bytes},
                               {"buffer", first.max_buffer_bytes},
                               {"workers", first.workers},
                               {"lanes", planning.cut.lanes},
                               {"chunks", planning.cut.forced},
                               {"rule", static_cast<int64_t>(planning.cut.rule)}},
                              plugin_identities(graph),
                              service_identities(*graph.registry)});
    planning.cut.lanes = checkpoint->setting("lanes");
    planning.cut.forced = checkpoint->setting("chunks");
    constexpr auto first_rule = static_cast<int64_t>(CutRule::by_work);
    planning.cut.rule = checkpoint->setting("rule", first_rule) == first_rule ? CutRule::by_work
                                                                              : CutRule::by_traffic;
    for (Device& model : planning.models) {
        model.memory_bytes = checkpoint->setting("memory");
        model.max_buffer_bytes = checkpoint->setting("buffer");
        model.workers = checkpoint->setting("workers");
        if (const auto device = devices.find(model.name);
            model.tuning != nullptr && device != devices.end()) {
            checkpoint->check_tunings(device->second, [&](const std::string& key) {
                return std::string(model.tuning(&model, key.c_str()));
            });
        }
    }
    return checkpoint;
}

ChunkKeys::ChunkKeys(const Phase& phase, const std::map<ArrayId, std::string>& identities)
    : phase_(phase) {
    std::vector<std::string> targets;
    for (const ArrayId target : phase.targets.arrays) {
        targets.push_back(identities.at(target));
    }
    targets_ = join(targets, " ");
}

std::string ChunkKeys::of(int64_t chunk) const {
    const auto region = phase_.region(chunk);
    return cat(targets_,
               region ? cat(' ', shape_text(region->shape), " at ", shape_text(region->start))
                      : "");
}

// A phase may have far more chunks than are saved, so this goes through the saved ones. A chunk's
// first piece starts where the chunk does.
std::map<int64_t, std::vector<SavedPiece>> ChunkKeys::find(const Checkpoint& checkpoint,
                                                           const Graph& graph) const {
    const auto& targets = phase_.targets.arrays;
    const auto fits_its_target = [&](const SavedPiece& piece) {
        return piece.target < targets.size() && fits(piece, graph.bounded(targets[piece.target]));
    };
    std::map<int64_t, std::vector<SavedPiece>> found;
    for (auto at = checkpoint.chunks().lower_bound(targets_);
         at != checkpoint.chunks().end() && at->first.starts_with(targets_); ++at) {
        const auto& [key, pieces] = *at;
        if (pieces.empty() || !std::ranges::all_of(pieces, fits_its_target)) {
            continue;
        }
        const int64_t chunk = phase_.grid.number_at(pieces[0].region.start);
        if (chunk < phase_.chunks() && key == of(chunk)) {
            found[chunk] = pieces;
        }
    }
    return found;
}

// The records with the count of steps come last, so a file that has one has all the pieces.
void save_loop_state(Checkpoint& checkpoint, const std::string& identity, const LoopState& state,
                     const std::map<std::string, Choices>& tunings) {
    checkpoint.save_loop(identity, [&](JournalWriter& writer) {
        auto arrays = state.carried;
        arrays.insert(arrays.end(), state.stacks.begin(), state.stacks.end());
        for (size_t k = 0; k < arrays.size(); ++k) {
            ArrayType type = arrays[k]->type();
            if (k >= state.carried.size()) {
                type.shape[0] = state.steps;
            }
            const int64_t size = size_of(type.dtype);
            const Grid grid = contiguous_regions(type.shape, host_piece_bytes / size);
            for (int64_t piece = 0; piece < grid.size(); ++piece) {
                JournalRecord record{.pieces = {{k, grid[piece], grid[piece].count() * size}}};
                writer.append(record, {arrays[k]->view(grid[piece]).get()});
            }
        }
        for (const auto& [device, choices] : tunings) {
            JournalRecord record{cat(steps_key, state.steps), device, choices};
            writer.append(record, {});
        }
    });
}

bool restore_loop_state(const Checkpoint& checkpoint, const std::string& identity,
                        Directory& directory, LoopState& state) {
    const auto records = checkpoint.loop_records(identity);
    if (records.empty() || !records.back().key.starts_with(steps_key)) {
        return false;
    }
    LoopState saved;
    const std::string& key = records.back().key;
    std::from_chars(key.data() + steps_key.size(), key.data() + key.size(), saved.steps);
    std::vector<std::shared_ptr<StoredArray>> arrays;
    for (const auto& array : state.carried) {
        arrays.push_back(saved.carried.emplace_back(directory.add(array->type())));
    }
    for (const auto& array : state.stacks) {
        arrays.push_back(saved.stacks.emplace_back(directory.add(array->type())));
    }
    for (const JournalRecord& record : records) {
        for (const SavedPiece& piece : record.pieces) {
            if (piece.target >= arrays.size() || !fits(piece, arrays[piece.target]->type())) {
                return false;
            }
            arrays[piece.target]->insert(stored(piece));
        }
    }
    state = std::move(saved);
    return true;
}

} // namespace clweave
