// Walking the split rules back from a region of the targets.
#include "schedule/chunk.hpp"

namespace clweave {
namespace {

// Past this many regions of one array, they become one, which bounds a chunk's graph.
constexpr size_t most_instances = 8;

bool holds(const Region& outer, const Region& inner) { return intersection(outer, inner) == inner; }

// Regions that mostly overlap are computed once, and distant ones apart.
std::vector<Region> merged(const std::vector<Region>& wants) {
    std::vector<Region> regions;
    for (const Region& want : wants) {
        const auto near = std::ranges::find_if(regions, [&](const Region& region) {
            return hull(region, want).count() <= region.count() + want.count();
        });
        if (near != regions.end()) {
            *near = hull(*near, want);
        } else if (regions.size() == most_instances) {
            regions.back() = hull(regions.back(), want);
        } else {
            regions.push_back(want);
        }
    }
    return regions;
}

class Walk {
  public:
    Walk(const Chunker& chunker, const Targets& targets, const std::optional<Region>& region)
        : chunker_(chunker), g_(chunker.formed()), targets_(targets) {
        const auto wanted = [&](ArrayId array) {
            return region.value_or(Region::whole(chunker.shape(array)));
        };
        for (const ArrayId target : targets.arrays) {
            wants_[target].push_back(wanted(target));
        }
        for (NodeId id = g_.forms.size(); id-- > 0;) {
            ask(id);
        }
        for (NodeId id = 0; id < g_.forms.size(); ++id) {
            add(id);
        }
        for (const ArrayId target : targets.arrays) {
            chunk.results.push_back(g_.graph.arrays[target].known()
                                        ? exactly(target, wanted(target))
                                        : instances_.at(target).at(0));
            transfer(chunk.results.back());
        }
        chunk.memory += chunk.moved;
    }

    Chunk chunk;

  private:
    void ask(NodeId id) {
        const Node& node = g_.node(id);
        std::vector<Region> wants;
        for (const ArrayId output : node.outputs) {
            const auto found = wants_.find(output);
            if (found == wants_.end() || chunker_.is_loaded(targets_, output)) {
                continue;
            }
            if (chunker_.shape(output) != chunker_.shape(node.outputs[0])) {
                wants = {Region::whole(chunker_.shape(node.outputs[0]))};
                break;
            }
            wants.insert(wants.end(), found->second.begin(), found->second.end());
        }
        for (const Region& region : merged(wants)) {
            auto& pieces = pieces_[id];
            if (std::ranges::any_of(pieces,
                                    [&](const Piece& p) { return holds(p.output, region); })) {
                continue;
            }
            const Piece& piece = pieces.emplace_back(chunker_.needs(id, region));
            for (size_t k = 0; k < piece.inputs.size(); ++k) {
                if (piece.inputs[k].count() > 0) {
                    wants_[input_of(node, k)].push_back(piece.inputs[k]);
                }
            }
        }
    }

    static ArrayId input_of(const Node& node, size_t k) {
        return node.inputs[std::min(k, node.inputs.size() - 1)];
    }

    [[nodiscard]] double bytes(ArrayId array) const {
        const ChunkArray& own = chunk.arrays[array];
        return static_cast<double>(own.region.count()) *
               static_cast<double>(size_of(g_.graph.arrays[own.whole].dtype));
    }

    void transfer(ArrayId array) {
        const ChunkArray& own = chunk.arrays[array];
        chunk.moved += bytes(array);
        const FileReads reads =
            file_reads(own.region.shape, chunker_.shape(own.whole),
                       g_.graph.arrays[own.whole].dtype, chunker_.order(own.whole));
        chunk.runs += reads.runs;
        // A stored array is laid out for its readers; see StoredArray.
        chunk.traffic +=
            g_.forms[g_.producer[own.whole]].kind == Form::source ? reads.bytes : bytes(array);
        chunk.largest = std::max(chunk.largest, bytes(array));
    }

    ArrayId new_array(ArrayId whole, const Region& region, bool is_needed = true) {
        chunk.arrays.push_back({whole, region, is_needed});
        return chunk.arrays.size() - 1;
    }

    ArrayId load(ArrayId whole, const Region& region, bool is_needed) {
        const ArrayId array = new_array(whole, region, is_needed);
        chunk.nodes.push_back({ChunkNode::load, g_.producer[whole], {}, {array}});
        return array;
    }

