// `write`: lets a format fill a draft, and then puts the draft in the target's place.
#include "operations.hpp"
#include "output.hpp"

#include <list>

namespace clweave::io {
namespace {

class FileSink : public Sink {
  public:
    FileSink(const Stage& stage, const clw_format& format, const Target& target)
        : format_(format), draft_(target), state_(nullptr, format_.close_writer) {
        const clw_file file{sizeof file, stage.raw, target.name.c_str(), draft_.path().c_str()};
        void* state = nullptr;
        detail::check(format_.open_writer(&file, &state, &access_));
        state_.reset(state);
    }

    [[nodiscard]] Access access() const override { return static_cast<Access>(access_); }

    void write(const std::vector<Block>& inputs) override {
        Arena arena;
        const auto region = [&](const Block& block) { return arena.keep(to_c(block.region)); };
        const auto data = [](const Block& block) -> const void* { return block.data; };
        detail::check(format_.write_region(state_.get(), arena.list(inputs, region),
                                           arena.list(inputs, data)));
    }

    void finish() override {
        detail::check(format_.finish_writer(state_.get()));
        state_.reset();
        draft_.finish();
    }

    void commit() override { draft_.commit(); }

  private:
    clw_format format_;
    Draft draft_;
    std::unique_ptr<void, void (*)(void*)> state_;
    int32_t access_ = CLW_ACCESS_ANY;
};

/// The files of one output: one, a set, or for /dev/null none.
class WriteSink : public Sink {
  public:
    explicit WriteSink(const Stage& stage) {
        const std::string& given = stage.text("path");
        if (Target(given).kind != Target::Kind::null) {
            const clw_format format = choose_format(stage, given, Direction::write);
            for (const std::string& path : output_paths(format, given)) {
                access_ =
                    std::max(access_, files_.emplace_back(stage, format, Target(path)).access());
            }
        }
    }

    [[nodiscard]] Access access() const override { return access_; }

    void write(const std::vector<Block>& inputs) override {
        std::ranges::for_each(files_, [&](FileSink& file) { file.write(inputs); });
    }

    void finish() override { std::ranges::for_each(files_, &FileSink::finish); }
    void commit() override { std::ranges::for_each(files_, &FileSink::commit); }

  private:
    std::list<FileSink> files_;
    Access access_ = Access::any;
};

} // namespace

void check_write(const Stage& stage) {
    const std::string& given = stage.text("path");
    if (Target(given).kind == Target::Kind::null && !stage.has("format")) {
        return;
    }
    const clw_format format = choose_format(stage, given, Direction::write);
    for (const std::string& path : output_paths(format, given)) {
        const Target target(path);
        const clw_file file{sizeof file, stage.raw, target.name.c_str()};
        detail::check(format.check_writer(&file));
    }
}

std::unique_ptr<Sink> open_write(const Stage& stage) { return std::make_unique<WriteSink>(stage); }

} // namespace clweave::io
