// The CSV format's reader: its options, and files and pipes as arrays.
#include "../common/cache.hpp"
#include "../common/formats.hpp"
#include "table.hpp"

#include <cstring>

namespace clweave::io {
namespace {

/// One of `allowed`, or its name; 0 if the option is absent.
char mark_option(const Stage& stage, const std::string& option, std::string_view allowed) {
    constexpr std::array<std::pair<char, std::string_view>, 8> names{{{',', "comma"},
                                                                      {';', "semicolon"},
                                                                      {'\t', "tab"},
                                                                      {' ', "space"},
                                                                      {'|', "bar"},
                                                                      {':', "colon"},
                                                                      {'.', "point"},
                                                                      {'\'', "apostrophe"}}};
    if (!stage.has(option)) {
        return 0;
    }
    const std::string& given = stage.text(option);
    std::vector<std::string_view> choices;
    for (const auto& [mark, name] : names) {
        if (allowed.find(mark) != allowed.npos) {
            if (given == name || given == cat(mark) || (given == "\\t" && mark == '\t')) {
                return mark;
            }
            choices.push_back(name);
        }
    }
    throw invalid("unknown ", option, " '", given, "'; give the character in quotes, or one of ",
                  join(choices))
        .at(option);
}

NumberStyle number_style(const Stage& stage) {
    NumberStyle style{mark_option(stage, "decimal", ".,"), mark_option(stage, "thousands", ",. '")};
    if (style.decimal != 0 && style.decimal == style.thousands) {
        throw invalid("'decimal' and 'thousands' are the same mark; change one").at("thousands");
    }
    if (style.thousands == ',' || style.thousands == '.') {
        style.decimal = style.thousands == ',' ? '.' : ',';
    }
    return style;
}

CsvOptions csv_options(const Stage& stage) {
    const auto count = [&](const char* name) {
        return stage.has(name) ? std::optional(stage.integer(name)) : std::nullopt;
    };
    CsvOptions options;
    options.is_dtype_given = stage.has("dtype");
    options.dtype = options.is_dtype_given ? stage.dtype("dtype") : Dtype::float64;
    options.header = stage.has("header") ? std::optional(stage.flag("header")) : std::nullopt;
    options.delimiter = mark_option(stage, "delimiter", ",;\t |:");
    options.style = number_style(stage);
    options.skip = count("skip");
    options.rows = count("rows");
    if (stage.has("missing")) {
        options.missing = to_string(stage.value("missing"));
        if (options.missing != "skip" && !parses_as(*options.missing, options.dtype)) {
            throw invalid(options.dtype, " cannot hold ", *options.missing,
                          "; give a value that it can, or skip")
                .at("missing");
        }
    }
    if (const Value* columns = stage.options.find("columns")) {
        options.is_one_column = !columns->is_list();
        for (const Value& item :
             columns->is_list() ? columns->items : std::vector<Value>(1, *columns)) {
            options.columns.push_back(to_string(item));
        }
        if (options.columns.empty()) {
            throw invalid("'columns' is empty; name a column, or remove it to read all")
                .at("columns");
        }
    }
    return options;
}

Shape shape_of_stream(const CsvOptions& options, const std::string& name) {
    Shape shape{unknown, 0};
    bool is_flat = options.is_one_column;
    for (const std::string& asked : options.columns) {
        const auto range = ColumnRange::parse(asked);
        if (range && !range->count()) {
            throw bad_file(name,
                           "is a pipe, so its columns are unknown until the run; give the range ",
                           asked, " an end");
        }
        shape[1] += range ? *range->count() : 1;
        is_flat = is_flat && !range;
    }
    if (options.columns.empty()) {
        throw bad_file(name, "is a pipe, so its columns are unknown until the run; set 'columns'");
    }
    shape.resize(is_flat ? 1 : 2);
    return shape;
}

class CsvReader {
  public:
    explicit CsvReader(const FormatFile& source)
        : source_(source), options_(csv_options(source.stage)),
          shape_(source.is_stream ? shape_of_stream(options_, source.name) : Shape()) {
        if (!source.is_stream) {
            open_file();
        }
    }

    [[nodiscard]] Contents contents() const {
        return {{options_.dtype, shape_},
                survey_ ? Access::any : Access::ordered,
                shape_[0] == 1 ? -1 : 0};
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (source_.is_stream) {
            return await_rows(*this, region, data, options_.dtype);
        }
        if (region.count() > 0 && element_count(region.shape, 1) == element_count(shape_, 1)) {
            table_->read(region.start[0], region.shape[0], data);
        } else if (region.count() > 0) {
            read_columns(region, data);
        }
        return std::nullopt;
    }

