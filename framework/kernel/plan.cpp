#include "kernel/plan.hpp"

#include "core/system.hpp"
#include "device/buffer_pool.hpp"
#include "graph/expansion.hpp"
#include "kernel/group_command.hpp"

#include <utility>

namespace clweave {
namespace {

Command host_command(const Node& node, NodeId id) {
    return {
        node.is_sink() ? Command::download : Command::upload, id, {id}, node.inputs, node.outputs};
}

// Puts each command after those that write what it reads. Uploads come first and downloads last, so
// that the kernels run back to back.
std::vector<Command> in_running_order(std::vector<Command> commands) {
    std::ranges::sort(commands, {}, [](const Command& command) {
        return std::pair(command.kind == Command::alias ? Command::kernels : command.kind,
                         command.root);
    });
    std::map<ArrayId, size_t> writer;
    for (size_t k = 0; k < commands.size(); ++k) {
        for (const ArrayId array : commands[k].writes) {
            writer[array] = k;
        }
    }
    std::vector<Command> ordered;
    std::vector<bool> placed(commands.size());
    const std::function<void(size_t)> place = [&](size_t k) {
        if (!placed[k]) {
            placed[k] = true;
            for (const ArrayId array : commands[k].reads) {
                place(writer.at(array));
            }
            ordered.push_back(std::move(commands[k]));
        }
    };
    for (size_t k = 0; k < commands.size(); ++k) {
        place(k);
    }
    return ordered;
}

void mark_lifetimes(Plan& plan) {
    std::set<ArrayId> later = plan.graph.wanted;
    for (const Command& command : plan.commands) {
        if (command.kind == Command::upload && !plan.feedback.empty()) {
            later.insert(command.writes.begin(), command.writes.end());
        }
    }
    for (auto command = plan.commands.rbegin(); command != plan.commands.rend(); ++command) {
        for (const auto* arrays : {&command->reads, &command->writes}) {
            std::ranges::copy_if(*arrays, std::back_inserter(command->frees),
                                 [&](ArrayId array) { return later.insert(array).second; });
        }
    }
}

int64_t bytes_of(const Command& command, KernelBuffer::Kind kind) {
    int64_t bytes = 0;
    for (const KernelBuffer& buffer : command.buffers) {
        bytes += buffer.kind == kind ? BufferPool::rounded(buffer.bytes) : 0;
    }
    return bytes;
}

int64_t peak_bytes(const Plan& plan) {
    int64_t live = 0;
    int64_t peak = 0;
    int64_t tables = BufferPool::rounded(0); // The status word.
    std::map<ArrayId, std::shared_ptr<int64_t>> held;
    for (const Command& command : plan.commands) {
        for (const ArrayId array : command.writes) {
            if (command.kind == Command::alias) {
                held[array] = held.at(command.reads[0]);
            } else {
                held[array] =
                    std::make_shared<int64_t>(BufferPool::rounded(plan.allocated[array].bytes()));
                live += std::min(*held[array], INT64_MAX / 2 - live);
            }
        }
        peak = std::max(peak, live + bytes_of(command, KernelBuffer::scratch));
        tables += bytes_of(command, KernelBuffer::table);
        for (const ArrayId array : command.frees) {
            live -= held.at(array).use_count() == 1 ? std::min(*held[array], live) : 0;
            held.erase(array);
        }
    }
    // A run of several steps keeps its first values, so that it can be tried again.
    for (const auto& [carried, next] : plan.steps_in_kernel ? Feedback() : plan.feedback) {
        peak += std::min(BufferPool::rounded(plan.allocated[next].bytes()), INT64_MAX / 2 - peak);
    }
    return peak + tables;
}

} // namespace

Error Plan::locate(const Command& command, const Error& error) const {
    if (const auto point = command.failing_points.find(error.what());
        point != command.failing_points.end()) {
        return graph.nodes[point->second].origin->locate(error);
    }
    const Origin& root = *graph.nodes[command.root].origin;
    std::map<StageNumber, std::string> others;
    for (const NodeId id : command.nodes) {
        others[graph.nodes[id].origin->full_number()] = graph.nodes[id].origin->title();
    }
    others.erase(root.full_number());
    std::string fused;
    for (const auto& entry : others) {
        fused += cat(fused.empty() ? "fused with " : ", ", entry.second);
    }
    if (fused.empty() || error.place.line > 0) {
        return root.locate(error);
    }
    return root.locate(Error(error.status, cat(fused, ": ", error.what())).caused_by(error.cause));
}

std::string Plan::title(const Command& command) const {
    std::vector<std::string> names;
    const Origin* last = nullptr;
    for (const NodeId id : command.nodes) {
        if (const Origin* origin = graph.nodes[id].origin.get();
            std::exchange(last, origin) != origin) {
            names.push_back(origin->operation);
        }
    }
    return join(names);
}

Plan make_plan(Graph graph, const Device& device, const PlanOptions& options) {
    graph.prune();
    Plan plan{options.expanded ? std::move(graph) : expand_graph(graph, device)};
    plan.graph.prune();
    const FormedGraph formed(plan.graph, device);
    for (ArrayId array = 0; array < plan.graph.arrays.size(); ++array) {
        plan.allocated.push_back(formed.type(array));
    }
    const Fusion fusion = fuse(formed, options.fusion);
    std::vector<Command> commands = group_commands(formed, fusion, options);
    plan.feedback = options.feedback;
    plan.steps_in_kernel = std::ranges::any_of(commands, &Command::runs_steps);
    for (NodeId id = 0; id < formed.forms.size(); ++id) {
        if (formed.forms[id].kind <= Form::sink) {
            commands.push_back(host_command(formed.node(id), id));
        }
    }
    plan.commands = in_running_order(std::move(commands));
    plan.reasons = fusion.reasons;
    mark_lifetimes(plan);
    plan.peak_bytes = peak_bytes(plan);
    return plan;
}

std::optional<Error> lack_of_memory(const Plan& plan, const Device& device) {
    const Command* largest = nullptr;
    int64_t most = -1;
    for (const Command& command : plan.commands) {
        int64_t bytes = 0;
        for (const KernelBuffer& buffer : command.buffers) {
            bytes = std::max(bytes, buffer.kind == KernelBuffer::array ? 0 : buffer.bytes);
        }
        for (const ArrayId array : command.writes) {
            bytes = std::max(bytes, plan.allocated[array].bytes());
        }
        largest = bytes > most ? &command : largest;
        most = std::max(most, bytes);
    }
    const auto refusal = [&](const auto&... parts) {
        return plan.locate(*largest, failure(parts..., "; use a smaller input, a larger --memory ",
                                             "or another device")
                                         .caused_by(Error::Cause::memory));
    };
    if (largest != nullptr && plan.peak_bytes > device.memory_bytes) {
        return refusal("the job needs ", byte_text(plan.peak_bytes), " at once, and may use ",
                       byte_text(device.memory_bytes), " of ", device.name);
    }
    if (largest != nullptr && most > device.max_buffer_bytes) {
        return refusal("needs a buffer of ", byte_text(most), ", and the largest on ", device.name,
                       " is ", byte_text(device.max_buffer_bytes));
    }
    return std::nullopt;
}

} // namespace clweave
