// The entry point of a plugin.
#pragma once

#include <clweave/sdk/operation.hpp>

namespace clweave {

class Plugin {
  public:
    Operation& operation(std::string name, std::string help) {
        return *operations_.emplace_back(
            std::make_unique<Operation>(std::move(name), std::move(help)));
    }

    /// An element-wise operation whose inputs broadcast and promote; finish it with `body`.
    Operation& pointwise(std::string name, std::string help) {
        return operation(std::move(name), std::move(help))
            .flags(CLW_OP_UNKNOWN_LENGTH)
            .infer([](const Stage& stage) {
                Dtype dtype = stage.input().dtype;
                for (const ArrayType& input : stage.inputs) {
                    dtype = promote(dtype, input.dtype);
                }
                return broadcast(stage.inputs, dtype);
            });
    }

    /// Offers a table of C functions to other plugins. It must live until unloading.
    void service(std::string name, const void* table) {
        services_.emplace_back(std::move(name), table);
    }

    /// The `load` of a clw_plugin whose operations `define` declares.
    template <void (*define)(Plugin&)>
    static clw_status load(const clw_host* host, clw_registrar* registrar) {
        detail::host = host;
        return guarded([&] {
            static const Plugin plugin = [] {
                Plugin made;
                define(made);
                return made;
            }();
            for (const auto& operation : plugin.operations_) {
                operation->add_to(*registrar);
            }
            for (const auto& [name, table] : plugin.services_) {
                detail::check(registrar->add_service(registrar, name.c_str(), table));
            }
        });
    }

  private:
    std::vector<std::unique_ptr<Operation>> operations_;
    std::vector<std::pair<std::string, const void*>> services_;
};

} // namespace clweave

/// CLWEAVE_PLUGIN("name", "1.0.0", plugin) { plugin.operation(...)...; }
// NOLINTBEGIN(bugprone-macro-parentheses): `plugin` is a parameter's name
#define CLWEAVE_PLUGIN(name, version, plugin)                                                      \
    static void clweave_define_plugin(::clweave::Plugin& plugin);                                  \
    CLW_EXPORT const clw_plugin* clweave_plugin() {                                                \
        static const clw_plugin entry{sizeof(clw_plugin), CLW_ABI_VERSION, name, version,          \
                                      ::clweave::Plugin::load<clweave_define_plugin>};             \
        return &entry;                                                                             \
    }                                                                                              \
    static void clweave_define_plugin(::clweave::Plugin& plugin)
// NOLINTEND(bugprone-macro-parentheses)
