#include "direct.hpp"

#include "kernels.hpp"

#include <chrono>

namespace clweave::wilson {
namespace {

/// task_t in direct.cl.
struct Task {
    Modulus modulus;
    uint64_t first;
    uint64_t count;
    uint32_t first_item;
    uint32_t items;
    uint64_t share;
};
static_assert(sizeof(Task) == 80);

/// One launch: parts of ranges, in order.
struct Batch {
    std::vector<Task> tasks;
    std::vector<size_t> owners; ///< each task's range
    uint64_t factors = 0;
    double seconds = 0;
};

/// The cost of a product, in 64-bit ones.
uint64_t weight(Ring ring) { return ring == Ring::wide ? 4 : 1; }

uint64_t parts_of(uint64_t whole, uint64_t part) { return (whole - 1) / part + 1; }

/// Multiplies out the ranges of one ring, a short launch at a time.
class Multiplier {
  public:
    Multiplier(Workspace& workspace, Ring ring, std::vector<Factors> ranges)
        : workspace_(workspace), ring_(ring), left_(std::move(ranges)), products_(left_.size(), 1),
          group_(group_size(workspace.device, 1, 256)) {
        // A quarter of the free memory for the tasks, and another for the groups' parts.
        const int64_t quarter = workspace.queue.free_bytes() / 4;
        most_tasks_ =
            std::clamp<int64_t>(quarter / int64_t{sizeof(Task) + 2 * sizeof(Wide)}, 1, 1 << 18);
        const int64_t busy = workspace.device.compute_units * (workspace.is_cpu() ? 32 : 8192);
        items_ = std::clamp<int64_t>(quarter / int64_t{sizeof(Wide)} * group_, 1, busy);
        if (workspace.pace.launch_factors == 0) {
            workspace.pace.launch_factors = static_cast<uint64_t>(workspace.device.compute_units)
                                            << 20;
        }
    }

    std::vector<Wide> run() {
        for (Batch batch = next_batch(); !batch.tasks.empty(); batch = next_batch()) {
            absorb(batch, launch(batch));
            workspace_.progress.advance(batch.seconds);
        }
        return std::move(products_);
    }

  private:
    Batch next_batch() {
        Batch batch;
        const uint64_t most = workspace_.pace.launch_factors / weight(ring_);
        while (next_ < left_.size() && batch.factors < most && batch.tasks.size() < most_tasks_) {
            Factors& range = left_[next_];
            // A product that has reached 0 stays there.
            if (range.count == 0 || products_[next_] == 0) {
                ++next_;
                continue;
            }
            const uint64_t count = std::min(range.count, most - batch.factors);
            batch.tasks.push_back({Modulus(range.modulus), range.first, count, 0, 0, 0});
            batch.owners.push_back(next_);
            batch.factors += count;
            batch.seconds += direct_seconds(workspace_.device, {1, count, range.modulus});
            range.first += count;
            range.count -= count;
        }
        share_out(batch);
        return batch;
    }

    /// Gives every work-item about the same count of factors, whatever the lengths of the tasks.
    void share_out(Batch& batch) const {
        constexpr uint64_t least_share = 64;
        const uint64_t share = std::max(batch.factors / items_ + 1, least_share);
        uint32_t items = 0;
        for (Task& task : batch.tasks) {
            task.share = parts_of(task.count, parts_of(task.count, share));
            task.items = static_cast<uint32_t>(parts_of(task.count, task.share));
            task.first_item = std::exchange(items, items + task.items);
        }
    }

    std::vector<Wide> launch(const Batch& batch) {
        using Clock = std::chrono::steady_clock;
        constexpr auto short_launch = std::chrono::milliseconds(20);
        Queue& queue = workspace_.queue;
        const Kernel kernel =
            workspace_.kernel("direct", ring_, group_, [] { return std::string(kernels::direct); });
        const Task& last = batch.tasks.back();
        const int64_t groups = ceil_div(last.first_item + last.items, group_);
        const int64_t slots = groups + std::ssize(batch.tasks) - 1;
        const Lease tasks(queue, batch.tasks);
        const Lease parts(queue, slots * int64_t{sizeof(Wide)});
        const auto start = Clock::now();
        queue.launch(kernel, {groups}, {*tasks, static_cast<uint32_t>(batch.tasks.size()), *parts});
        auto result = queue.read<Wide>(*parts, 0, slots);
        if (Clock::now() - start < short_launch) {
            workspace_.pace.launch_factors =
                std::max(workspace_.pace.launch_factors, 2 * weight(ring_) * batch.factors);
        }
        return result;
    }

    void absorb(const Batch& batch, const std::vector<Wide>& parts) {
        for (size_t k = 0; k < batch.tasks.size(); ++k) {
            const Task& task = batch.tasks[k];
            const Modulus& modulus = task.modulus;
            // The kernel's products are short of R^count.
            Wide form = modulus.power(modulus.to_form(modulus.one()), task.count);
            const int64_t last_group = (task.first_item + task.items - 1) / group_;
            for (int64_t group = task.first_item / group_; group <= last_group; ++group) {
                form = modulus.multiply(form, parts[group + k]);
            }
            Wide& product = products_[batch.owners[k]];
            product = modulus.multiply(form, product);
        }
    }

    Workspace& workspace_;
    Ring ring_;
    std::vector<Factors> left_;
    std::vector<Wide> products_;
    int64_t group_;
    size_t most_tasks_;
    uint64_t items_;
    size_t next_ = 0;
};

} // namespace

std::vector<Wide> direct_products(Workspace& workspace, const std::vector<Factors>& ranges) {
    std::vector<Wide> products(ranges.size());
    for (const Ring ring : {Ring::wrapping, Ring::narrow, Ring::wide}) {
        std::vector<Factors> alike;
        std::vector<size_t> places;
        for (size_t k = 0; k < ranges.size(); ++k) {
            if (ring_of(ranges[k].modulus) == ring && ranges[k].modulus != 1) {
                alike.push_back(ranges[k]);
                places.push_back(k);
            }
        }
        const auto results = Multiplier(workspace, ring, std::move(alike)).run();
        for (size_t k = 0; k < places.size(); ++k) {
            products[places[k]] = results[k];
        }
    }
    return products;
}

double direct_seconds(const Device& device, const Factors& range) {
    // For one compute unit, as measured on PoCL and an H100.
    const double per_product = device.kind == CLW_DEVICE_CPU ? 1.2e-9 : 0.21e-9;
    const auto products = static_cast<double>(weight(ring_of(range.modulus)));
    return static_cast<double>(range.count) * products * per_product /
           static_cast<double>(device.compute_units);
}

} // namespace clweave::wilson
