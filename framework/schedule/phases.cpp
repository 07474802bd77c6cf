#include "schedule/phases.hpp"

#include "fuse/grouping.hpp"

namespace clweave {
namespace {

// An array is *staged* if one phase stores it and later phases load it. Every other array is
// computed again by each chunk that needs it. This stages few arrays, and late in the graph.
class Stager {
  public:
    Stager(const Chunker& chunker, const CutOptions& options)
        : chunker_(chunker), g_(chunker.formed()), options_(options) {
        // A point that checks its data must see every element, and a chunk computes only the
        // elements that its results need. So some array that needs them all is computed in full.
        std::set<ArrayId> results = results_of(g_.graph);
        for (NodeId id = 0; id < g_.forms.size(); ++id) {
            if (can_fail(g_, id)) {
                const auto later = arrays_needing_all_of(g_, g_.node(id).outputs[0]);
                if (std::ranges::none_of(later, [&](ArrayId a) { return results.contains(a); })) {
                    staged.insert(
                        std::ranges::min(later, {}, [&](ArrayId a) { return g_.count(a); }));
                }
            }
        }
        for (const ArrayId array : std::set(staged)) {
            make_cuttable(array);
        }
        for (const ArrayId array : results) {
            make_cuttable(array);
        }
        stage_costly_branches();
        if (options.rule == CutRule::by_traffic && options.forced == 0) {
            results.insert(staged.begin(), staged.end());
            for (const ArrayId array : results) {
                save_reading(array);
            }
        }
    }

    [[nodiscard]] Targets targets(std::vector<ArrayId> arrays) const {
        Targets made{std::move(arrays), staged};
        std::erase_if(made.staged,
                      [&](ArrayId a) { return std::ranges::count(made.arrays, a) != 0; });
        return made;
    }

    [[nodiscard]] Tiling tiling(std::vector<ArrayId> arrays) const {
        return find_tiling(chunker_, targets(std::move(arrays)), options_);
    }

    /// The arrays that a chunk of `array` computes or loads, the nearest first.
    [[nodiscard]] std::vector<ArrayId> ancestors(ArrayId array) const {
        std::vector found{array};
        std::set seen{array};
        for (size_t k = 0; k < found.size(); ++k) {
            if (k == 0 || !staged.contains(found[k])) {
                std::ranges::copy_if(g_.node(g_.producer[found[k]]).inputs,
                                     std::back_inserter(found),
                                     [&](ArrayId input) { return seen.insert(input).second; });
            }
        }
        return {found.begin() + 1, found.end()};
    }

    std::set<ArrayId> staged;

  private:
    [[nodiscard]] bool is_computed(ArrayId array) const {
        return g_.forms[g_.producer[array]].kind > Form::sink && !staged.contains(array);
    }

    static bool is_good(const Tiling& tiling) { return tiling.fits && tiling.is_shared; }

    // Stages arrays before this one until its chunks fit, and are enough for all the devices.
    void make_cuttable(ArrayId array) {
        if (!visited_.insert(array).second || is_good(tiling({array}))) {
            return;
        }
        std::vector<ArrayId> inputs;
        for (const ArrayId input : g_.node(g_.producer[array]).inputs) {
            if (is_computed(input)) {
                make_cuttable(input);
                inputs.push_back(input);
            }
        }
        const Tiling own = tiling({array});
        if (is_good(own)) {
            return;
        }
        // If the chunks fit and are only too few, staging an input pays only where that input
        // takes much of the work and can be cut into more chunks.
        std::erase_if(inputs, [&](ArrayId input) {
            if (!own.fits) {
                return false;
            }
            const Tiling alone = tiling({input});
            return alone.chunks <= own.chunks ||
                   (options_.forced == 0 && alone.work < 0.4 * own.work);
        });
        // The smallest input that is enough by itself, or else all of them.
        std::ranges::stable_sort(inputs, {}, [&](ArrayId input) { return g_.type(input).bytes(); });
        for (const ArrayId input : inputs) {
            staged.insert(input);
            if (is_good(tiling({array}))) {
                return;
            }
            staged.erase(input);
        }
        staged.insert(inputs.begin(), inputs.end());
    }

