// `print`: keeps the text of the elements that it will show, and nothing else.
#include "../common/file.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
#include "operations.hpp"

#include <cmath>
#include <cstdio>

#include <unistd.h>

namespace clweave::io {
namespace {

// NumPy's `threshold` and `edgeitems`.
constexpr int64_t most_in_full = 1000;
constexpr int64_t edge = 3;

/// All of a short array, or both ends of each axis of a long one.
class Excerpt {
  public:
    explicit Excerpt(const ArrayType& type) : type_(type), shown_(type.shape) {
        for (int64_t& length : shown_) {
            length = type.count() > most_in_full ? std::min(length, 2 * edge) : length;
        }
        cells_.resize(element_count(shown_));
    }

    void keep(const Block& block) {
        if (block.region.count() > 0) {
            keep(block, 0, 0, 0);
        }
    }

    [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }

    /// Whether elements are left out just before the k-th shown one.
    [[nodiscard]] bool gap_before(size_t axis, int64_t k) const {
        return k == edge && shown_[axis] < type_.shape[axis];
    }

    [[nodiscard]] size_t width() const {
        size_t widest = 0;
        for (const std::string& cell : cells_) {
            widest = std::max(widest, cell.size());
        }
        return widest;
    }

    /// Nested lists, with a line for each row.
    [[nodiscard]] std::string text() const {
        return cells_.empty() ? "[]" : text(0, 0, type_.rank() > 1 ? width() : 0);
    }

    /// Nested lists on one line.
    [[nodiscard]] std::string line() const { return cells_.empty() ? "[]" : text(0, 0, 0); }

    [[nodiscard]] std::string padded(size_t cell, size_t width) const {
        return std::string(width - std::min(width, cells_[cell].size()), ' ') + cells_[cell];
    }

  private:
    void keep(const Block& block, size_t axis, int64_t cell, int64_t element) {
        if (axis == type_.rank()) {
            cells_[cell] = display(type_.dtype, block.data + element * size_of(type_.dtype));
            return;
        }
        for (int64_t k = 0; k < shown_[axis]; ++k) {
            const int64_t index = k < edge ? k : k + type_.shape[axis] - shown_[axis];
            const int64_t inside = index - block.region.start[axis];
            if (inside >= 0 && inside < block.region.shape[axis]) {
                keep(block, axis + 1, cell * shown_[axis] + k,
                     element * block.region.shape[axis] + inside);
            }
        }
    }

    [[nodiscard]] std::string text(size_t axis, int64_t cell, size_t width) const {
        if (axis == type_.rank()) {
            return padded(cell, width);
        }
        std::vector<std::string> items;
        for (int64_t k = 0; k < shown_[axis]; ++k) {
            if (gap_before(axis, k)) {
                items.emplace_back("...");
            }
            items.push_back(text(axis + 1, cell * shown_[axis] + k, width));
        }
        const size_t breaks = width == 0 ? 0 : type_.rank() - 1 - axis;
        const std::string between =
            cat(',', std::string(breaks, '\n'), std::string(breaks > 0 ? axis + 1 : 1, ' '));
        return cat('[', join(items, between), ']');
    }

    ArrayType type_;
    Shape shown_;
    std::vector<std::string> cells_;
};

std::string table(const std::vector<Excerpt>& columns) {
    std::vector<std::string> lines(columns.front().cells().size());
    for (const Excerpt& column : columns) {
        const size_t width = column.width() + (&column == &columns.front() ? 0 : 2);
        for (size_t row = 0; row < lines.size(); ++row) {
            lines[row] += column.padded(row, width);
        }
    }
    if (lines.size() > edge && columns.front().gap_before(0, edge)) {
        lines.insert(lines.begin() + edge, "...");
    }
    return lines.empty() ? "[]" : join(lines, "\n");
}

class PrintSink : public Sink {
  public:
    explicit PrintSink(const Stage& stage)
        : label_(stage.has("label") ? stage.text("label") : ""),
          excerpts_(stage.inputs.begin(), stage.inputs.end()) {}

    void write(const std::vector<Block>& inputs) override {
        for (size_t k = 0; k < inputs.size(); ++k) {
            excerpts_[k].keep(inputs[k]);
        }
    }

    void commit() override {
        const std::string values = excerpts_.size() == 1 ? excerpts_[0].text() : table(excerpts_);
        const char between = values.find('\n') == std::string::npos ? ' ' : '\n';
        const std::string text = cat(label_.empty() ? "" : cat(label_, ':', between), values, '\n');
        if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
            const clw_status status = errno == EPIPE ? CLW_CLOSED : CLW_FAILED;
            std::clearerr(stdout);
            throw Error(status, cat("cannot write to standard output: ", system_message()));
        }
    }

  private:
    std::string label_;
    std::vector<Excerpt> excerpts_;
};

/// "0.25 s", or nothing on an axis without a unit.
std::string position_text(const Axis& axis, int64_t index) {
    constexpr int digits = 13; // which hide the rounding of the step
    double at = axis.start + static_cast<double>(index) * axis.step;
    at -= axis.period == 0 ? 0 : axis.period * std::floor(at / axis.period + 0.5);
    at += axis.unit == "Hz" ? axis.centre : 0;
    std::array<char, 32> text{};
    char* end = std::to_chars(text.begin(), text.end(), at, std::chars_format::general, digits).ptr;
    return axis.unit.empty() ? "" : cat(std::string_view(text.data(), end), ' ', axis.unit, "  ");
}

/// Shows a line for each row of the first axis, as soon as it has all of that row.
class LivePrintSink : public Sink {
  public:
    explicit LivePrintSink(const Stage& stage)
        : label_(stage.has("label") ? stage.text("label") + ": " : ""), types_(stage.inputs),
          output_(File::duplicate(STDOUT_FILENO, "standard output")) {
        for (const ArrayType& type : types_) {
            rows_.emplace_back(ArrayType(type.dtype, without_first(type.shape)));
        }
    }

    [[nodiscard]] Access access() const override { return Access::ordered; }

    void write(const std::vector<Block>& inputs) override {
        const Region& region = inputs[0].region;
        const Region part{without_first(region.start), without_first(region.shape)};
        const bool is_scalar = region.shape.empty();
        bool ends_rows = true;
        for (size_t axis = 1; axis < region.shape.size(); ++axis) {
            ends_rows = ends_rows && region.end(axis) == types_[0].shape[axis];
        }
        std::string text;
        for (int64_t row = 0; row < (is_scalar ? 1 : region.shape[0]); ++row) {
            std::vector<std::string> cells;
            for (size_t k = 0; k < inputs.size(); ++k) {
                rows_[k].keep(
                    {part, inputs[k].data + row * part.count() * size_of(types_[k].dtype)});
                cells.push_back(rows_[k].line());
            }
            const std::string position =
                is_scalar ? "" : position_text(types_[0].axes[0], region.start[0] + row);
            text += ends_rows ? cat(label_, position, join(cells, "  "), '\n') : "";
        }
        output_.show(text);
    }

  private:
    std::string label_;
    std::vector<ArrayType> types_;
    File output_;
    std::vector<Excerpt> rows_;
};

} // namespace

void check_print(const Stage& stage) {
    require_columns(stage.inputs);
    if (is_live(stage)) {
        require_growth_along(0, stage.inputs);
    }
}

std::unique_ptr<Sink> open_print(const Stage& stage) {
    if (is_live(stage)) {
        return std::make_unique<LivePrintSink>(stage);
    }
    return std::make_unique<PrintSink>(stage);
}

} // namespace clweave::io
