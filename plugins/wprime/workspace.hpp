// The device during one run. The numbers decide what is needed, so kernels are built and memory is
// taken only once the numbers are known.
#pragma once

#include "modulus.hpp"

#include <clweave/sdk/compute.hpp>

#include <map>

namespace clweave::wilson {

/// Device memory that goes back to the host with this object.
class Lease {
  public:
    Lease(Queue& queue, int64_t bytes) : queue_(queue), buffer_(queue.allocate(bytes)) {}

    template <class T>
    Lease(Queue& queue, const std::vector<T>& values)
        : Lease(queue, std::ssize(values) * int64_t{sizeof(T)}) {
        queue.write(buffer_, 0, values);
    }

    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { queue_.release(buffer_); }

    [[nodiscard]] Buffer operator*() const { return buffer_; }

  private:
    Queue& queue_;
    Buffer buffer_;
};

/// Counts work, in estimated seconds, for the progress bar.
class Progress {
  public:
    explicit Progress(Queue& queue) : queue_(queue) {}

    /// The work that follows covers the next `share` of the bar.
    void begin_part(double share);
    void expect(double seconds) { expected_ += seconds; }
    /// Waits for the device.
    void advance(double seconds);

  private:
    Queue& queue_;
    double start_ = 0;
    double share_ = 0;
    double expected_ = 0;
    double done_ = 0;
};

/// What one chunk learns about the device, and the next starts from.
struct Pace {
    /// How many factors a launch of the direct method takes; it grows while launches are short.
    uint64_t launch_factors = 0;
};

class Workspace {
  public:
    Workspace(Queue& commands, const Device& limits, Pace& learned)
        : queue(commands), device(limits), progress(commands), pace(learned) {}

    [[nodiscard]] bool is_cpu() const { return device.kind == CLW_DEVICE_CPU; }

    /// `text` gives the source that follows the ring's arithmetic; it is called on first use.
    Kernel kernel(const std::string& name, Ring ring, int64_t group,
                  const std::function<std::string()>& text);

    Queue& queue;
    const Device& device;
    Progress progress;
    Pace& pace;

  private:
    std::map<std::pair<std::string, Ring>, Kernel> kernels_;
};

/// The largest power of two, up to the one wanted for its kind, that the device has as a group.
int64_t group_size(const Device& device, int64_t on_cpu, int64_t on_gpu);

/// The OpenCL C that a kernel over a ring starts with.
std::string arithmetic_source(const Device& device, Ring ring, int64_t group);

} // namespace clweave::wilson
