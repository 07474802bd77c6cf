#include "kernel/plan.hpp"

#include "core/system.hpp"
#include "device/buffer_pool.hpp"
#include "graph/expansion.hpp"
#include "kernel/kernel_step.hpp"

#include <utility>

namespace clweave {
namespace {

Step host_step(const Node& node, NodeId id) {
    return {node.is_sink() ? Step::download : Step::upload, id, {id}, node.inputs, node.outputs};
}

// Puts each step after those that write what it reads. Uploads come first and downloads last, so
// that the kernels run back to back.
std::vector<Step> in_running_order(std::vector<Step> steps) {
    std::ranges::sort(steps, {}, [](const Step& step) {
        return std::pair(step.kind == Step::alias ? Step::kernels : step.kind, step.root);
    });
    std::map<ArrayId, size_t> writer;
    for (size_t k = 0; k < steps.size(); ++k) {
        for (const ArrayId array : steps[k].writes) {
            writer[array] = k;
        }
    }
    std::vector<Step> ordered;
    std::vector<bool> placed(steps.size());
    const std::function<void(size_t)> place = [&](size_t k) {
        if (!placed[k]) {
            placed[k] = true;
            for (const ArrayId array : steps[k].reads) {
                place(writer.at(array));
            }
            ordered.push_back(std::move(steps[k]));
        }
    };
    for (size_t k = 0; k < steps.size(); ++k) {
        place(k);
    }
    return ordered;
}

void mark_lifetimes(Plan& plan) {
    std::set<ArrayId> later = plan.graph.wanted;
    for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
        for (const auto* arrays : {&step->reads, &step->writes}) {
            std::ranges::copy_if(*arrays, std::back_inserter(step->frees),
                                 [&](ArrayId array) { return later.insert(array).second; });
        }
    }
}

int64_t bytes_of(const Step& step, StepBuffer::Kind kind) {
    int64_t bytes = 0;
    for (const StepBuffer& buffer : step.buffers) {
        bytes += buffer.kind == kind ? BufferPool::rounded(buffer.bytes) : 0;
    }
    return bytes;
}

int64_t peak_bytes(const Plan& plan) {
    int64_t live = 0;
    int64_t peak = 0;
    int64_t tables = BufferPool::rounded(0); // The status word.
    std::map<ArrayId, std::shared_ptr<int64_t>> held;
    for (const Step& step : plan.steps) {
        for (const ArrayId array : step.writes) {
            if (step.kind == Step::alias) {
                held[array] = held.at(step.reads[0]);
            } else {
                held[array] =
                    std::make_shared<int64_t>(BufferPool::rounded(plan.allocated[array].bytes()));
                live += std::min(*held[array], INT64_MAX / 2 - live);
            }
        }
        peak = std::max(peak, live + bytes_of(step, StepBuffer::scratch));
        tables += bytes_of(step, StepBuffer::table);
        for (const ArrayId array : step.frees) {
            live -= held.at(array).use_count() == 1 ? std::min(*held[array], live) : 0;
            held.erase(array);
        }
    }
    return peak + tables;
}

} // namespace

Error Plan::locate(const Step& step, const Error& error) const {
    const Origin& root = *graph.nodes[step.root].origin;
    std::map<int, std::string> others;
    for (const NodeId id : step.nodes) {
        others[graph.nodes[id].origin->number] = graph.nodes[id].origin->title();
    }
    others.erase(root.number);
    std::string fused;
    for (const auto& entry : others) {
        fused += cat(fused.empty() ? "fused with " : ", ", entry.second);
    }
    if (fused.empty() || error.place.line > 0) {
        return root.locate(error);
    }
    return root.locate(Error(error.status, cat(fused, ": ", error.what())).caused_by(error.cause));
}

std::string Plan::title(const Step& step) const {
    std::vector<std::string> names;
    const Origin* last = nullptr;
    for (const NodeId id : step.nodes) {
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
    std::vector<Step> steps = kernel_steps(formed, fusion, options.wide_indices);
    for (NodeId id = 0; id < formed.forms.size(); ++id) {
        if (formed.forms[id].kind <= Form::sink) {
            steps.push_back(host_step(formed.node(id), id));
        }
    }
    plan.steps = in_running_order(std::move(steps));
    plan.reasons = fusion.reasons;
    mark_lifetimes(plan);
    plan.peak_bytes = peak_bytes(plan);
    return plan;
}

std::optional<Error> lack_of_memory(const Plan& plan, const Device& device) {
    const Step* largest = nullptr;
    int64_t most = -1;
    for (const Step& step : plan.steps) {
        int64_t bytes = 0;
        for (const StepBuffer& buffer : step.buffers) {
            bytes = std::max(bytes, buffer.kind == StepBuffer::array ? 0 : buffer.bytes);
        }
        for (const ArrayId array : step.writes) {
            bytes = std::max(bytes, plan.allocated[array].bytes());
        }
        largest = bytes > most ? &step : largest;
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

Graph ready_part(const Graph& graph) {
    Graph ready = graph;
    ready.nodes.clear();
    ready.wanted.clear();
    std::set<ArrayId> computed;
    std::set<ArrayId> needed = graph.wanted;
    for (const Node& node : graph.nodes) {
        if (std::ranges::all_of(node.inputs, [&](ArrayId a) {
                return computed.contains(a) && graph.arrays[a].known();
            })) {
            ready.nodes.push_back(node);
            computed.insert(node.outputs.begin(), node.outputs.end());
        } else {
            needed.insert(node.inputs.begin(), node.inputs.end());
        }
    }
    std::ranges::set_intersection(needed, computed,
                                  std::inserter(ready.wanted, ready.wanted.end()));
    return ready;
}

} // namespace clweave
