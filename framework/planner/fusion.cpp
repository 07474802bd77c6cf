#include "planner/fusion.hpp"

namespace clweave {
namespace {

// About this many instructions hide behind one element's trip to memory and back.
constexpr double memory_trip_cost = 48;
// Limits on a kernel's text and parameters; OpenCL promises room for 128 pointers.
constexpr size_t most_members = 48;
constexpr int64_t most_inlined_points = 96;

class Fuser {
  public:
    Fuser(const FormedGraph& graph, const FusionOptions& options) : g_(graph), options_(options) {}

    Fusion run() {
        for (NodeId id = 0; id < g_.forms.size(); ++id) {
            const Form::Kind kind = g_.forms[id].kind;
            if ((kind == Form::point || kind == Form::compute) && !join_a_producer(id) &&
                kind == Form::compute) {
                start_group(id);
            }
        }
        place_loose_points();
        limit_inlining();
        return std::move(fusion_);
    }

  private:
    [[nodiscard]] bool is_loose_point(NodeId id) const {
        return g_.forms[id].kind == Form::point && !fusion_.group_of.contains(id);
    }

    // Why a node can share no kernel, or "".
    [[nodiscard]] std::string isolation(NodeId id) const {
        if (!options_.enabled) {
            return "fusion is off";
        }
        return options_.apart.contains(g_.node(id).origin->number)
                   ? "the fused kernel did not build"
                   : "";
    }

    // Fused, a point would see only the elements that its consumers read.
    [[nodiscard]] bool must_see_everything(NodeId id) const {
        return g_.forms[id].as_point && !g_.forms[id].as_point->failure.empty();
    }

    void start_group(NodeId root) {
        Group group{{root}};
        for (const ArrayId output : g_.node(root).outputs) {
            group.frames[output] = output;
        }
        fusion_.group_of[root] = fusion_.groups.size();
        fusion_.groups.push_back(std::move(group));
    }

    // Whether a node needs, by any path through nodes and whole groups, a result of the group.
    bool depends_on(NodeId id, size_t group, std::set<NodeId>& seen) const {
        const auto own = fusion_.group_of.find(id);
        if (own != fusion_.group_of.end() && own->second == group) {
            return true;
        }
        if (!seen.insert(id).second) {
            return false;
        }
        const auto together =
            own == fusion_.group_of.end() ? std::vector{id} : fusion_.groups[own->second].members;
        seen.insert(together.begin(), together.end());
        return std::ranges::any_of(together, [&](NodeId member) {
            return std::ranges::any_of(g_.node(member).inputs, [&](ArrayId input) {
                return depends_on(g_.producer[input], group, seen);
            });
        });
    }

    bool join_a_producer(NodeId id) {
        std::map<size_t, ArrayId, std::greater<>> latest_first;
        for (const ArrayId input : g_.node(id).inputs) {
            if (const auto at = fusion_.group_of.find(g_.producer[input]);
                at != fusion_.group_of.end()) {
                latest_first.emplace(at->second, input);
            }
        }
        for (const auto& [index, input] : latest_first) {
            const auto refusal = try_to_join(id, index, input);
            if (refusal.empty()) {
                fusion_.groups[index].members.push_back(id);
                fusion_.group_of[id] = index;
                return true;
            }
            fusion_.reasons.emplace(input, refusal);
        }
        return false;
    }

    // Records the node's frame in the group and returns "", or returns why it cannot join.
    std::string try_to_join(NodeId id, size_t index, ArrayId input) {
        Group& group = fusion_.groups[index];
        const NodeId root = group.members[0];
        const Node& node = g_.node(id);
        const ArrayId frame = group.frames.at(input);
        const auto port =
            std::ranges::find(g_.node(root).outputs, frame) - g_.node(root).outputs.begin();
        if (const auto reason = isolation(id) + isolation(root); !reason.empty()) {
            return isolation(id).empty() ? isolation(root) : isolation(id);
        }
        if (g_.producer[frame] == root && !has_bit(g_.forms[root].hooks.outputs, port)) {
            return cat(g_.node(root).name(), " writes memory itself");
        }
        if (must_see_everything(id)) {
            return cat(node.name(), " can fail, so it has its own kernel");
        }
        if (group.members.size() >= most_members || g_.count(input) == 0 ||
            g_.count(node.outputs[0]) == 0) {
            return "the group is full, or an array is empty";
        }
        std::set<NodeId> seen;
        for (const ArrayId other : node.inputs) {
            const auto inside = group.frames.find(other);
            if (inside != group.frames.end() ? inside->second != frame
                                             : depends_on(g_.producer[other], index, seen)) {
                return cat(node.name(), " also needs elements that come later");
            }
        }
        return g_.forms[id].kind == Form::point ? join_point(id, group, frame)
                                                : join_rows(id, group, frame);
    }