    // Results of unlike shapes are in separate phases. An array that several of those phases need
    // is staged if computing it costs far more than storing it.
    void stage_costly_branches() {
        std::map<ArrayId, std::set<Shape>> shapes; // of the results that need each array
        for (const ArrayId array : results_of(g_.graph)) {
            shapes[array].insert(chunker_.shape(array));
        }
        for (NodeId id = g_.forms.size(); id-- > 0;) {
            for (const ArrayId array : g_.node(id).outputs) {
                if (shapes[array].size() > 1 && is_computed(array) &&
                    chunker_.cut(targets({array}), std::nullopt).work >
                        32 * static_cast<double>(g_.type(array).bytes()) &&
                    g_.forms[id].kind == Form::compute) {
                    staged.insert(array);
                    make_cuttable(array);
                }
                if (staged.contains(array)) {
                    shapes[array] = {chunker_.shape(array)};
                }
                for (const ArrayId input : g_.node(id).inputs) {
                    shapes[input].insert(shapes[array].begin(), shapes[array].end());
                }
            }
        }
    }

    // Chunks that fit may still read a file many times, as the column sums of a tall matrix do when
    // they are cut by columns. This stages the earlier array that lowers the traffic most, if any.
    void save_reading(ArrayId array) {
        constexpr size_t most_tried = 16;
        const Tiling own = tiling({array});
        if (own.traffic <= 1.5 * own.least_traffic) {
            return;
        }
        auto candidates = ancestors(array);
        std::erase_if(candidates, [&](ArrayId earlier) {
            return !is_computed(earlier) ||
                   2 * static_cast<double>(g_.type(earlier).bytes()) > own.traffic;
        });
        candidates.resize(std::min(candidates.size(), most_tried));
        std::optional<ArrayId> best;
        double least = 0.8 * own.traffic;
        for (const ArrayId earlier : candidates) {
            const Tiling first = tiling({earlier});
            staged.insert(earlier);
            const Tiling second = tiling({array});
            staged.erase(earlier);
            if (first.fits && second.fits && first.traffic + second.traffic < least) {
                least = first.traffic + second.traffic;
                best = earlier;
            }
        }
        if (best) {
            staged.insert(*best);
            save_reading(*best);
            save_reading(array);
        }
    }

    const Chunker& chunker_;
    const FormedGraph& g_;
    const CutOptions& options_;
    std::set<ArrayId> visited_; ///< by make_cuttable
};

} // namespace

// Each result joins the first phase that comes after those of its staged inputs, has its shape, and
// still cuts well with it. Otherwise it starts a phase.
std::vector<Phase> cut_into_phases(const Chunker& chunker, const CutOptions& options) {
    const Stager stager(chunker, options);
    const FormedGraph& graph = chunker.formed();
    std::set<ArrayId> results = results_of(graph.graph);
    results.insert(stager.staged.begin(), stager.staged.end());
    std::vector<ArrayId> in_order(results.begin(), results.end());
    std::ranges::stable_sort(in_order, {}, [&](ArrayId array) { return graph.producer[array]; });
    std::vector<Phase> phases;
    std::vector<double> traffic; // of each phase
    std::map<ArrayId, size_t> phase_of;
    for (const ArrayId array : in_order) {
        size_t k = 0;
        for (const ArrayId input : stager.ancestors(array)) {
            k = std::max(k, stager.staged.contains(input) ? phase_of.at(input) + 1 : 0);
        }
        Tiling tiling = stager.tiling({array});
        std::vector together{array};
        for (; k < phases.size(); ++k) {
            if (phases[k].grid.shape != chunker.shape(array) ||
                !graph.graph.arrays[array].known() ||
                !graph.graph.arrays[phases[k].targets.arrays[0]].known()) {
                continue;
            }
            auto arrays = phases[k].targets.arrays;
            arrays.push_back(array);
            Tiling joint = stager.tiling(arrays);
            const bool reads_more = options.rule == CutRule::by_traffic &&
                                    joint.traffic > 1.25 * (traffic[k] + tiling.traffic);
            if (joint.fits && joint.is_shared && !reads_more) {
                tiling = std::move(joint);
                together = std::move(arrays);
                break;
            }
        }
        phases.resize(std::max(phases.size(), k + 1));
        traffic.resize(phases.size());
        phases[k] = {stager.targets(together), {chunker.shape(array), tiling.tile}};
        traffic[k] = tiling.traffic;
        phase_of[array] = k;
    }
    return phases;
}

} // namespace clweave
