// The first pass of fusion: nodes join the kernels of their producers.
#include "fuse/grouping.hpp"
#include "fuse/memory_order.hpp"

namespace clweave {
namespace {

// A limit on a kernel's text and parameters; OpenCL promises room for 128 pointers.
constexpr size_t most_members = 48;
// A kernel computes again the rows that overlap its first, which must be few beside the rest.
constexpr int64_t most_overlapping_rows = 16;
constexpr int64_t rows_for_each_overlapping = 4;

class Joiner {
  public:
    Joiner(const FormedGraph& graph, const FusionOptions& options,
           const std::set<NodeId>& apart_from_rows)
        : g_(graph), options_(options), apart_from_rows_(apart_from_rows) {}

    Fusion run() {
        for (NodeId id = 0; id < g_.forms.size(); ++id) {
            const Form::Kind kind = g_.forms[id].kind;
            if ((kind == Form::point || kind == Form::compute) && !join_a_producer(id) &&
                kind == Form::compute) {
                start_group(g_, id, fusion_);
            }
        }
        return std::move(fusion_);
    }

  private:
    [[nodiscard]] std::string title(NodeId id) const { return stage_title(g_, id); }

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
        std::map<size_t, std::vector<ArrayId>, std::greater<>> latest_first;
        for (const ArrayId input : g_.node(id).inputs) {
            if (const auto at = fusion_.group_of.find(g_.producer[input]);
                at != fusion_.group_of.end()) {
                latest_first[at->second].push_back(input);
            }
        }
        bool joined = false;
        for (const auto& [index, inputs] : latest_first) {
            const auto refusal = joined ? cat(title(id), " is in the kernel of its other input")
                                        : try_to_join(id, fusion_.groups[index], inputs[0]);
            if (refusal.empty()) {
                fusion_.groups[index].members.push_back(id);
                fusion_.group_of[id] = index;
                joined = true;
                continue;
            }
            for (const ArrayId input : inputs) {
                fusion_.reasons.emplace(input, refusal);
            }
        }
        return joined;
    }

    // Records the node's frame in the group and returns "", or returns why it cannot join.
    std::string try_to_join(NodeId id, Group& group, ArrayId input) {
        const ArrayId frame = group.frames.at(input);
        if (auto refusal = refusal_of_any_form(id, group, input); !refusal.empty()) {
            return refusal;
        }
        if (g_.forms[id].kind == Form::compute) {
            auto refusal = join_rows(id, group, frame);
            return !refusal.empty() && join_as_pair(id, group, frame) ? "" : refusal;
        }
        if (is_overlap(id)) {
            return join_overlap(id, group, frame);
        }
        return g_.forms[id].is(CLW_POINT_GATHER) ? join_scatter(id, group)
                                                 : join_value(id, group, frame);
    }

    [[nodiscard]] std::string refusal_of_any_form(NodeId id, const Group& group,
                                                  ArrayId input) const {
        const NodeId root = group.members[0];
        const ArrayId frame = group.frames.at(input);
        for (const NodeId either : {id, root}) {
            if (auto reason = isolation(g_, options_, either); !reason.empty()) {
                return reason;
            }
        }
        const auto& ports = g_.node(root).outputs;
        if (g_.producer[frame] == root &&
            !has_bit(g_.forms[root].hooks.outputs,
                     std::ranges::find(ports, frame) - ports.begin())) {
            return cat(title(root), " writes memory itself");
        }
        if (can_fail(g_, id)) {
            return cat(title(id), " can fail, so it joins no earlier kernel");
        }
        if (group.members.size() >= most_members) {
            return "the kernel would grow too large";
        }
        if (g_.count(input) == 0 || g_.count(g_.node(id).outputs[0]) == 0) {
            return cat(title(id), " has an empty input or result");
        }
        std::set<NodeId> seen;
        for (const ArrayId other : g_.node(id).inputs) {
            const auto inside = group.frames.find(other);
            if (inside != group.frames.end()
                    ? inside->second != frame
                    : depends_on(g_.producer[other], fusion_.group_of.at(root), seen)) {
                return cat(title(id), " also needs other elements of this kernel's results");
            }
        }
        return "";
    }

    std::string join_scatter(NodeId id, Group& group) const {
        const Node& node = g_.node(id);
        if (g_.forms[id].as_point->scatter.empty() || node.inputs.size() != 1) {
            return cat(title(id), " gathers from it, which needs it whole");
        }
        // The input is then in memory anyway, or computed for the others, and a gather is free.
        if (g_.consumers[node.inputs[0]].size() > 1) {
            return cat(title(id), " reorders it, and is not its only reader");
        }
        if (is_faster_apart(g_, fusion_, id, group)) {
            return cat(title(id), " permutes it, which is faster apart");
        }
        group.frames[node.outputs[0]] = node.outputs[0];
        return "";
    }

