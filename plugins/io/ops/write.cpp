// `write`: lets a format fill a draft, and then puts the draft in the target's place. A live
// `write` gives it the target itself.
#include "operations.hpp"
#include "output.hpp"

#include <list>

#include <fcntl.h>
#include <sys/stat.h>

namespace clweave::io {
namespace {

/// A shell's `> file` can, and its `>> file` cannot.
bool can_be_rewritten(const File& file) {
    struct stat status {};
    return fstat(file.descriptor(), &status) == 0 && S_ISREG(status.st_mode) &&
           (fcntl(file.descriptor(), F_GETFL) & O_APPEND) == 0;
}

class FileWriter {
  public:
    FileWriter(const Stage& stage, const clw_format& format, const Target& target)
        : format_(format), state_(nullptr, format_.close_writer) {
        clw_file file{sizeof file, stage.raw, target.name.c_str()};
        if (is_live(stage)) {
            in_place_ = target.open_in_place();
            file.is_stream = can_be_rewritten(in_place_) ? 0 : 1;
            file.is_live = 1;
            file.descriptor = in_place_.descriptor();
        } else {
            file.path = draft_.emplace(target).path().c_str();
            draft_->warn_of_abandoned(stage);
        }
        void* state = nullptr;
        detail::check(format_.open_writer(&file, &state, &access_));
        state_.reset(state);
    }

    [[nodiscard]] Access access() const { return static_cast<Access>(access_); }

    void write(const std::vector<Block>& inputs) {
        Arena arena;
        const auto region = [&](const Block& block) { return arena.keep(to_c(block.region)); };
        const auto data = [](const Block& block) -> const void* { return block.data; };
        detail::check(format_.write_region(state_.get(), arena.list(inputs, region),
                                           arena.list(inputs, data)));
    }

    void finish() {
        detail::check(format_.finish_writer(state_.get()));
        state_.reset();
        if (draft_) {
            draft_->finish();
        } else {
            in_place_.close();
        }
    }

    /// For a format that has CLW_FORMAT_PACKED.
    Placement place(bool for_all_hosts) {
        std::string path = draft_.value().shared_path(for_all_hosts);
        header_bytes_ = header_bytes_.value_or(draft_->size());
        return {std::move(path), *header_bytes_};
    }

    /// Null for a live file.
    Draft* draft() { return draft_ ? &*draft_ : nullptr; }

  private:
    clw_format format_;
    std::optional<Draft> draft_;
    std::optional<int64_t> header_bytes_;
    File in_place_;
    std::unique_ptr<void, void (*)(void*)> state_;
    int32_t access_ = CLW_ACCESS_ANY;
};

/// The files of one output: one, a set, or for /dev/null none.
class WriteSink : public Sink {
  public:
    explicit WriteSink(const Stage& stage) {
        const std::string& given = stage.text("path");
        if (Target(given, is_live(stage)).kind != Target::Kind::null) {
            const clw_format format = choose_format(stage, given, Direction::write);
            for (const std::string& path : output_paths(format, given)) {
                access_ = std::max(
                    access_,
                    files_.emplace_back(stage, format, Target(path, is_live(stage))).access());
            }
        }
    }

    [[nodiscard]] Access access() const override { return access_; }

    void write(const std::vector<Block>& inputs) override {
        std::ranges::for_each(files_, [&](FileWriter& file) { file.write(inputs); });
    }

    Placement place(bool for_all_hosts) override { return files_.front().place(for_all_hosts); }

    void finish() override { std::ranges::for_each(files_, &FileWriter::finish); }

    /// New samples under old metadata would be misread, so a set that fails midway is put back.
    void commit() override {
        std::vector<Draft*> done;
        try {
            for (FileWriter& file : files_) {
                if (Draft* draft = file.draft()) {
                    draft->commit(&file != &files_.back());
                    done.push_back(draft);
                }
            }
        } catch (const Error&) {
            std::ranges::for_each(done, &Draft::undo);
            throw;
        }
    }

  private:
    std::list<FileWriter> files_;
    Access access_ = Access::any;
};

/// None for /dev/null, which takes any array.
std::optional<clw_format> format_of(const Stage& stage) {
    const std::string& given = stage.text("path");
    if (Target(given, is_live(stage)).kind == Target::Kind::null && !stage.has("format")) {
        return std::nullopt;
    }
    return choose_format(stage, given, Direction::write);
}

bool needs_float32(const clw_format& format, const ArrayType& input) {
    return input.dtype == Dtype::float16 && (format.flags & CLW_FORMAT_FLOAT16) == 0;
}

} // namespace

void check_write(const Stage& stage) {
    const auto format = format_of(stage);
    if (!format) {
        return;
    }
    Arena arena;
    clw_stage expanded = *stage.raw;
    expanded.inputs = arena.list(stage.inputs, [&](const ArrayType& x) {
        return arena.keep(to_c(needs_float32(*format, x) ? x.with(Dtype::float32) : x));
    });
    for (const std::string& path : output_paths(*format, stage.text("path"))) {
        const Target target(path, is_live(stage));
        clw_file file{sizeof file, &expanded, target.name.c_str()};
        file.is_live = is_live(stage) ? 1 : 0;
        detail::check(format->check_writer(&file));
    }
}

void expand_write(const Stage& stage, Subgraph& graph) {
    const auto format = std::ranges::count(stage.inputs, Dtype::float16, &ArrayType::dtype) != 0
                            ? format_of(stage)
                            : std::nullopt;
    if (!format || (format->flags & CLW_FORMAT_FLOAT16) != 0) {
        return;
    }
    std::vector<Array> inputs;
    for (const ArrayType& x : stage.inputs) {
        const Array input = Subgraph::input(static_cast<int32_t>(inputs.size()));
        inputs.push_back(needs_float32(*format, x)
                             ? graph.add("cast", {input}, options({{"dtype", Dtype::float32}}))
                             : input);
    }
    graph.add("write", inputs, stage.options, stage.input_names);
}

bool is_packed_write(const Stage& stage) {
    return !is_live(stage) && Target(stage.text("path")).kind == Target::Kind::file &&
           (format_of(stage).value().flags & CLW_FORMAT_PACKED) != 0;
}

std::unique_ptr<Sink> open_write(const Stage& stage) { return std::make_unique<WriteSink>(stage); }

} // namespace clweave::io
