// Writing CSV.
#include "../common/body.hpp"
#include "../common/formats.hpp"
#include "cells.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace clweave::io {
namespace {

int64_t column_count(const Stage& stage) {
    return stage.input().rank() == 2 ? stage.input().shape[1] : std::ssize(stage.inputs);
}

/// A list of names, or one text with commas between them, as numpy.savetxt takes.
std::vector<std::string> header_names(const Stage& stage) {
    const Value& header = stage.value("header");
    if (header.text == "true" || header.text == "false") {
        throw invalid("'header' names the columns; give a list such as [time, level], or remove it")
            .at("header");
    }
    if (!header.is_list()) {
        return column_count(stage) == 1 ? std::vector{header.text} : split(header.text, ',');
    }
    std::vector<std::string> names;
    for (const Value& item : header.items) {
        names.push_back(to_string(item));
    }
    return names;
}

/// Whether a reader could take the bare name for a number, a comment or several cells.
bool needs_quotes(const std::string& name) {
    return kind_of(name) != CellKind::name || has_number_word(name) || trim(name) != name ||
           name.find_first_of(",;|\"\t\r\n#") != name.npos || comment_mark(name + '\n') > 0;
}

/// A spreadsheet runs a cell that begins as a formula does, even in quotes, but not after a '.
std::string escaped(const std::string& name, bool is_quoting) {
    const size_t first = name.find_first_not_of(" \t\r\n");
    const bool is_formula = first != name.npos && name.find_first_of("=+-@") == first &&
                            !parses_as(name, Dtype::float64);
    const std::string text = cat(is_formula ? "'" : "", name);
    return is_quoting ? cat('"', boost::replace_all_copy(text, "\"", "\"\""), '"') : text;
}

class CsvWriter : public Sink {
  public:
    static void check(const FormatFile& file) {
        const Stage& stage = file.stage;
        require_columns(stage.inputs);
        if (file.is_live) {
            require_growth_along(0, stage.inputs);
        }
        const int64_t columns = column_count(stage);
        if (stage.input().rank() > 2 || columns == 0) {
            throw bad_file(file.name, "cannot hold the shape ", shape_text(stage.input().shape),
                           "; reshape it to [rows, columns], or write .npy");
        }
        const int64_t names = stage.has("header") ? std::ssize(header_names(stage)) : columns;
        if (columns != unknown && names != columns) {
            throw invalid("the header has ", names, " names for ", columns,
                          " columns; give one for each")
                .at("header");
        }
    }

    explicit CsvWriter(const FormatFile& file)
        : body_(file, stored_bytes(file.stage.input(), 2 * std::ssize(file.stage.inputs))),
          types_(file.stage.inputs), columns_(column_count(file.stage)) {
        if (file.stage.has("header")) {
            // A row that is all in quotes is read back as names, whatever they look like.
            const auto names = header_names(file.stage);
            const bool is_quoting = std::ranges::any_of(names, needs_quotes);
            for (const std::string& name : names) {
                text_ += escaped(name, is_quoting);
                end_cell();
            }
            flush();
        }
    }

    [[nodiscard]] Access access() const override { return Access::ordered; }

    void write(const std::vector<Block>& inputs) override {
        for (int64_t k = 0, count = inputs[0].region.count(); k < count; ++k) {
            for (size_t port = 0; port < inputs.size(); ++port) {
                const Dtype dtype = types_[port].dtype;
                append_element(text_, dtype, inputs[port].data + k * size_of(dtype));
                end_cell();
            }
        }
        if (body_.is_live()) {
            flush();
        }
    }

    void finish() override {
        flush();
        body_.close();
    }

  private:
    void end_cell() {
        constexpr size_t buffer_bytes = 1 << 18;
        column_ = column_ + 1 < columns_ ? column_ + 1 : 0;
        text_ += column_ == 0 ? '\n' : ',';
        if (text_.size() >= buffer_bytes && (column_ == 0 || !body_.is_live())) {
            flush();
        }
    }

    /// A live file gets only whole lines.
    void flush() {
        const size_t bytes = body_.is_live() ? text_.rfind('\n') + 1 : text_.size();
        body_.write(written_, text_.data(), static_cast<int64_t>(bytes));
        written_ += static_cast<int64_t>(bytes);
        text_.erase(0, bytes);
    }

    Body body_;
    int64_t written_ = 0;
    std::vector<ArrayType> types_;
    int64_t columns_;
    int64_t column_ = 0;
    std::string text_;
};

} // namespace

clw_format with_csv_writer(clw_format format) { return with_writer<CsvWriter>(format); }

} // namespace clweave::io