    std::string join_point(NodeId id, Group& group, ArrayId frame) {
        const Node& node = g_.node(id);
        const Point& point = *g_.forms[id].as_point;
        const ArrayType output = g_.type(node.outputs[0]);
        if (point.form == CLW_POINT_GATHER) {
            // With other readers the input is in memory anyway, and a gather from there is free.
            if (point.scatter.empty() || node.inputs.size() != 1 ||
                g_.consumers[node.inputs[0]].size() > 1) {
                return cat(node.name(), " reads it in another order");
            }
            group.frames[node.outputs[0]] = node.outputs[0];
            return "";
        }
        bool broadcasts = false;
        for (const ArrayId input : node.inputs) {
            if (group.frames.contains(input) && g_.count(input) != output.count()) {
                const ArrayType type = g_.type(input);
                broadcasts = true;
                if (!in_rows(group, frame) || type.count() != row_count(group) ||
                    (type.rank() > 0 && type.shape.back() != 1) ||
                    output.count() != type.count() * output.shape.back()) {
                    return cat(node.name(), " broadcasts it");
                }
            }
        }
        if (broadcasts) {
            if (auto refusal =
                    extend_chain(group, {}, output.shape.back() * size_of(output.dtype) / 4);
                !refusal.empty()) {
                return refusal;
            }
        }
        group.frames[node.outputs[0]] = frame;
        return "";
    }

    [[nodiscard]] bool in_rows(const Group& group, ArrayId frame) const {
        const NodeId root = group.members[0];
        return g_.forms[root].has_row && frame == g_.node(root).outputs[0] &&
               g_.count(g_.node(root).inputs[0]) > 0;
    }

    [[nodiscard]] int64_t row_count(const Group& group) const {
        const ArrayType input = g_.type(g_.node(group.members[0]).inputs[0]);
        return input.count() / input.shape.back();
    }

    std::string join_rows(NodeId id, Group& group, ArrayId frame) {
        const Node& node = g_.node(id);
        const Form& form = g_.forms[id];
        const auto apart = cat(g_.node(group.members[0]).name(), " and ", node.name(),
                               " each need their own kernel");
        if (!in_rows(group, frame) || (!form.has_row && !form.as_fold)) {
            return apart;
        }
        const ArrayType input = g_.type(node.inputs[0]);
        const int64_t length = input.count() / row_count(group);
        const bool has_fold = std::ranges::any_of(group.members, [&](NodeId member) {
            return member != group.members[0] && g_.forms[member].as_fold &&
                   !group.chain.rows.contains(member);
        });
        const bool folds = form.as_fold && form.as_fold->inner == length && !has_fold;
        if (!folds && (!form.has_row || input.shape.back() != length)) {
            return apart;
        }
        auto refusal =
            folds ? extend_chain(group, {}, length * size_of(g_.type(node.outputs[0]).dtype))
                  : extend_chain(group, {id}, 0);
        if (refusal.empty()) {
            group.frames[node.outputs[0]] = folds ? node.outputs[0] : frame;
        }
        return refusal;
    }

    std::string extend_chain(Group& group, const std::vector<NodeId>& more, int64_t held_bytes) {
        std::set<NodeId> stages(more.begin(), more.end());
        stages.insert(group.members[0]);
        for (const auto& entry : group.chain.rows) {
            stages.insert(entry.first);
        }
        RowChain chain = negotiate_rows(g_, {stages.begin(), stages.end()}, held_bytes);
        if (!chain.refusal.empty()) {
            return chain.refusal;
        }
        group.chain = std::move(chain);
        return "";
    }

