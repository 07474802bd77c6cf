// Running pipelines inside your own program. Link with clweave::clweave; see docs/embedding.md.
#pragma once

#include <clweave/abi/types.h>

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace clweave {

/// what() is the command line's message, without its last newline.
class PipelineError : public std::runtime_error {
  public:
    PipelineError(int status, const std::string& message);
    ~PipelineError() override;

    /// The command line's exit status: 1 failed, 2 invalid, 130 interrupted.
    [[nodiscard]] int status() const noexcept { return status_; }

  private:
    int status_;
};

/// Of a row-major array with no gaps, in the machine's byte order.
struct Layout {
    clw_dtype dtype = CLW_FLOAT32;
    std::vector<int64_t> shape = {};

    bool operator==(const Layout&) const = default;
};

/// Each means what the flag of `clweave run` beside it means.
struct PipelineSettings {
    /// Fields are only appended, and this tells a later library which a program has.
    size_t struct_size = sizeof(PipelineSettings);

    std::map<std::string, std::string> params = {}; ///< --set
    std::string devices = {};                       ///< --devices
    std::string memory = {};                        ///< --memory
    bool fuse = true;                               ///< false is --no-fuse
    std::string checkpoint = {};                    ///< --checkpoint
    std::vector<std::string> plugin_paths = {};     ///< --plugin-path
};

class Array; // in clweave/session.hpp
class Session;
class PipelineStream;

/// A loaded pipeline, which keeps its devices, plans and kernels from one run to the next.
/// Copies share all of that, and any number of threads may call one at once.
class Pipeline {
  public:
    struct Input {
        const void* data = nullptr;
        Layout layout;
    };

    struct Output {
        void* data = nullptr;
        Layout layout;
    };

    struct Result {
        std::shared_ptr<void> data; ///< the caller's alone; it may outlive the pipeline
        Layout layout;
    };

    /// Keyed by a stage's "id", or by "id.port".
    template <class T> using ById = std::map<std::string, T>;

    /// Asked now and then on the calling thread; true ends the run with status 130.
    using Interrupted = std::function<bool()>;

    /// These check the stages, their options and their links, and open no data and no device.
    static Pipeline from_file(const std::string& path, const PipelineSettings& settings = {});
    /// `name` stands for the file's path, in messages and in $pipeline_dir.
    static Pipeline from_text(const std::string& text, const PipelineSettings& settings = {},
                              const std::string& name = "<pipeline>");

    /// Plans and builds now what the first such run would otherwise. Returns the outputs' layouts,
    /// in which a length that depends on the data is CLW_UNKNOWN.
    ById<Layout> prepare(const ById<Layout>& inputs,
                         const std::vector<std::string>& outputs = {}) const;

    /// Each input replaces its stage's result. Runs the sinks, and what they and `outputs` need.
    /// The inputs' memory is not touched after the call, even one that throws.
    ById<Result> run(const ById<Input>& inputs = {}, const std::vector<std::string>& outputs = {},
                     const Interrupted& interrupted = {}) const;

    /// The same, into the caller's memory, whose layouts must be the results'. It may overlap the
    /// inputs', and is written only when all else has succeeded.
    void run_into(const ById<Input>& inputs, const ById<Output>& outputs,
                  const Interrupted& interrupted = {}) const;

    /// As `run`, but on the session's device and within its memory, where the results stay. An
    /// input keeps its units, if it has any.
    ById<Array> run_in(const Session& session, const ById<Array>& inputs,
                       const std::vector<std::string>& outputs,
                       const Interrupted& interrupted = {}) const;

    /// Starts a run whose `fed` inputs come in blocks. Each of their layouts has one length of
    /// CLW_UNKNOWN, on the axis along which the blocks join. `fixed` inputs are copied now.
    [[nodiscard]] PipelineStream stream(const ById<Layout>& fed,
                                        const std::vector<std::string>& outputs,
                                        const ById<Input>& fixed = {}) const;

  private:
    class State;

    explicit Pipeline(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

/// A run that keeps its state from one block to the next. Joined, its results are those of one run
/// on all the blocks. Dropping it before `flush` discards the sinks' files. Threads take turns.
class PipelineStream {
  public:
    /// Takes the next block, of any length, of some or all of the fed inputs. Returns what can now
    /// be computed of each output that grows with them, which may be nothing yet. A block that is
    /// refused changes nothing; after any other error the stream has ended.
    Pipeline::ById<Pipeline::Result> feed(const Pipeline::ById<Pipeline::Input>& blocks,
                                          const Pipeline::Interrupted& interrupted = {}) const;

    /// Ends the inputs and commits the sinks. Returns the rest of the outputs that grow, and all of
    /// the others, such as a mean over the whole stream.
    Pipeline::ById<Pipeline::Result> flush(const Pipeline::Interrupted& interrupted = {}) const;

    struct State;

  private:
    friend class Pipeline;

    explicit PipelineStream(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

} // namespace clweave

#pragma GCC visibility pop
