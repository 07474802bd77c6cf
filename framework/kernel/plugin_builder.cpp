#include "kernel/plugin_builder.hpp"

namespace clweave {
namespace {

struct PluginBuilder {
    const FormedGraph& graph;
    Command& command;
    std::vector<ArrayId> inputs;
    std::vector<ArrayId> outputs;
    const std::vector<MemoryRun>& runs; ///< of the root's own ports
    int64_t most_scratch = 0;

    static PluginBuilder& of(clw_builder* c) { return *static_cast<PluginBuilder*>(c->host_data); }

    [[nodiscard]] ArrayId port_array(bool is_output, int32_t port) const {
        const auto& arrays = is_output ? outputs : inputs;
        if (port < 0 || port >= std::ssize(arrays)) {
            throw failure("the plugin refers to ", is_output ? "output " : "input ", port,
                          ", which the stage lacks");
        }
        return arrays[port];
    }

    int32_t add(KernelBuffer buffer) {
        command.buffers.push_back(std::move(buffer));
        return static_cast<int32_t>(command.buffers.size()) - 1;
    }

    static clw_status add_kernel(clw_builder* c, const clw_kernel* given, int32_t* number) {
        return for_plugin([&] {
            KernelSource kernel = copy_of(complete(given));
            for (const Hook& hook : kernel.hooks) {
                const ArrayType type =
                    of(c).graph.type(of(c).port_array(hook.is_output, hook.port));
                const bool on_cpu = of(c).graph.device.kind == CLW_DEVICE_CPU;
                if (element_count(hook.view) != type.count() ||
                    (on_cpu ? hook.view.back() < hook.width : hook.view.back() % hook.width != 0)) {
                    throw failure("the kernel '", kernel.name, "' views ", type, " as ",
                                  shape_text(hook.view), " in pieces of ", hook.width);
                }
            }
            *number = static_cast<int32_t>(of(c).command.programs.size());
            of(c).command.programs.push_back(std::move(kernel));
        });
    }

    static clw_status add_table(clw_builder* c, const clw_table* given, int32_t* buffer) {
        return for_plugin([&] {
            const auto table = std::make_shared<Table>(copy_of(complete(given)));
            *buffer = of(c).add({KernelBuffer::table, 0, table, std::ssize(table->data)});
        });
    }

    static clw_status add_scratch(clw_builder* c, clw_dtype dtype, int64_t count, int32_t* buffer) {
        return for_plugin([&] {
            of(c).most_scratch = std::max(of(c).most_scratch, count);
            *buffer = of(c).add(
                {KernelBuffer::scratch, 0, nullptr, ArrayType(Dtype{dtype}, {count}).bytes()});
        });
    }

    static clw_status get_port(clw_builder* c, int32_t is_output, int32_t port, int32_t* buffer) {
        return for_plugin([&] {
            const ArrayId array = of(c).port_array(is_output != 0, port);
            const Anchor& hooks = of(c).graph.forms[of(c).command.root].hooks;
            const bool is_relayed =
                is_output == 0 && port == std::ssize(of(c).graph.node(of(c).command.root).inputs);
            if (is_relayed || has_bit(is_output != 0 ? hooks.outputs : hooks.inputs, port)) {
                throw failure("the plugin asks for the memory of a port that it offers for fusion");
            }
            *buffer =
                of(c).add({KernelBuffer::array, array, nullptr, of(c).graph.type(array).bytes()});
        });
    }

    static clw_status add_failure(clw_builder* c, const char* message, int32_t* code) {
        return for_plugin([&] {
            of(c).command.failures.emplace_back(message);
            *code = static_cast<int32_t>(of(c).command.failures.size());
        });
    }

    static clw_status add_note(clw_builder* c, const char* text) {
        return for_plugin([&] { of(c).command.notes.emplace_back(text); });
    }

    static clw_status get_run(clw_builder* c, int32_t is_output, int32_t port, int32_t of_whole,
                              int64_t* step, int64_t* length) {
        return for_plugin([&] {
            static_cast<void>(of(c).port_array(is_output != 0, port));
            const Node& node = of(c).graph.node(of(c).command.root);
            const auto& all = of_whole != 0 && node.whole ? node.whole->runs : of(c).runs;
            const size_t k = (is_output != 0 ? node.inputs.size() : 0) + static_cast<size_t>(port);
            const MemoryRun run =
                k < all.size() && of(c).outputs == node.outputs ? all[k] : MemoryRun{};
            *step = run.step;
            *length = run.length;
        });
    }
};

} // namespace

int64_t prepare_command(const FormedGraph& graph, Command& command, std::optional<NodeId> second,
                        const std::vector<MemoryRun>& runs) {
    const Node& node = graph.node(command.root);
    PluginBuilder builder{graph, command, node.inputs, node.outputs, runs};
    clw_builder c{sizeof c,
                  &builder,
                  &graph.device,
                  PluginBuilder::add_kernel,
                  PluginBuilder::add_table,
                  PluginBuilder::add_scratch,
                  PluginBuilder::get_port,
                  PluginBuilder::add_failure,
                  PluginBuilder::add_note,
                  PluginBuilder::get_run};
    const auto compute = complete(node.extension<clw_compute>(CLW_EXTENSION_COMPUTE));
    const auto call = std::make_shared<StageCall>(graph.graph, node);
    std::shared_ptr<StageCall> second_call;
    void* prepared = nullptr;
    if (second) {
        builder.inputs.push_back(graph.node(*second).inputs[0]);
        builder.outputs = graph.node(*second).outputs;
        second_call = std::make_shared<StageCall>(graph.graph, graph.node(*second));
        call->check(node.extension<clw_pair_extension>(CLW_EXTENSION_PAIR)
                        ->prepare(call->stage(), second_call->stage(), &c, &prepared));
    } else {
        call->check(compute.prepare(call->stage(), &c, &prepared));
    }
    const std::shared_ptr<void> state(prepared, [compute, call, second_call](void* done) {
        if (compute.release != nullptr) {
            compute.release(done);
        }
    });
    command.enqueue = [compute, state](clw_queue& queue) {
        throw_if_failed(compute.enqueue(state.get(), &queue));
    };
    return builder.most_scratch;
}

} // namespace clweave
