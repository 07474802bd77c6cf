// units: says where an axis's elements lie, and leaves the values alone.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

bool sets_rate(const Stage& stage) { return stage.has("rate") && stage.real("rate") != 0; }

void check_units_options(const Stage& stage) {
    if (sets_rate(stage) && (stage.has("unit") || stage.has("step"))) {
        throw invalid(
            "'rate' sets the unit to s and the step to 1 / rate; remove 'unit' and 'step'")
            .at("rate");
    }
    if (stage.has("start") && stage.has("origin")) {
        throw invalid("'start' and 'origin' both place the axis; remove one").at("origin");
    }
    if (stage.has("unit") && stage.text("unit").size() >= CLW_UNIT_BYTES) {
        throw invalid("the unit has more than ", CLW_UNIT_BYTES - 1, " bytes; use its symbol")
            .at("unit");
    }
    for (const char* name : {"rate", "start", "step", "origin"}) {
        if (stage.has(name) && !std::isfinite(stage.real(name))) {
            throw invalid("'", name, "' must be finite").at(name);
        }
    }
    if (stage.has("step") && stage.real("step") == 0) {
        throw invalid("the step is 0; give the distance between two elements").at("step");
    }
}

ArrayType infer_units(const Stage& stage) {
    check_units_options(stage);
    ArrayType x = stage.input();
    const size_t index = x.axis(stage.integer("axis"));
    const bool held_samples = holds_samples(x, index);
    const Axis old = x.axes[index];
    Axis& axis = x.axes[index];
    if (sets_rate(stage)) {
        axis.unit = "s";
        axis.step = 1 / stage.real("rate");
    }
    axis.unit = stage.has("unit") ? stage.text("unit") : axis.unit;
    axis.step = stage.has("step") ? stage.real("step") : axis.step;
    const double scale = axis.step / old.step;
    const bool placed = stage.has("start") || stage.has("origin");
    if (placed) {
        axis.start = stage.has("start") ? stage.real("start") : -stage.real("origin") * axis.step;
        axis.period = 0;
    } else {
        // Scaling about 0 keeps a slice's offset, and a spectrum's negative half, in their places.
        axis.start *= scale;
        axis.period *= std::abs(scale);
    }
    if (axis.unit != old.unit || (placed && axis.unit == "Hz")) {
        axis.centre = 0;
    }
    // Another axis, such as one of pulses, does not take the rate from the samples.
    const bool resamples = index + 1 == x.rank() && (sets_rate(stage) || stage.has("step"));
    if (axis.unit == "s" && (held_samples || resamples || x.rate == 0)) {
        const double rate = held_samples ? x.rate / std::abs(scale) : 1 / std::abs(axis.step);
        x.rate = sets_rate(stage) ? stage.real("rate") : rate;
    }
    return x;
}

} // namespace

void add_units(Plugin& plugin) {
    plugin
        .operation("units",
                   "Sets an axis's unit and positions, for `plot`, `coord` and transforms. "
                   "The values, and whatever is left out, stay as they are.")
        .input("x")
        .option<int64_t>("axis", -1, "Axis to describe")
        .optional<std::string>("unit", "Such as s, Hz, m or deg")
        .optional<double>("step", "Distance between elements. It scales every position")
        .optional<double>(
            "rate",
            "Elements a second: short for the unit s and a step of 1 / rate. 0 counts as absent",
            not_negative)
        .optional<double>("start", "Position of the first element, from which the rest then count")
        .optional<double>("origin", "In place of `start`: the index that lies at position 0")
        .flags(CLW_OP_FLOAT16)
        .stream()
        .infer(infer_units)
        .point([](const Stage&, const Device&) { return Point::reshape(); });
}

} // namespace clweave::arrays
