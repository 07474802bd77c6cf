// The second pass of fusion: a point that joined no producer is recomputed or kept.
#include "fuse/grouping.hpp"
#include "fuse/memory_order.hpp"

namespace clweave {
namespace {

// About this many instructions hide behind one element's trip to memory and back.
constexpr double memory_trip_cost = 48;
// A limit on a kernel's text and parameters.
constexpr int64_t most_inlined_points = 96;

// How often each element of a point is computed, by the node whose loop asks for it. Points that
// line up element for element share one loop, in which the compiler computes a value once.
using Evaluations = std::map<NodeId, double>;

double total(const Evaluations& evaluations) {
    double sum = 0;
    for (const auto& entry : evaluations) {
        sum += entry.second;
    }
    return sum;
}

class Placer {
  public:
    Placer(const FormedGraph& graph, const FusionOptions& options, Fusion& fusion)
        : g_(graph), options_(options), fusion_(fusion), evaluations_(graph.forms.size()) {}

    void place() {
        const auto costs = chain_costs();
        for (NodeId id = g_.forms.size(); id-- > 0;) {
            if (!is_loose_point(id)) {
                continue;
            }
            if (const auto reason = need_for_memory(id); !reason.empty()) {
                keep(id, reason);
                continue;
            }
            evaluations_[id] = evaluations_of(g_.node(id).outputs[0]);
            // A scalar costs a work-item less to compute than a launch costs a loop's step.
            const bool is_free = options_.in_loop && g_.count(g_.node(id).outputs[0]) == 1;
            if (const double reads = total(evaluations_[id]);
                !is_free && costs[id] * (reads - 1) > memory_trip_cost) {
                keep(id, cat("each element may be read ", std::max(std::llround(reads), 2LL),
                             " times, and costs more to compute than to keep"));
            }
        }
    }

    // Inlining doubles at each diamond in the graph, so deep ones are cut.
    void limit_inlining() {
        std::vector<int64_t> sizes(g_.forms.size(), 1);
        for (NodeId id = 0; id < sizes.size(); ++id) {
            for (const ArrayId input : g_.node(id).inputs) {
                const NodeId from = g_.producer[input];
                if (is_loose_point(from) && sizes[id] + sizes[from] > most_inlined_points) {
                    keep(from, "the kernel would grow too large");
                }
                sizes[id] += is_loose_point(from) ? sizes[from] : 1;
            }
        }
    }

  private:
    [[nodiscard]] bool is_loose_point(NodeId id) const {
        return g_.forms[id].kind == Form::point && !fusion_.group_of.contains(id);
    }

    [[nodiscard]] bool lines_up(NodeId consumer, ArrayId input) const {
        return g_.forms[consumer].as_point && !g_.forms[consumer].is(CLW_POINT_GATHER) &&
               g_.count(input) == g_.count(g_.node(consumer).outputs[0]);
    }

    // The arithmetic of a point and of the points that it would take along.
    [[nodiscard]] std::vector<double> chain_costs() const {
        std::vector<double> costs(g_.forms.size());
        for (NodeId id = 0; id < costs.size(); ++id) {
            if (is_loose_point(id)) {
                costs[id] = g_.forms[id].as_point->cost;
                const auto& inputs = g_.node(id).inputs;
                for (const ArrayId input : std::set(inputs.begin(), inputs.end())) {
                    const bool along = g_.forms[id].is(CLW_POINT_VALUE) && lines_up(id, input);
                    costs[id] += along ? costs[g_.producer[input]] : 0;
                }
            }
        }
        return costs;
    }

    [[nodiscard]] bool is_reduced(ArrayId array) const {
        return std::ranges::any_of(arrays_needing_all_of(g_, array), [&](ArrayId later) {
            return g_.forms[g_.producer[later]].kind == Form::compute;
        });
    }

    // Why a point cannot be computed where it is read, or "".
    [[nodiscard]] std::string need_for_memory(NodeId id) const {
        const ArrayId array = g_.node(id).outputs[0];
        std::string reason = g_.graph.wanted.contains(array) ? "it is wanted after these steps"
                                                             : isolation(g_, options_, id);
        for (const NodeId consumer : g_.consumers[array]) {
            reason = reason.empty() ? cannot_pull(consumer, array) : reason;
        }
        return reason.empty() && can_fail(g_, id) && !is_reduced(array)
                   ? cat(stage_title(g_, id), " can fail, so it must see every element")
                   : reason;
    }

    [[nodiscard]] std::string cannot_pull(NodeId consumer, ArrayId array) const {
        const Form& form = g_.forms[consumer];
        const Node& node = g_.node(consumer);
        if (form.kind == Form::sink) {
            return cat(stage_title(g_, consumer), " runs on the host");
        }
        for (size_t port = 0; port < node.inputs.size(); ++port) {
            if (form.kind == Form::compute && node.inputs[port] == array &&
                !has_bit(form.hooks.inputs, port)) {
                return cat(stage_title(g_, consumer), " reads memory itself");
            }
        }
        if (form.kind == Form::compute &&
            is_faster_apart(g_, fusion_, g_.producer[array],
                            fusion_.groups[fusion_.group_of.at(consumer)])) {
            return cat("it is permuted, which is faster apart from ", stage_title(g_, consumer));
        }
        return isolation(g_, options_, consumer);
    }

    [[nodiscard]] Evaluations evaluations_of(ArrayId array) const {
        Evaluations all;
        for (const NodeId consumer : g_.consumers[array]) {
            Evaluations own = is_loose_point(consumer) ? evaluations_[consumer]
                                                       : Evaluations{{loop_of(consumer), 1}};
            if (!lines_up(consumer, array)) {
                own = {{consumer, total(own) * reads_per_element(consumer, array)}};
            }
            for (const auto& [loop, count] : own) {
                all[loop] = std::max(all[loop], count);
            }
        }
        return all;
    }

    // The points that follow a group's root share the loop of its stores, named by the first.
    [[nodiscard]] NodeId loop_of(NodeId member) const {
        const auto& members = fusion_.groups[fusion_.group_of.at(member)].members;
        return member == members[0] ? member : members[1];
    }

    [[nodiscard]] double reads_per_element(NodeId consumer, ArrayId array) const {
        const Form& form = g_.forms[consumer];
        if (form.kind != Form::point) {
            return form.hooks.reads;
        }
        const auto ratio = static_cast<double>(g_.count(g_.node(consumer).outputs[0])) /
                           static_cast<double>(std::max<int64_t>(g_.count(array), 1));
        // A gather from several arrays takes a part from each, unless it looks up indices.
        const bool joins = g_.node(consumer).inputs.size() > 1 && form.is(CLW_POINT_GATHER) &&
                           !can_fail(g_, consumer);
        return joins ? 1 : ratio;
    }

    void keep(NodeId id, const std::string& reason) {
        fusion_.reasons[g_.node(id).outputs[0]] = reason;
        start_group(g_, id, fusion_);
    }

    const FormedGraph& g_;
    const FusionOptions& options_;
    Fusion& fusion_;
    std::vector<Evaluations> evaluations_; ///< of each loose point
};

} // namespace

void place_loose_points(const FormedGraph& graph, const FusionOptions& options, Fusion& fusion) {
    Placer placer(graph, options, fusion);
    placer.place();
    placer.limit_inlining();
}

} // namespace clweave
