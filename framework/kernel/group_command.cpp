#include "kernel/group_command.hpp"

#include "kernel/fused_group.hpp"
#include "kernel/lengths.hpp"
#include "kernel/plugin_builder.hpp"
#include "kernel/stepping.hpp"
#include "kernel/tiled_points.hpp"

namespace clweave {
namespace {

// Kernels add offsets to indices before they compare them, so 32 bits get a margin.
constexpr int64_t most_narrow_index = int64_t{1} << 30;

// A group of the graph, restated for the code generator.
class GroupTranslation {
  public:
    GroupTranslation(const FormedGraph& graph, const Fusion& fusion, size_t index,
                     const Feedback& feedback)
        : g_(graph), fusion_(fusion), group_(fusion.groups[index]), index_(index) {
        command.root = group_.members[0];
        const Node& root = g_.node(command.root);
        if (g_.forms[command.root].kind == Form::point) {
            code.inputs.push_back(add_pulled(command.root));
            code.outputs.push_back(add_member(command.root, root.outputs[0], false));
        } else {
            add_anchor(root);
        }
        std::ranges::sort(command.nodes);
        command.nodes.erase(std::unique(command.nodes.begin(), command.nodes.end()),
                            command.nodes.end());
        const bool host_writes_kernel = g_.forms[command.root].as_point || group_.chain.lanes > 0;
        if (fusion.groups.size() == 1 && host_writes_kernel) {
            add_feedback(feedback);
        }
        add_parameters();
    }

    FusedGroup code;
    Command command;

  private:
    void add_anchor(const Node& root) {
        for (const ArrayId input : root.inputs) {
            code.inputs.push_back(pull(input));
        }
        for (const NodeId member : group_.members) {
            for (const ArrayId output : g_.node(member).outputs) {
                const bool is_anchor = member == command.root || member == group_.second;
                const int k = add_member(member, output, !is_anchor || group_.chain.lanes > 0);
                if (member == command.root) {
                    code.arrays[k].exposed =
                        !has_bit(g_.forms[member].hooks.outputs, code.outputs.size());
                    code.arrays[k].stored |= code.arrays[k].exposed;
                    code.outputs.push_back(k);
                } else if (member == group_.second) {
                    code.inputs.push_back(numbers_.at(g_.node(member).inputs[0]));
                    code.outputs = {k};
                }
            }
        }
    }

    int add(ArrayId id, FusedArray array) {
        array.type = g_.type(id);
        const Node& node = g_.node(g_.producer[id]);
        array.label = node.name();
        if (array.point && node.whole) {
            array.wholes = node.whole->inputs;
            array.wholes.insert(array.wholes.begin(), node.whole->output);
        }
        if (array.point && !array.point->failure.empty()) {
            command.failures.push_back(array.point->failure);
            command.failing_points.emplace(array.point->failure, g_.producer[id]);
        }
        code.arrays.push_back(std::move(array));
        ids_.push_back(id);
        return numbers_[id] = code.size() - 1;
    }

    std::vector<int> pull_inputs(NodeId node) {
        std::vector<int> inputs;
        for (const ArrayId input : g_.node(node).inputs) {
            inputs.push_back(pull(input));
        }
        return inputs;
    }

    int add_pulled(NodeId node) {
        FusedArray array{FusedArray::pulled};
        array.inputs = pull_inputs(node);
        array.point = g_.forms[node].as_point;
        array.order = read_order(g_, fusion_, node);
        command.nodes.push_back(node);
        return add(g_.node(node).outputs[0], std::move(array));
    }

    int pull(ArrayId id) {
        if (const auto known = numbers_.find(id); known != numbers_.end()) {
            return known->second;
        }
        const NodeId producer = g_.producer[id];
        if (g_.forms[producer].kind == Form::point && !fusion_.group_of.contains(producer)) {
            return add_pulled(producer);
        }
        command.reads.push_back(id);
        return add(id, {FusedArray::memory});
    }

    // `as_code` is false for an output that the kernel hands to a store hook.
    int add_member(NodeId node, ArrayId output, bool as_code) {
        const Form& form = g_.forms[node];
        FusedArray array{as_code && form.as_point ? FusedArray::pushed : FusedArray::produced};
        if (as_code) {
            const auto row = group_.chain.rows.find(node);
            array.inputs = pull_inputs(node);
            array.point = form.as_point;
            array.row = row != group_.chain.rows.end() ? row->second : nullptr;
            array.fold = array.row ? nullptr : form.as_fold;
        }
        array.stored = g_.graph.wanted.contains(output) ||
                       std::ranges::any_of(g_.consumers[output], [&](NodeId consumer) {
                           const auto group = fusion_.group_of.find(consumer);
                           return group == fusion_.group_of.end() || group->second != index_;
                       });
        command.nodes.push_back(node);
        const int k = add(output, std::move(array));
        code.arrays[k].frame = numbers_.at(group_.frames.at(output));
        return k;
    }

