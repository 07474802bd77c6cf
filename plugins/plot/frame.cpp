#include "frame.hpp"

#include "colours.hpp"
#include "lettering.hpp"

namespace clweave::plot {
namespace {

constexpr Rgb ink = 0x222222;
constexpr Rgb faint_ink = 0x555555;
constexpr Rgb grid_ink = 0xE6E6E6;
constexpr double title_size = 17;
constexpr double caption_size = 14;
constexpr double small_size = 12;
constexpr double border = 14;
constexpr double text_row = 22;
constexpr double tick_length = 4;
constexpr double tick_room = 9; // from a box to its ticks' texts
constexpr double bar_gap = 16;
constexpr double bar_width = 16;

double widest(const std::vector<Tick>& ticks) {
    double width = 0;
    for (const Tick& tick : ticks) {
        width = std::max(width, text_width(tick.text, small_size));
    }
    return std::ceil(width);
}

/// The pixel that holds a fraction of a length.
double pixel_at(double fraction, double length) {
    return std::clamp(std::floor(fraction * length), 0.0, length - 1);
}

void outline(Canvas& canvas, const Box& box) {
    canvas.fill({box.x - 1, box.y - 1, box.width + 2, box.height + 2}, faint_ink);
    canvas.fill(box, 0xFFFFFF);
}

/// A ruler beside a box that is `height` tall.
class Upright {
  public:
    Upright(const Ruler& ruler, double height)
        : ticks_(ruler.ticks(height / 55)), caption_(fitted(ruler.caption, caption_size, height)),
          room_(tick_room + widest(ticks_) + (caption_.empty() ? 0 : text_row + 2)) {}

    [[nodiscard]] double room() const { return room_; }

    void draw(Canvas& canvas, const Box& box, bool on_left, bool grid) const {
        for (const Tick& tick : ticks_) {
            const double at = 1 - tick.fraction;
            const double y = box.y + pixel_at(at, box.height);
            if (grid) {
                canvas.fill({box.x, y, box.width, 1}, grid_ink);
            }
            canvas.fill({on_left ? box.x - 1 - tick_length : box.right() + 1, y, tick_length, 1},
                        faint_ink);
            canvas.write({tick.text,
                          {on_left ? box.x - tick_room : box.right() + tick_room,
                           box.y + at * box.height + small_size / 3},
                          on_left ? Align::end : Align::start,
                          small_size,
                          ink});
        }
        if (!caption_.empty()) {
            const double x = on_left ? box.x - room_ + caption_size - 2 : box.right() + room_ - 3;
            canvas.write(
                {caption_, {x, box.y + box.height / 2}, Align::middle, caption_size, ink, false});
        }
    }

  private:
    std::vector<Tick> ticks_;
    std::string caption_;
    double room_;
};

std::vector<Tick> ticks_across(const Ruler& ruler, double width) {
    const double text = widest(ruler.ticks(width / 90));
    return ruler.ticks(width / std::max(90.0, 1.6 * (text + small_size)));
}

void draw_across(Canvas& canvas, const Ruler& ruler, const Box& box, bool grid) {
    const double baseline = box.bottom() + tick_room + small_size - 1;
    for (const Tick& tick : ticks_across(ruler, box.width)) {
        const double x = box.x + pixel_at(tick.fraction, box.width);
        if (grid) {
            canvas.fill({x, box.y, 1, box.height}, grid_ink);
        }
        canvas.fill({x, box.bottom() + 1, 1, tick_length}, faint_ink);
        canvas.write({tick.text,
                      {box.x + tick.fraction * box.width, baseline},
                      Align::middle,
                      small_size,
                      ink});
    }
    if (!ruler.caption.empty()) {
        canvas.write({fitted(ruler.caption, caption_size, box.width),
                      {box.x + box.width / 2, baseline + text_row},
                      Align::middle,
                      caption_size,
                      ink});
    }
}

/// Draws centred rows of keys from `top`, where they hide no data, and returns their height.
double draw_legend(Canvas& canvas, const std::vector<Key>& keys, double top, const Box& page) {
    constexpr double dash = 18;
    constexpr double key_room = dash + 6 + 16;
    constexpr double most_rows = 3;
    const double room = page.width - 2 * border;
    const double longest =
        room / std::ceil(static_cast<double>(keys.size()) / most_rows) - key_room;
    double height = 0;
    for (size_t next = 0; next < keys.size(); height += text_row - 4) {
        std::vector<Label> row;
        double width = 0;
        for (size_t k = next; k < keys.size(); ++k) {
            const std::string name = fitted(keys[k].name, small_size, longest);
            const double more = key_room + text_width(name, small_size);
            if (!row.empty() && width + more > room) {
                break;
            }
            row.push_back({name, {width, top + height + 10}, Align::start, small_size, ink});
            width += more;
        }
        for (Label& label : row) {
            const double x = std::round((page.width - width) / 2 + label.at.x + 8);
            canvas.fill({x, label.at.y - 6, dash, 3}, keys[next++].colour);
            label.at.x = x + dash + 6;
            canvas.write(label);
        }
    }
    return height;
}

void draw_bar(Canvas& canvas, const Box& box) {
    Raster ramp{1, static_cast<int>(box.height)};
    for (int row = 0; row < ramp.height; ++row) {
        ramp.pixels.push_back(ramp_colour(1 - (row + 0.5) / ramp.height));
    }
    outline(canvas, box);
    canvas.paste(ramp, box);
}

} // namespace

Box Frame::draw(Canvas& canvas, const Settings& settings) const {
    const Box page{0, 0, static_cast<double>(settings.width), static_cast<double>(settings.height)};
    const double line = page.width - 2 * border;
    Box box{0, border, 0, 0};
    if (!settings.title.empty()) {
        canvas.write({fitted(settings.title, title_size, line),
                      {page.width / 2, box.y + 13},
                      Align::middle,
                      title_size,
                      ink});
        box.y += text_row + 6;
    }
    box.y += draw_legend(canvas, legend, box.y, page) + 2;
    double foot = border + text_row + (x.caption.empty() ? 0 : text_row);
    if (!note.empty()) {
        canvas.write({fitted(note, small_size, line),
                      {page.right() - border, page.bottom() - 9},
                      Align::end,
                      small_size,
                      faint_ink});
        foot += small_size;
    }
    box.height = page.height - box.y - foot;

    const Upright left(y, box.height);
    const auto right = bar ? std::optional(Upright(*bar, box.height)) : std::nullopt;
    // The last tick's text may hang over the right edge by half its width.
    const double beyond = right ? bar_gap + bar_width + right->room()
                                : std::ceil(widest(ticks_across(x, line)) / 2) - 4;
    box.x = border + left.room();
    box.width = std::max(page.width - box.x - std::max(beyond, 4.0) - border, bar_width);

    outline(canvas, box);
    left.draw(canvas, box, true, !bar);
    draw_across(canvas, x, box, !bar);
    if (right) {
        const Box strip{box.right() + bar_gap, box.y, bar_width, box.height};
        draw_bar(canvas, strip);
        right->draw(canvas, strip, false, false);
    }
    return box;
}

} // namespace clweave::plot
