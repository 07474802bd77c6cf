// Arrays that stay on a device, and graphs that are built stage by stage. See docs/embedding.md.
#pragma once

#include <clweave/clweave.hpp>

#pragma GCC visibility push(default)

namespace clweave {

/// Element k of an axis lies at start + k * step, in `unit`; see clw_array for the rest.
struct AxisUnits {
    std::string unit;
    double start = 0;
    double step = 1;
    double period = 0;
    double centre = 0;
};

/// An array whose type is known at once, and whose values are computed when they are first needed.
/// It never changes. Copies share it, and any thread may use them.
class Array {
  public:
    /// An array's values, as CUDA sees them.
    struct CudaMemory {
        std::shared_ptr<void> data; ///< a device pointer, valid for as long as a copy of it lives
        int device = 0;             ///< CUDA's number for it
    };

    [[nodiscard]] Layout layout() const;
    [[nodiscard]] std::vector<AxisUnits> units() const;

    /// Samples a second of the signal behind the array, or 0.
    [[nodiscard]] double rate() const;

    [[nodiscard]] bool is_computed() const;

    /// The inputs of the stage that will compute it, or none once that has run.
    [[nodiscard]] std::vector<Array> inputs() const;

    /// The same values, computed now, with the last axis in seconds and no other units. `centre`
    /// is the frequency to which complex samples were tuned.
    [[nodiscard]] Array sampled_at(double rate, double centre = 0,
                                   const Pipeline::Interrupted& interrupted = {}) const;

    /// Computes the values if need be, and copies them to memory that has the array's layout.
    void read(void* data, const Pipeline::Interrupted& interrupted = {}) const;

    /// The session that holds it.
    [[nodiscard]] Session session() const;

    /// Computes the values into memory that CUDA can use too, or moves them there on the device.
    /// The array stays in that memory, and all work on it has ended when this returns.
    [[nodiscard]] CudaMemory share_with_cuda(const Pipeline::Interrupted& interrupted = {}) const;

    struct State;

  private:
    friend struct Internals;

    explicit Array(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

/// One use of an operation, as in a pipeline file.
struct StageSpec {
    std::string op;
    std::vector<Array> inputs = {};
    /// Each value is one line of YAML: "1024", "[0, 1]", "max(x, 0)". A dollar sign is "$$".
    std::map<std::string, std::string> options = {};
    std::vector<std::string> input_names = {}; ///< none, or one for each input
};

/// What `clweave ops NAME` prints.
struct OperationHelp {
    struct Entry {
        std::string name;
        std::string help;
        std::string takes;    ///< an input's dtypes, or an option's type, in words
        std::string fallback; ///< an option's default, if it has one
        bool is_required = true;
        bool is_repeated = false;
    };

    std::string name;
    std::string plugin;
    std::string help;
    std::vector<Entry> inputs;
    std::vector<Entry> outputs;
    std::vector<Entry> options;
};

/// Plugins, one device, the arrays on it, and the plans of the graphs that have run. Copies share
/// all of that, and any thread may use them. An array keeps its session alive.
class Session {
  public:
    /// Of the settings, this takes `memory`, `fuse`, `plugin_paths`, and the first of `devices`.
    /// The device opens when it is first needed.
    explicit Session(const PipelineSettings& settings = {});

    /// Copies the caller's data to the device, or to the host's memory if the device has no room.
    [[nodiscard]] Array copy_in(const Pipeline::Input& input) const;

    /// The device's number in the list of `clweave devices`.
    [[nodiscard]] size_t device() const;

    /// CUDA's number for the device, or -1 if it cannot share memory with CUDA. On an NVIDIA
    /// device, this loads libcuda.
    [[nodiscard]] int cuda_device() const;

    /// Copies from memory of `cuda_device`, after the work on CUDA's legacy default stream.
    [[nodiscard]] Array copy_from_cuda(const Pipeline::Input& input) const;

    /// Checks a stage, and returns its results by port, in order. A sink has none.
    ///
    /// It runs now only if it has a sink, or a result whose length the data decides. Its inputs are
    /// computed now if more than 64 stages would otherwise be waiting behind it.
    std::vector<std::pair<std::string, Array>>
    apply(const StageSpec& stage, const Pipeline::Interrupted& interrupted = {}) const;

    /// The first result of `apply`, or for a sink its first input.
    Array operator()(const StageSpec& stage) const;

    /// Computes arrays as one fused job, and keeps them on the device.
    static void evaluate(const std::vector<Array>& arrays,
                         const Pipeline::Interrupted& interrupted = {});

    [[nodiscard]] std::vector<OperationHelp> operations() const;

    /// Totals so far, by name: plans, runs, kernel_launches, bytes_to_device and bytes_from_device.
    /// bytes_on_device is what the arrays hold now.
    [[nodiscard]] std::map<std::string, int64_t> counters() const;

    struct State;

  private:
    friend struct Internals;

    explicit Session(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

} // namespace clweave

#pragma GCC visibility pop