    // The kernel can run a loop's steps if it stores next values alone, each from its own rows.
    void add_feedback(const Feedback& feedback) {
        std::set<ArrayId> results;
        for (const auto& [carried, next] : feedback) {
            results.insert(next);
            if (numbers_.contains(carried) && numbers_.contains(next)) {
                code.feedback[numbers_.at(carried)] = numbers_.at(next);
            }
        }
        if (code.feedback.empty() || results != g_.graph.wanted || !stays_within_rows(code)) {
            code.feedback.clear();
        }
    }

    void add_parameters() {
        for (const auto [k, table] : code.parameters()) {
            if (table >= 0) {
                const auto data = std::make_shared<Table>(code[k].tables()[table]);
                command.buffers.push_back({KernelBuffer::table, 0, data, std::ssize(data->data)});
                continue;
            }
            command.buffers.push_back(
                {KernelBuffer::array, ids_[k], nullptr, code[k].type.bytes()});
            if (code[k].stored) {
                command.writes.push_back(ids_[k]);
            }
        }
        for (const auto& [carried, next] : code.feedback) {
            command.buffers.push_back({KernelBuffer::scratch, 0, nullptr, code[next].type.bytes()});
        }
        command.takes_steps = code.takes_steps();
        command.parameter_count = command.buffers.size();
        for (const FusedOffset& offset : code.offsets()) {
            command.offsets.push_back({ids_[offset.array], offset.axis, offset.is_length});
        }
    }

    const FormedGraph& g_;
    const Fusion& fusion_;
    const Group& group_;
    size_t index_;
    std::map<ArrayId, int> numbers_;
    std::vector<ArrayId> ids_;
};

void adopt(Command& command, const GeneratedKernel& generated) {
    command.programs.push_back(generated.kernel);
    if (!generated.note.empty()) {
        command.notes.push_back(generated.note);
    }
    command.enqueue = [groups = generated.groups, numbers = generated.arguments](clw_queue& queue) {
        Arena arena;
        const auto* arguments = arena.list(numbers, [&](const int64_t& number) {
            return arena.keep(clw_argument{sizeof(clw_argument), 0, &number, sizeof number});
        });
        const std::array<int64_t, 3> counts{groups, 1, 1};
        throw_if_failed(queue.launch(&queue, 0, counts.data(), numbers.size(), arguments));
    };
}

bool only_reshapes(const FormedGraph& graph, const Command& command) {
    return std::ranges::all_of(command.nodes,
                               [&](NodeId id) { return graph.forms[id].is(CLW_POINT_RESHAPE); });
}

Command group_command(const FormedGraph& graph, const Fusion& fusion, size_t index,
                      const PlanOptions& options) {
    GroupTranslation translation(graph, fusion, index, options.feedback);
    FusedGroup& code = translation.code;
    Command& command = translation.command;
    const Form& root = graph.forms[command.root];
    if (only_reshapes(graph, command)) {
        command.kind = Command::alias;
        return std::move(command);
    }
    if (std::ranges::all_of(code.outputs, [&](int k) { return code[k].type.count() == 0; })) {
        return std::move(command);
    }
    code.on_cpu = graph.device.kind == CLW_DEVICE_CPU;
    int64_t most_elements = 0;
    if (root.as_point) {
        const auto tiled = tiled_points_kernel(code, graph.device);
        code.loads_parts = !tiled && code.on_cpu && !is_complex(code[code.outputs[0]].type.dtype);
        adopt(command, tiled ? *tiled : points_kernel(code, graph.device));
    } else if (const int32_t lanes = fusion.groups[index].chain.lanes; lanes > 0) {
        code.shares_within_warps =
            graph.device.nvidia_capability != 0 && graph.device.simd_width % lanes == 0;
        adopt(command, rows_kernel(code, lanes, graph.device));
    } else {
        most_elements = prepare_command(graph, command, fusion.groups[index].second,
                                        memory_runs(graph, fusion, command.root));
    }
    for (const FusedArray& array : code.arrays) {
        most_elements = std::max(most_elements, array.type.count());
        for (const Shape& whole : command.offsets.empty() ? std::vector<Shape>() : array.wholes) {
            most_elements = std::max(most_elements, element_count(whole));
        }
    }
    if (!code.feedback.empty()) {
        command.runs_steps = true;
        command.notes.emplace_back("runs the loop's steps inside the kernel");
    }
    code.wide_indices = options.wide_indices || most_elements > most_narrow_index;
    for (KernelSource& program : command.programs) {
        program.source = assemble(code, program);
    }
    command.lengths = settle_lengths(command.programs, {.wide_indices = code.wide_indices,
                                                        .only_points = root.as_point != nullptr});
    return std::move(command);
}

} // namespace

std::vector<Command> group_commands(const FormedGraph& graph, const Fusion& fusion,
                                    const PlanOptions& options) {
    std::vector<Command> commands;
    for (size_t index = 0; index < fusion.groups.size(); ++index) {
        commands.push_back(group_command(graph, fusion, index, options));
    }
    return commands;
}

} // namespace clweave
