// Lines. Each half pixel keeps its lowest and its highest value, so that no peak is lost.
#include "colours.hpp"
#include "picture.hpp"

namespace clweave::plot {
namespace {

struct Peak {
    int64_t slot = -1;
    double value = 0;
};

struct Envelope {
    Peak low, high;

    /// Of equal values the first is the lowest and the last the highest, so a flat stretch keeps
    /// both of its ends.
    void add(const Peak& peak) {
        const auto rank = [](const Peak& p) { return std::pair(p.value, p.slot); };
        if (empty()) {
            low = high = peak;
        } else if (rank(peak) < rank(low)) {
            low = peak;
        } else if (rank(peak) > rank(high)) {
            high = peak;
        }
    }
    [[nodiscard]] bool empty() const { return low.slot < 0; }
};

/// The lines of one input.
struct Bundle {
    Samples samples;
    Bins bins;
    std::vector<std::vector<Envelope>> lines;

    [[nodiscard]] Path path(size_t line, const Frame& frame, const Box& box) const {
        // Far enough outside the box to keep a clipped line's slope, and near enough for Cairo.
        constexpr double farthest = 50;
        const auto spot = [&](const Peak& peak) {
            const double x = samples.view.x.position(static_cast<double>(peak.slot));
            const double y = frame.y.fraction(samples.level(peak.value));
            return Spot{box.x + frame.x.fraction(x) * box.width,
                        box.bottom() - std::clamp(y, -farthest, farthest) * box.height};
        };
        Path runs;
        bool broken = true;
        for (const Envelope& envelope : lines[line]) {
            if (!envelope.empty()) {
                auto& run = broken ? runs.emplace_back() : runs.back();
                const bool rises = envelope.low.slot < envelope.high.slot;
                run.push_back(spot(rises ? envelope.low : envelope.high));
                if (envelope.low.slot != envelope.high.slot) {
                    run.push_back(spot(rises ? envelope.high : envelope.low));
                }
            }
            broken = envelope.empty();
        }
        return runs;
    }
};

/// Every spot of a sparse line, and otherwise those that no line touches.
Path dots_of(const Path& path, bool sparse) {
    Path dots;
    for (const auto& run : path) {
        for (size_t k = 0; k < run.size() && (sparse || run.size() == 1); ++k) {
            dots.push_back({run[k]});
        }
    }
    return dots;
}

class Lines : public Picture {
  public:
    Lines(std::vector<Samples> inputs, const Settings& settings) : settings_(settings) {
        for (Samples& samples : inputs) {
            const Bins bins(samples.view.x.slots(), int64_t{2} * settings.width);
            const auto count = static_cast<size_t>(samples.view.y.slots());
            bundles_.push_back({std::move(samples), bins, {}});
            bundles_.back().lines.assign(count, std::vector<Envelope>(bins.count()));
            line_count_ += count;
        }
    }

    void add(size_t input, const Block& block) override {
        Bundle& bundle = bundles_[input];
        bundle.samples.read(block, strays, [&](int64_t x, int64_t line, double value) {
            bundle.lines[line][bundle.bins.of(x)].add({x, value});
        });
    }

    void draw(Canvas& canvas) const override {
        const Frame frame = make_frame();
        const Box box = frame.draw(canvas, settings_);
        const Box wider{box.x - 3, box.y, box.width + 6, box.height};
        size_t drawn = 0;
        for (const Bundle& bundle : bundles_) {
            const double spacing = box.width / static_cast<double>(bundle.samples.view.x.slots());
            for (size_t line = 0; line < bundle.lines.size(); ++line) {
                const Rgb colour = line_colour(drawn++, line_count_);
                const Path path = bundle.path(line, frame, box);
                canvas.stroke(path, colour, spacing < 1 ? 1 : 1.5, box);
                if (const Path dots = dots_of(path, spacing >= 12); !dots.empty()) {
                    canvas.stroke(dots, colour, spacing >= 12 ? 6 : 3, wider);
                }
            }
        }
    }

  private:
    [[nodiscard]] Frame make_frame() const {
        Extent positions;
        Extent levels;
        Track track = bundles_[0].samples.view.x;
        bool magnitudes = true;
        for (const Bundle& bundle : bundles_) {
            if (!bundle.lines.empty()) {
                track = bundle.samples.view.x;
                positions.add(track.position(0));
                positions.add(track.position(static_cast<double>(track.slots() - 1)));
            }
            levels.add(bundle.samples.levels().low);
            levels.add(bundle.samples.levels().high);
            magnitudes = magnitudes && bundle.samples.is_magnitude();
        }
        Span span = positions.empty() ? Span{} : Span{positions.low, positions.high};
        if (track.step() < 0) {
            std::swap(span.first, span.last);
        }
        return {position_ruler(track, span, settings_.xlabel, settings_.xspan ? "" : "Index"),
                level_ruler(levels, 0.05, settings_, settings_.ylabel, magnitudes), std::nullopt,
                keys(), line_count_ == 0 ? "no data" : strays.note()};
    }

    [[nodiscard]] std::vector<Key> keys() const {
        std::vector<std::string> names;
        for (size_t input = 0; input < bundles_.size(); ++input) {
            const Bundle& bundle = bundles_[input];
            for (size_t line = 0; line < bundle.lines.size(); ++line) {
                std::vector<std::string> parts;
                if (bundles_.size() > 1) {
                    parts.push_back(cat("input ", input));
                }
                if (bundle.lines.size() > 1) {
                    parts.push_back(cat(bundle.samples.view.transposed ? "column " : "row ", line));
                }
                names.push_back(join(parts));
            }
        }
        const bool given = settings_.legend.size() == line_count_;
        std::vector<Key> result;
        for (size_t k = 0; k < line_count_ && (given || line_count_ > 1); ++k) {
            // Many lines run along the ramp, so its two ends tell them all.
            if (line_count_ <= named_lines || k == 0 || k + 1 == line_count_) {
                result.push_back(
                    {given ? settings_.legend[k] : names[k], line_colour(k, line_count_)});
            }
        }
        return result;
    }

    Settings settings_;
    std::vector<Bundle> bundles_;
    size_t line_count_ = 0;
};

} // namespace

std::unique_ptr<Picture> make_lines(std::vector<Samples> inputs, const Settings& settings) {
    return std::make_unique<Lines>(std::move(inputs), settings);
}

} // namespace clweave::plot
