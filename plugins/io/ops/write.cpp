// `write`: lets a format fill a draft, and then puts the draft in the target's place.
#include "operations.hpp"
#include "output.hpp"

namespace clweave::io {
namespace {

class WriteSink : public Sink {
  public:
    WriteSink(const Stage& stage, const Target& target)
        : format_(choose_format(stage, stage.text("path"), Direction::write)), draft_(target),
          state_(nullptr, format_.close_writer) {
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

class NullSink : public Sink {
  public:
    void write(const std::vector<Block>& /*inputs*/) override {}
};

} // namespace

void check_write(const Stage& stage) {
    const Target target(stage.text("path"));
    if (target.kind == Target::Kind::null && !stage.has("format")) {
        return;
    }
    const clw_file file{sizeof file, stage.raw, target.name.c_str()};
    detail::check(choose_format(stage, stage.text("path"), Direction::write).check_writer(&file));
}

std::unique_ptr<Sink> open_write(const Stage& stage) {
    const Target target(stage.text("path"));
    if (target.kind == Target::Kind::null) {
        return std::make_unique<NullSink>();
    }
    return std::make_unique<WriteSink>(stage, target);
}

} // namespace clweave::io
