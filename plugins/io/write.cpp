// `write`: lets a format fill a draft, and then puts the draft in the target's place.
#include "operations.hpp"
#include "output.hpp"

#include <map>
#include <mutex>

namespace clweave::io {
namespace {

/// Two stages that each put a dataset in one file would keep only the later one.
class PathClaim {
  public:
    PathClaim(const Stage& stage, const Target& target) {
        if (target.kind != Target::Kind::file) {
            return;
        }
        const std::string dataset = stage.has("dataset") ? to_string(stage.value("dataset")) : "";
        const std::scoped_lock lock(mutex);
        if (const auto other = claims.find(target.path);
            other != claims.end() && other->second != dataset) {
            throw bad_file(target.name, "is written by another stage too; give one stage all the "
                                        "inputs, and a list for 'dataset'");
        }
        claim_ = claims.emplace(target.path, dataset);
    }

    PathClaim(const PathClaim&) = delete;
    PathClaim& operator=(const PathClaim&) = delete;

    ~PathClaim() {
        if (claim_) {
            const std::scoped_lock lock(mutex);
            claims.erase(*claim_);
        }
    }

  private:
    using Claims = std::multimap<std::string, std::string>;

    static inline std::mutex mutex;
    static inline Claims claims;
    std::optional<Claims::iterator> claim_;
};

class WriteSink : public Sink {
  public:
    WriteSink(const Stage& stage, const Target& target)
        : format_(choose_format(stage, stage.text("path"), Direction::write)),
          claim_(stage, target), draft_(target), state_(nullptr, format_.close_writer) {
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
    PathClaim claim_;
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
