// Heat maps. Where elements share a pixel, it shows the one of the largest magnitude.
#include "colours.hpp"
#include "picture.hpp"

namespace clweave::plot {
namespace {

/// Rows of cells, each NaN until it gets a value.
class Grid {
  public:
    Grid(const Bins& columns, const Bins& rows)
        : x(columns), y(rows), cells(x.count() * y.count(), NAN) {}

    void add(int64_t column, int64_t row, double value) {
        double& cell = cells[y.of(row) * x.count() + x.of(column)];
        if (!(std::abs(value) <= std::abs(cell)) || (value == -cell && value > 0)) {
            cell = value;
        }
    }

    [[nodiscard]] Grid thinned(double width, double height) const {
        Grid result({x.count(), std::llround(width)}, {y.count(), std::llround(height)});
        for (int64_t k = 0; k < std::ssize(cells); ++k) {
            if (!std::isnan(cells[k])) {
                result.add(k % x.count(), k / x.count(), cells[k]);
            }
        }
        return result;
    }

    Bins x, y;
    std::vector<double> cells;
};

class HeatMap : public Picture {
  public:
    // The data's box is known only when its rulers are, so cells are kept finer than it can be.
    HeatMap(Samples samples, const Settings& settings)
        : settings_(settings), samples_(std::move(samples)),
          grid_({samples_.view.x.slots(), std::min(2 * settings.width, 4096)},
                {samples_.view.y.slots(), std::min(2 * settings.height, 4096)}) {}

    void add(size_t /*input*/, const Block& block) override {
        samples_.read(block, strays,
                      [&](int64_t x, int64_t y, double value) { grid_.add(x, y, value); });
    }

    void draw(Canvas& canvas) const override {
        const View& view = samples_.view;
        const auto edges = [](const Track& track) {
            return Span{track.position(-0.5),
                        track.position(static_cast<double>(track.slots()) - 0.5)};
        };
        // A matrix or an image has row 0 at the top, and a quantity grows upwards.
        const bool upwards = !view.y.unit().empty() || settings_.yspan;
        const Span rows = edges(view.y);
        const Frame frame{
            position_ruler(view.x, edges(view.x), settings_.xlabel,
                           settings_.xspan ? "" : (view.transposed ? "Sample" : "Column")),
            position_ruler(view.y, upwards ? rows : Span{rows.last, rows.first}, settings_.ylabel,
                           settings_.yspan ? "" : "Row"),
            level_ruler(levels(), 0, settings_, settings_.zlabel, samples_.is_magnitude()),
            {},
            strays.note()};
        const Box box = frame.draw(canvas, settings_);
        canvas.paste(paint(box, *frame.bar, upwards), box);
    }

  private:
    /// One pixel for each of the box's, since some viewers of SVG blur an image that they stretch.
    [[nodiscard]] Raster paint(const Box& box, const Ruler& bar, bool upwards) const {
        const Grid shown = grid_.thinned(box.width, box.height);
        std::vector<Rgb> colours;
        for (const double cell : shown.cells) {
            const double level = samples_.level(cell);
            colours.push_back(std::isnan(level) ? missing_colour
                                                : ramp_colour(bar.fraction(level)));
        }
        Raster raster{static_cast<int>(box.width), static_cast<int>(box.height)};
        const Bins columns(raster.width, shown.x.count());
        const Bins rows(raster.height, shown.y.count());
        for (int64_t y = 0; y < raster.height; ++y) {
            const int64_t row = rows.of(upwards ? raster.height - 1 - y : y);
            for (int64_t x = 0; x < raster.width; ++x) {
                raster.pixels.push_back(colours[row * columns.count() + columns.of(x)]);
            }
        }
        return raster;
    }

    /// Logarithms of noise have a long lower tail, which would use up most of the colours. So the
    /// bar leaves out the lowest twentieth of the cells, and spans at most twelve decades of power.
    [[nodiscard]] Extent levels() const {
        Extent extent = samples_.levels();
        if (settings_.scale == Scale::linear || extent.empty()) {
            return extent;
        }
        std::vector<double> usable;
        std::ranges::copy_if(grid_.cells, std::back_inserter(usable),
                             [](double cell) { return std::isfinite(cell) && cell > 0; });
        if (!usable.empty()) {
            const auto lowest = usable.begin() + std::ssize(usable) / 20;
            std::ranges::nth_element(usable, lowest);
            const double level = samples_.level(*lowest);
            extent.low = level < extent.high ? level : extent.low;
        }
        extent.low = std::max(extent.low, extent.high - (settings_.scale == Scale::db ? 120 : 12));
        return extent;
    }

    Settings settings_;
    Samples samples_;
    Grid grid_;
};

} // namespace

std::unique_ptr<Picture> make_heat_map(Samples input, const Settings& settings) {
    return std::make_unique<HeatMap>(std::move(input), settings);
}

} // namespace clweave::plot
