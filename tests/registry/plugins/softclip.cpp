#include <clweave/sdk.hpp>

CLWEAVE_PLUGIN("softclip", "1.0.0", plugin) {
    plugin.pointwise("softclip", "Limits a signal smoothly to plus or minus `level`.")
        .input("x", clweave::real_types)
        .option<double>("level", 1.0, "Largest output magnitude", clweave::positive)
        .body("return {{level}} * tanh(x / {{level}});");
}