    void read_arrived(const Region& region, std::byte* data, Arrival& arrival) {
        if (!pipe_) {
            text_.emplace(pipe_.emplace(source_.path, source_.name), source_.name);
        }
        const int64_t row_bytes = element_count(region.shape, 1) * size_of(options_.dtype);
        try {
            if (!stream_) {
                start_stream(arrival.wait_ms);
            } else {
                pipe_->allow(arrival.wait_ms);
            }
            while (arrival.rows < region.shape[0] && arrival.has_ended == 0) {
                const int64_t count = stream_->read_some(region.shape[0] - arrival.rows,
                                                         data + arrival.rows * row_bytes);
                arrival.rows += count;
                arrival.has_ended = count == 0 ? 1 : 0;
                pipe_->allow(0);
            }
        } catch (const TextLines::Pending&) {
            return;
        }
        arrival.waiting_bytes = pipe_->waiting_bytes();
        if (arrival.has_ended != 0) {
            warn(stream_->judge());
        }
    }

  private:
    void open_file() {
        File file = File::for_reading(source_.path, source_.name);
        std::string key = file.identity();
        for (const std::string& option : source_.stage.options.keys) {
            const Value& value = source_.stage.value(option);
            key += cat('\0', option, value.kind, ' ',
                       value.is_list() ? join(value.items, {"\0", 1}) : to_string(value));
        }
        text_.emplace(std::move(file));
        survey_ = remembered<CsvSurvey>(key, [&] { return survey_csv(*text_, options_); });
        table_.emplace(*text_, *survey_, options_);
        shape_ = {survey_->rows, std::ssize(survey_->layout.chosen)};
        shape_.resize(survey_->layout.is_flat ? 1 : 2);
        warn(survey_->warnings);
    }

    /// Keeps the last row, since a very wide one comes in several regions.
    void read_columns(const Region& region, std::byte* data) {
        const int64_t item = size_of(options_.dtype);
        const int64_t bytes = region.shape[1] * item;
        row_.resize(survey_->layout.chosen.size() * item);
        for (int64_t k = 0; k < region.shape[0]; ++k) {
            if (const int64_t row = region.start[0] + k; std::exchange(held_, row) != row) {
                table_->read(row, 1, row_.data());
            }
            std::memcpy(data + k * bytes, &row_[region.start[1] * item], bytes);
        }
    }

    /// A program that prints a file gives a whole sample at once. A logger is not waited for.
    void start_stream(int32_t wait_ms) {
        constexpr int32_t patience_ms = 250;
        pipe_->allow(std::min(wait_ms, patience_ms));
        text_->lines();
        first_line_at_ = std::min(first_line_at_, Pipe::Clock::now());
        const bool is_slow =
            Pipe::Clock::now() - first_line_at_ >= std::chrono::milliseconds(patience_ms);
        stream_layout_ = read_csv_layout(*text_, options_, is_slow);
        if (std::ssize(stream_layout_.chosen) != element_count(shape_, 1)) {
            throw bad_file(source_.name, "has only ", stream_layout_.chosen.size(), " of the ",
                           element_count(shape_, 1), " columns that 'columns' asks for");
        }
        stream_.emplace(*text_, stream_layout_, options_, CsvRows::Purpose::judge);
    }

    void warn(const std::vector<std::string>& warnings) const {
        for (const std::string& warning : warnings) {
            source_.stage.warn(warning);
        }
    }

    FormatFile source_;
    CsvOptions options_;
    Shape shape_;
    std::optional<Pipe> pipe_;
    std::optional<TextLines> text_;
    std::shared_ptr<const CsvSurvey> survey_;
    std::optional<CsvTable> table_;
    std::vector<std::byte> row_;
    int64_t held_ = -1; ///< the row in `row_`
    Pipe::Clock::time_point first_line_at_ = Pipe::Clock::time_point::max();
    CsvLayout stream_layout_;
    std::optional<CsvRows> stream_;
};

} // namespace

Formats csv_formats() {
    const clw_format csv = with_reader<CsvReader>(make_format(
        "csv", "csv tsv txt", "dtype columns header delimiter decimal thousands skip rows missing",
        "header", CLW_FORMAT_STREAMS | CLW_FORMAT_LIVE));
    return {with_csv_writer(csv), also_for("lvm", csv)};
}

} // namespace clweave::io
