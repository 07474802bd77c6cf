#include "view.hpp"

#include <cmath>

namespace clweave::plot {
namespace {

constexpr int64_t most_lines = 64;

struct Side {
    Axis axis;
    int64_t length = 1;

    [[nodiscard]] bool is_frequency() const {
        return axis.unit == "Hz" || axis.unit == "cycles/sample";
    }
    /// Frames of a signal with no rate have no unit, but they step by their hop.
    [[nodiscard]] bool is_time() const {
        return axis.unit == "s" || (axis.unit.empty() && std::abs(axis.step) > 1);
    }
};

void rescale(Axis& axis, const char* unit, double factor) {
    axis = {unit, axis.start * factor, axis.step * factor, axis.period * factor, axis.centre};
}

void apply_rate(Side& side, bool counts_samples, double rate, double own_rate) {
    const double speed = own_rate > 0 ? rate / own_rate : 1;
    if (side.is_frequency()) {
        rescale(side.axis, "Hz", side.axis.unit == "Hz" ? speed : rate);
    } else if (side.axis.unit == "s") {
        rescale(side.axis, "s", 1 / speed);
    } else if (side.axis.unit.empty() && counts_samples) {
        rescale(side.axis, "s", 1 / rate);
    }
}

Track track_of(const Side& side, const std::optional<Span>& span) {
    if (!span) {
        return {side.axis, side.length};
    }
    const auto steps = static_cast<double>(std::max<int64_t>(side.length - 1, 1));
    return {{"", span->first, (span->last - span->first) / steps}, side.length};
}

/// The rows, then the columns.
std::array<Side, 2> sides_of(const ArrayType& type) {
    std::vector<Side> sides;
    for (size_t axis = 0; axis < type.rank(); ++axis) {
        if (type.shape[axis] != 1) {
            sides.push_back({type.axes[axis], type.shape[axis]});
        }
    }
    if (sides.size() > 2) {
        throw invalid("cannot draw ", type,
                      ": a picture has two axes; slice, reduce or reshape the others first")
            .at("in");
    }
    if (sides.empty() && type.rank() > 0) {
        sides.push_back({type.axes.back()});
    }
    sides.insert(sides.begin(), 2 - sides.size(), Side{});
    return {sides[0], sides[1]};
}

View view_of(const ArrayType& type, const Settings& settings, bool alone) {
    auto [y, x] = sides_of(type);
    if (!type.known() || type.count() == 0) {
        return {{x.axis, 0}, {y.axis, 0}};
    }
    const auto is_few = [](const Side& a, const Side& b) {
        return a.length == 1 || (a.length <= named_lines && b.length > 2 * a.length);
    };
    View view;
    view.columns = x.length;
    view.is_map = settings.kind == "heatmap" ||
                  (settings.kind == "auto" && alone && !is_few(x, y) && !is_few(y, x));
    view.transposed = view.is_map ? y.is_time() && x.is_frequency() : is_few(x, y) && y.length > 1;
    if (view.transposed) {
        std::swap(x, y);
    }
    if (settings.rate > 0) {
        apply_rate(x, !y.is_frequency() || x.is_time(), settings.rate, type.rate);
        apply_rate(y, false, settings.rate, type.rate);
    }
    view.x = track_of(x, settings.xspan);
    view.y = view.is_map ? track_of(y, settings.yspan) : Track({}, y.length);
    return view;
}

} // namespace

Track::Track(const Axis& axis, int64_t length) : axis_(axis), fold_(std::max<int64_t>(length, 0)) {
    const double reach = static_cast<double>(fold_ - 1) * axis.step;
    if (!std::isfinite(axis.start + reach + axis.centre) || axis.step == 0) {
        axis_ = {};
        return;
    }
    // An axis that is longer than its period would fold onto itself.
    if (fold_ == 0 || std::abs(reach) >= axis.period) {
        return;
    }
    const auto unfolded = [&](int64_t k) {
        return axis.start + static_cast<double>(k) * axis.step;
    };
    // The margin keeps a position at exactly half the period negative, as `coord` does.
    const auto turns = [&](int64_t k) {
        return std::floor(unfolded(k) / axis.period + 0.5 + 1e-12);
    };
    for (int64_t before = 0; fold_ - before > 1;) {
        const int64_t middle = before + (fold_ - before) / 2;
        (turns(middle) == turns(0) ? before : fold_) = middle;
    }
    axis_.start -= turns(0) * axis.period;
    if (fold_ < length) {
        folded_start_ = unfolded(fold_) - turns(fold_) * axis.period;
        offset_ = std::max<int64_t>(length - fold_,
                                    std::llround((axis_.start - folded_start_) / axis.step));
    }
}

double Track::position(double slot) const {
    const auto offset = static_cast<double>(offset_);
    const double folded = offset_ > 0 && slot < offset - 0.5
                              ? folded_start_ + slot * axis_.step
                              : axis_.start + (slot - offset) * axis_.step;
    return folded + (axis_.unit == "Hz" ? axis_.centre : 0);
}

std::vector<View> views_of(const std::vector<ArrayType>& inputs, const Settings& settings) {
    if (inputs.size() > 1 && settings.kind == "heatmap") {
        throw invalid("a heat map takes one input; stack them first").at("in");
    }
    std::vector<View> views;
    std::optional<std::string> unit;
    int64_t lines = 0;
    for (const ArrayType& input : inputs) {
        const View& view = views.emplace_back(view_of(input, settings, inputs.size() == 1));
        if (view.is_map || view.x.slots() == 0) {
            continue;
        }
        if (unit && *unit != view.x.unit()) {
            throw invalid("the inputs lie along different units, '", *unit, "' and '",
                          view.x.unit(), "'; set 'rate' or 'xspan', or plot them apart")
                .at("in");
        }
        unit = view.x.unit();
        lines += view.y.slots();
    }
    if (lines > most_lines) {
        throw invalid("cannot draw ", lines, " lines; slice out at most ", most_lines,
                      ", or use kind: heatmap")
            .at("kind");
    }
    const bool complete = std::ranges::all_of(views, [](const View& v) { return v.x.slots() > 0; });
    if (complete && lines > 0 && !settings.legend.empty() && std::ssize(settings.legend) != lines) {
        throw invalid("'legend' has ", settings.legend.size(), " names for ", lines,
                      lines == 1 ? " line" : " lines", "; give one for each")
            .at("legend");
    }
    return views;
}

} // namespace clweave::plot