    // Why a consumer cannot compute the array inside its own kernel, or "".
    [[nodiscard]] std::string cannot_pull(NodeId consumer, ArrayId array) const {
        const Form& form = g_.forms[consumer];
        const Node& node = g_.node(consumer);
        if (form.kind == Form::sink) {
            return cat(node.name(), " runs on the host");
        }
        for (size_t port = 0; port < node.inputs.size(); ++port) {
            if (form.kind == Form::compute && node.inputs[port] == array &&
                !has_bit(form.hooks.inputs, port)) {
                return cat(node.name(), " reads memory itself");
            }
        }
        return isolation(consumer);
    }

    // The arithmetic of a point and of the value points that it would take along.
    [[nodiscard]] std::vector<double> chain_costs() const {
        std::vector<double> costs(g_.forms.size());
        for (NodeId id = 0; id < costs.size(); ++id) {
            if (is_loose_point(id)) {
                costs[id] = g_.forms[id].as_point->cost;
                const std::set<ArrayId> inputs(g_.node(id).inputs.begin(),
                                               g_.node(id).inputs.end());
                for (const ArrayId input : inputs) {
                    const bool aligned = g_.forms[id].is(CLW_POINT_VALUE) &&
                                         g_.count(input) == g_.count(g_.node(id).outputs[0]);
                    costs[id] += aligned ? costs[g_.producer[input]] : 0;
                }
            }
        }
        return costs;
    }

    // From the sinks back, each point either goes to memory or is computed wherever it is read.
    void place_loose_points() {
        const auto costs = chain_costs();
        std::vector<double> evaluations(g_.forms.size(), 1); // of each element
        for (NodeId id = g_.forms.size(); id-- > 0;) {
            if (!is_loose_point(id)) {
                continue;
            }
            const ArrayId array = g_.node(id).outputs[0];
            std::string reason =
                g_.graph.wanted.contains(array) ? "the host needs it" : isolation(id);
            std::map<std::pair<bool, size_t>, double> reads; // by kernel, which computes it once
            for (const NodeId consumer : g_.consumers[array]) {
                reason = reason.empty() ? cannot_pull(consumer, array) : reason;
                const auto group = fusion_.group_of.find(consumer);
                double& most =
                    reads[group == fusion_.group_of.end() ? std::pair(false, consumer)
                                                          : std::pair(true, group->second)];
                most = std::max(most, evaluations[consumer] * reads_per_element(consumer, array));
            }
            double total = 0;
            for (const auto& entry : reads) {
                total += entry.second;
            }
            if (reason.empty() && must_see_everything(id)) {
                reason = cat(g_.node(id).name(), " can fail, so it must see every element");
            }
            if (reason.empty() && costs[id] * (total - 1) > memory_trip_cost) {
                reason = cat("each element is read ", std::llround(total),
                             " times, and costs more to compute than to keep");
            }
            if (reason.empty()) {
                evaluations[id] = total;
            } else {
                keep(id, reason);
            }
        }
    }

    [[nodiscard]] double reads_per_element(NodeId consumer, ArrayId array) const {
        const Form& form = g_.forms[consumer];
        if (form.kind != Form::point) {
            return form.hooks.reads;
        }
        const auto ratio = static_cast<double>(g_.count(g_.node(consumer).outputs[0])) /
                           static_cast<double>(std::max<int64_t>(g_.count(array), 1));
        return g_.node(consumer).inputs.size() > 1 && form.is(CLW_POINT_GATHER) ? 1 : ratio;
    }

    void keep(NodeId id, const std::string& reason) {
        fusion_.reasons[g_.node(id).outputs[0]] = reason;
        start_group(id);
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

    const FormedGraph& g_;
    const FusionOptions& options_;
    Fusion fusion_;
};

} // namespace

Fusion fuse(const FormedGraph& graph, const FusionOptions& options) {
    return Fuser(graph, options).run();
}

} // namespace clweave
