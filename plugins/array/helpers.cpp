// moveaxis and require, with which a definition takes any axis and refuses bad options.
#include "operations.hpp"

#include <numeric>

namespace clweave::arrays {
namespace {

template <class T> std::vector<T> with_axis_moved(const Stage& stage, std::vector<T> items) {
    const ArrayType& x = stage.input();
    const auto from = static_cast<ptrdiff_t>(x.axis(stage.integer("source"), "source"));
    const auto to = static_cast<ptrdiff_t>(x.axis(stage.integer("destination"), "destination"));
    const T moved = items[from];
    items.erase(items.begin() + from);
    items.insert(items.begin() + to, moved);
    return items;
}

ArrayType infer_moveaxis(const Stage& stage) {
    ArrayType x = stage.input();
    x.shape = with_axis_moved(stage, x.shape);
    x.axes = with_axis_moved(stage, x.axes);
    return x;
}

void expand_moveaxis(const Stage& stage, Subgraph& graph) {
    Shape order(stage.input().rank());
    std::iota(order.begin(), order.end(), 0);
    graph.output(graph.add("transpose", {Subgraph::input()},
                           options({{"axes", with_axis_moved(stage, order)}})));
}

ArrayType infer_require(const Stage& stage) {
    if (stage.value("that").kind != CLW_VALUE_BOOL) {
        throw invalid("'that' must be true or false; write a comparison").at("that");
    }
    if (!stage.flag("that")) {
        if (!stage.flag("warn")) {
            throw invalid(stage.text("message"));
        }
        stage.warn(stage.text("message"));
    }
    return stage.input();
}

} // namespace

void add_helpers(Plugin& plugin) {
    plugin.operation("moveaxis", "Moves one axis and keeps the others' order, as numpy.moveaxis.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream()
        .input("x")
        .required<int64_t>("source", "The axis to move")
        .required<int64_t>("destination", "Its place in the result")
        .infer(infer_moveaxis)
        .expand(expand_moveaxis);

    plugin
        .operation("require", "Passes its input on, and refuses the job before it runs unless a "
                              "condition on parameters and lengths holds.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream()
        .input("x")
        .required<option::Number>("that", "A comparison, such as n >= $size")
        .required<std::string>("message", "What to say if it is false")
        .option<bool>("warn", false, "Gives a warning, and lets the job run")
        .infer(infer_require)
        .point([](const Stage&, const Device&) { return Point::reshape(); });
}

} // namespace clweave::arrays