    std::string join_overlap(NodeId id, Group& group, ArrayId frame) const {
        const Node& node = g_.node(id);
        const ArrayType input = g_.type(node.inputs[0]);
        // A chunk decides like the whole job, by whose plan its memory was reckoned.
        const Shape& shape = node.whole ? node.whole->inputs[0] : input.shape;
        const int64_t hop = g_.forms[id].as_point->overlap_hop;
        if (!in_rows(group, frame) || shape.size() < 2 ||
            shape.back() < std::max<int64_t>(hop, 2) ||
            input.count() != row_count(group) * shape.back() ||
            input.shape.back() != shape.back()) {
            return cat(title(id), " gathers from it, which needs it whole");
        }
        if (const int64_t lead = ceil_div(shape.back(), hop) - 1;
            lead >= most_overlapping_rows ||
            lead * rows_for_each_overlapping > shape[shape.size() - 2]) {
            return cat(title(id), " overlaps too many of its rows");
        }
        auto refusal = combines_rows(group) ? second_combination(id) : extend_chain(group, id);
        if (refusal.empty()) {
            group.frames[node.outputs[0]] = node.outputs[0];
        }
        return refusal;
    }

    std::string join_value(NodeId id, Group& group, ArrayId frame) {
        const Node& node = g_.node(id);
        const ArrayType output = g_.type(node.outputs[0]);
        bool broadcasts = false;
        for (const ArrayId input : node.inputs) {
            if (group.frames.contains(input) && g_.count(input) != output.count()) {
                broadcasts = true;
                if (!in_rows(group, frame) || !spreads_along_rows(group, g_.type(input), output)) {
                    return cat(title(id), " broadcasts it");
                }
            }
        }
        if (broadcasts && apart_from_rows_.contains(id)) {
            return cat(title(id), " broadcasts it, to a result that could not stay on chip");
        }
        if (broadcasts || (group.chain.lanes > 0 && in_rows(group, frame))) {
            if (auto refusal = extend_chain(group, id); !refusal.empty()) {
                return refusal;
            }
        }
        group.frames[node.outputs[0]] = frame;
        return "";
    }

    std::string join_rows(NodeId id, Group& group, ArrayId frame) {
        const Node& node = g_.node(id);
        const Form& form = g_.forms[id];
        if (!form.has_row && !form.as_fold) {
            const bool same_stage = g_.node(g_.producer[frame]).origin == node.origin;
            return cat(title(id),
                       same_stage ? " goes on in another kernel" : " needs a kernel of its own");
        }
        if (!in_rows(group, frame)) {
            return cat(title(g_.producer[frame]), " does not leave it in rows on chip, for ",
                       title(id), " to take");
        }
        const ArrayType input = g_.type(node.inputs[0]);
        const int64_t length = input.count() / row_count(group);
        const bool folds = form.as_fold && form.as_fold->inner == length;
        if (folds && combines_rows(group)) {
            return second_combination(id);
        }
        if (!folds && (!form.has_row || input.shape.back() != length)) {
            return cat(title(id), " does not work on the rows of ", title(group.members[0]));
        }
        auto refusal = extend_chain(group, id, !folds);
        if (refusal.empty()) {
            group.frames[node.outputs[0]] = folds ? node.outputs[0] : frame;
        }
        return refusal;
    }

    // Whether a row or a fold takes the node's result, directly or through value points.
    [[nodiscard]] bool feeds_rows(NodeId id, std::set<NodeId>& seen) const {
        return std::ranges::any_of(g_.consumers[g_.node(id).outputs[0]], [&](NodeId reader) {
            const Form& form = g_.forms[reader];
            return form.has_row || form.as_fold ||
                   (form.is(CLW_POINT_VALUE) && seen.insert(reader).second &&
                    feeds_rows(reader, seen));
        });
    }

    bool join_as_pair(NodeId id, Group& group, ArrayId frame) const {
        const NodeId root = group.members[0];
        // A chunk's stage that was a row in the whole job must stay one, to round in the same way.
        // A chain of rows also saves more than a pair does.
        std::set<NodeId> seen;
        const bool stays_a_row =
            g_.forms[id].has_row && (g_.node(id).whole || feeds_rows(id, seen));
        if (group.second || group.chain.lanes > 0 || stays_a_row ||
            frame != g_.node(root).outputs[0] || !g_.accepts_pair(root, id)) {
            return false;
        }
        group.second = id;
        group.frames[g_.node(id).outputs[0]] = g_.node(id).outputs[0];
        return true;
    }

    [[nodiscard]] bool in_rows(const Group& group, ArrayId frame) const {
        const NodeId root = group.members[0];
        return g_.forms[root].has_row && !group.second && frame == g_.node(root).outputs[0] &&
               g_.count(g_.node(root).inputs[0]) > 0;
    }

