// Poses as a plugin that clweave gained after its first release, with the names of plain.c.
#include <clweave/sdk.hpp>

CLWEAVE_PLUGIN("plain", "1.0.0", plugin) {
    plugin.service(CLW_SERVICE_LATER_BUILT_IN, nullptr);
    plugin.pointwise("plain", "Gives 3 x.").input("x").body("return 3 * x;");
    plugin.operation("through_plain", "Expands to `plain`.")
        .input("x")
        .infer([](const clweave::Stage& stage) { return stage.inputs[0]; })
        .expand([](const clweave::Stage&, clweave::Subgraph& graph) {
            graph.output(graph.add("plain", {clweave::Subgraph::input()}));
        });
}