    // An array of the chunk that has at least `region`. Nothing reads an empty region, so it gets a
    // stand-in whose shape is the same in every chunk.
    ArrayId holding(ArrayId whole, const Region& region) {
        std::optional<ArrayId> found;
        for (const ArrayId array : instances_[whole]) {
            const Region& has = chunk.arrays[array].region;
            if (has == region || (!found && region.count() > 0 && holds(has, region))) {
                found = array;
            }
        }
        if (found) {
            return *found;
        }
        Shape least = chunker_.shape(whole);
        std::ranges::replace_if(
            least, [](int64_t length) { return length > 1; }, 1);
        return load(whole, Region::whole(least), false);
    }

    ArrayId exactly(ArrayId whole, const Region& region) {
        if (region.count() == 0) {
            return load(whole, region, false);
        }
        const ArrayId from = holding(whole, region);
        if (chunk.arrays[from].region == region) {
            return from;
        }
        const ArrayId array = instances_[whole].emplace_back(new_array(whole, region));
        chunk.nodes.push_back({ChunkNode::crop, g_.producer[whole], {from}, {array}});
        return array;
    }

    void add(NodeId id) {
        for (const ArrayId output : g_.node(id).outputs) {
            if (wants_.contains(output) && chunker_.is_loaded(targets_, output)) {
                for (const Region& region : merged(wants_[output])) {
                    transfer(instances_[output].emplace_back(load(output, region, true)));
                }
            }
        }
        if (const auto found = pieces_.find(id); found != pieces_.end()) {
            for (const Piece& piece : found->second) {
                add_piece(id, piece);
            }
        }
    }

    void add_piece(NodeId id, const Piece& piece) {
        const Node& node = g_.node(id);
        const Form& form = g_.forms[id];
        ChunkNode part{ChunkNode::same, id};
        const bool gathers = form.as_point && !form.is(CLW_POINT_VALUE);
        for (size_t k = 0; k < piece.inputs.size(); ++k) {
            part.inputs.push_back(gathers ? holding(input_of(node, k), piece.inputs[k])
                                          : exactly(node.inputs[k], piece.inputs[k]));
        }
        if (form.is(CLW_POINT_RESHAPE)) {
            settle_reshape(piece, part);
        }
        for (const ArrayId output : node.outputs) {
            const bool alike = chunker_.shape(output) == chunker_.shape(node.outputs[0]);
            part.outputs.push_back(
                new_array(output, alike ? piece.output : Region::whole(chunker_.shape(output))));
            if (!chunker_.is_loaded(targets_, output)) {
                instances_[output].push_back(part.outputs.back());
            }
        }
        chunk.work += piece.work;
        weigh(part, !form.as_point && !chunker_.runs_as_row(id));
        chunk.nodes.push_back(std::move(part));
    }

    // Beside the loads and results, a node needs its arrays that go through memory, and perhaps
    // scratch as large as its outputs.
    void weigh(const ChunkNode& part, bool may_have_scratch) {
        double memory = 0;
        for (const auto* arrays : {&part.inputs, &part.outputs}) {
            for (const ArrayId array : *arrays) {
                const ArrayId whole = chunk.arrays[array].whole;
                const bool is_extra = chunker_.is_written(whole) &&
                                      !chunker_.is_loaded(targets_, whole) &&
                                      std::ranges::count(targets_.arrays, whole) == 0;
                const int copies =
                    (is_extra ? 1 : 0) + (may_have_scratch && arrays == &part.outputs ? 1 : 0);
                memory += copies * bytes(array);
                chunk.largest = std::max(chunk.largest, copies > 0 ? bytes(array) : 0);
            }
        }
        chunk.memory = std::max(chunk.memory, memory);
    }

    void settle_reshape(const Piece& piece, ChunkNode& part) {
        if (part.inputs.size() == 2 && part.inputs[0] == part.inputs[1]) {
            part.inputs.pop_back();
        }
        if (part.inputs.size() == 2) {
            // The gather tells the two apart by where the second starts.
            part.inputs[1] = exactly(chunk.arrays[part.inputs[1]].whole, piece.inputs[1]);
            const Shape& first = piece.inputs[0].start;
            part.border = std::ranges::mismatch(first, piece.inputs[1].start).in1 - first.begin();
        }
        if (part.border || chunk.arrays[part.inputs[0]].region.count() != piece.output.count()) {
            part.kind = ChunkNode::regather;
        }
    }

    const Chunker& chunker_;
    const FormedGraph& g_;
    const Targets& targets_;
    std::map<ArrayId, std::vector<Region>> wants_;
    std::map<NodeId, std::vector<Piece>> pieces_;
    std::map<ArrayId, std::vector<ArrayId>> instances_; ///< the chunk's arrays, by whole array
};

} // namespace

Chunk Chunker::cut(const Targets& targets, const std::optional<Region>& region) const {
    return Walk(*this, targets, region).chunk;
}

} // namespace clweave