    [[nodiscard]] bool is_fold(const Group& group, NodeId id) const {
        return id != group.members[0] && g_.forms[id].as_fold && !group.chain.rows.contains(id);
    }

    [[nodiscard]] bool is_overlap(NodeId id) const {
        return g_.forms[id].is(CLW_POINT_GATHER) && g_.forms[id].as_point->overlap_hop > 0 &&
               g_.node(id).inputs.size() == 1;
    }

    [[nodiscard]] bool combines_rows(const Group& group) const {
        return std::ranges::any_of(group.members,
                                   [&](NodeId id) { return is_fold(group, id) || is_overlap(id); });
    }

    [[nodiscard]] std::string second_combination(NodeId id) const {
        return cat(title(id), " would be the kernel's second running reduction");
    }

    // What an overlap among the members or the newcomer carries from one row to the next.
    [[nodiscard]] int64_t carried_bytes(const Group& group, NodeId newcomer) const {
        const auto found =
            std::ranges::find_if(group.members, [&](NodeId m) { return is_overlap(m); });
        const NodeId id = found != group.members.end() ? *found : newcomer;
        if (!is_overlap(id)) {
            return 0;
        }
        const ArrayType input = g_.type(g_.node(id).inputs[0]);
        return (input.shape.back() - g_.forms[id].as_point->overlap_hop) * size_of(input.dtype);
    }

    [[nodiscard]] int64_t row_count(const Group& group) const {
        const ArrayType input = g_.type(g_.node(group.members[0]).inputs[0]);
        return input.count() / input.shape.back();
    }

    // One value for each row may spread along it, but no further than the lanes already reach.
    [[nodiscard]] bool spreads_along_rows(const Group& group, const ArrayType& from,
                                          const ArrayType& to) const {
        int64_t most = g_.count(g_.node(group.members[0]).inputs[0]);
        for (const auto& entry : group.chain.rows) {
            most = std::max(most, g_.count(g_.node(entry.first).outputs[0]));
        }
        return from.count() == row_count(group) && (from.rank() == 0 || from.shape.back() == 1) &&
               to.count() == from.count() * to.shape.back() && to.count() <= most;
    }

    // What a row keeps on chip beside the running stage's own data: a fold's totals, and each
    // result that is used again after a later row stage.
    [[nodiscard]] int64_t held_bytes(const Group& group, NodeId newcomer, bool is_row) const {
        auto members = group.members;
        members.push_back(newcomer);
        std::map<ArrayId, std::set<ArrayId>> sources; // the row results behind each array
        std::set<ArrayId> held;
        ArrayId latest = 0;
        int64_t bytes = 0;
        for (const NodeId id : members) {
            const Node& node = g_.node(id);
            std::set<ArrayId> used;
            for (const ArrayId input : node.inputs) {
                used.insert(sources[input].begin(), sources[input].end());
            }
            std::ranges::remove_copy(used, std::inserter(held, held.end()), latest);
            if (g_.forms[id].kind == Form::point) {
                sources[node.outputs[0]] =
                    g_.forms[id].is(CLW_POINT_GATHER) ? std::set<ArrayId>() : used;
            } else if (id == newcomer ? is_row : !is_fold(group, id)) {
                latest = node.outputs[0];
                sources[latest] = {latest};
            } else {
                bytes += g_.forms[id].as_fold->inner * size_of(g_.type(node.outputs[0]).dtype);
            }
        }
        for (const ArrayId array : held) {
            bytes += g_.type(array).bytes() / row_count(group);
        }
        return bytes;
    }

    // Makes room for a node in the group's chain of rows, or returns why there is none.
    std::string extend_chain(Group& group, NodeId id, bool is_row = false) const {
        std::set<NodeId> stages{group.members[0]};
        for (const auto& entry : group.chain.rows) {
            stages.insert(entry.first);
        }
        if (is_row) {
            stages.insert(id);
        }
        if (!options_.in_loop && reduces_a_signal(g_, group.members[0])) {
            return "chained on chip, each length of signal would need a program of its own";
        }
        const Kept held{held_bytes(group, id, is_row), carried_bytes(group, id)};
        if (!is_row && group.chain.lanes > 0) {
            return check_resources(g_, group.chain, held);
        }
        RowChain chain = negotiate_rows(g_, {stages.begin(), stages.end()}, held, options_.in_loop);
        if (!chain.refusal.empty()) {
            return chain.refusal;
        }
        group.chain = std::move(chain);
        return "";
    }

    const FormedGraph& g_;
    const FusionOptions& options_;
    const std::set<NodeId>& apart_from_rows_;
    Fusion fusion_;
};

} // namespace

Fusion join_producers(const FormedGraph& graph, const FusionOptions& options,
                      const std::set<NodeId>& apart_from_rows) {
    return Joiner(graph, options, apart_from_rows).run();
}

} // namespace clweave
