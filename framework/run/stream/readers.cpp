#include "run/stream/readers.hpp"

#include "core/host_memory.hpp"
#include "core/system.hpp"
#include "store/source.hpp"

#include <condition_variable>

namespace clweave {
namespace {

constexpr int64_t request_bytes = 1 << 20;
constexpr int64_t slab_bytes = 4 << 20;
constexpr int32_t poll_ms = 50;
constexpr double blocked_after_ms = 6 * poll_ms;

auto duration_of(double ms) { return std::chrono::duration<double, std::milli>(ms); }

// Memory for a source to fill.
class Slabs {
  public:
    explicit Slabs(int64_t row_bytes)
        : row_bytes_(row_bytes), rows_(ceil_div(slab_bytes, row_bytes)) {}

    /// Room for at least one row, which follows the last rows where it can.
    Arrived::Piece room() {
        if (!current_ || used_ == rows_) {
            current_.reset();
            current_ = pool_.acquire(rows_ * row_bytes_);
            used_ = 0;
        }
        return {{current_, current_.get() + used_ * row_bytes_},
                std::min(rows_ - used_, ceil_div(request_bytes, row_bytes_))};
    }

    /// Returns whether these rows follow the earlier ones in memory.
    bool use(int64_t rows) { return std::exchange(used_, used_ + rows) > 0; }

  private:
    int64_t row_bytes_;
    int64_t rows_;
    int64_t used_ = 0;
    std::shared_ptr<std::byte> current_;
    HostPool pool_;
};

} // namespace

// A thread that is blocked in its source outlives the readers, so it shares all that it uses.
struct StreamReaders::Shared {
    struct Stream {
        Arrived arrived;
        std::exception_ptr error;
        int64_t in_source = 0;        ///< bytes
        std::optional<double> called; ///< when the call that is under way began
        bool is_closed = false;
    };

    void read(const Graph& graph, const Node& node) {
        const ArrayType& type = graph.arrays[node.outputs[0]];
        const int64_t row_bytes = element_count(type.shape, 1) * size_of(type.dtype);
        Stream& own = streams.at(node.outputs[0]);
        OpenSource source(graph, node);
        Slabs slabs(row_bytes);
        Region region = Region::whole(type.shape);
        std::optional<int64_t> last_bytes; // that may still be read, once the input is to end
        for (std::unique_lock lock(mutex); !own.arrived.has_ended;) {
            own.called.reset();
            changed.wait(lock, [&] { return is_over || own.arrived.bytes < most_untaken_bytes; });
            if (is_over) {
                return;
            }
            if (ending_since && !last_bytes) {
                last_bytes = own.in_source + request_bytes;
            }
            own.called = now_ms();
            lock.unlock();
            Arrived::Piece piece = slabs.room();
            region.shape[0] = piece.rows;
            const Arrival got =
                source.read_arrived(region, piece.data.get(), last_bytes ? 0 : poll_ms);
            region.start[0] += piece.rows = got.rows;
            lock.lock();
            if (got.rows > 0 && slabs.use(got.rows) && !own.arrived.pieces.empty()) {
                own.arrived.pieces.back().rows += got.rows;
            } else if (got.rows > 0) {
                own.arrived.pieces.push_back(std::move(piece));
            }
            own.arrived.bytes += got.rows * row_bytes;
            own.arrived.lost_elements += got.lost_elements;
            own.in_source = got.waiting_bytes;
            own.arrived.has_ended =
                got.has_ended != 0 ||
                (last_bytes && (got.rows == 0 || (*last_bytes -= got.rows * row_bytes) <= 0));
            if (has_enough(own)) {
                changed.notify_all();
            }
        }
    }

    void serve(const Graph& graph, const Node& node) {
        std::exception_ptr error;
        try {
            read(graph, node);
        } catch (...) {
            error = std::current_exception();
        }
        const std::lock_guard lock(mutex);
        streams.at(node.outputs[0]).error = error;
        streams.at(node.outputs[0]).is_closed = true;
        changed.notify_all();
    }

    // A source that cannot wait for a limited time, or a pipe with no writer, may never return.
    [[nodiscard]] bool is_blocked(const Stream& stream) const {
        return ending_since && stream.called &&
               now_ms() > std::max(*ending_since, *stream.called) + blocked_after_ms;
    }

    [[nodiscard]] bool has_enough(const Stream& stream) const {
        return stream.arrived.bytes >= awaited_bytes || stream.arrived.has_ended ||
               stream.is_closed;
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::map<ArrayId, Stream> streams;
    int64_t most_untaken_bytes = 0;
    int64_t awaited_bytes = 1;
    std::optional<double> ending_since;
    bool is_over = false;
};

StreamReaders::StreamReaders(const Graph& graph, int64_t most_untaken_bytes)
    : shared_(std::make_shared<Shared>()) {
    shared_->most_untaken_bytes = most_untaken_bytes;
    const auto own = std::make_shared<const Graph>(graph);
    std::vector<const Node*> sources;
    for (const Node& node : own->nodes) {
        if (is_stream(*own, node)) {
            shared_->streams[node.outputs[0]].called = now_ms();
            sources.push_back(&node);
        }
    }
    for (const Node* node : sources) {
        threads_.emplace_back([shared = shared_, own, node] { shared->serve(*own, *node); });
    }
}

StreamReaders::~StreamReaders() {
    std::unique_lock lock(shared_->mutex);
    shared_->is_over = true;
    shared_->changed.notify_all();
    const bool all_closed = shared_->changed.wait_for(lock, duration_of(blocked_after_ms), [&] {
        return std::ranges::all_of(shared_->streams,
                                   [](const auto& entry) { return entry.second.is_closed; });
    });
    lock.unlock();
    for (std::thread& thread : threads_) {
        all_closed ? thread.join() : thread.detach();
    }
}

void StreamReaders::wait(const std::set<ArrayId>& streams, int64_t bytes, double ms) {
    std::unique_lock lock(shared_->mutex);
    shared_->awaited_bytes = bytes;
    shared_->changed.wait_for(lock, duration_of(ms), [&] {
        return std::ranges::any_of(streams, [&](ArrayId stream) {
            return shared_->has_enough(shared_->streams.at(stream));
        });
    });
}

Arrived StreamReaders::take(ArrayId stream) {
    const std::lock_guard lock(shared_->mutex);
    Shared::Stream& own = shared_->streams.at(stream);
    if (own.error && own.arrived.pieces.empty()) {
        std::rethrow_exception(own.error);
    }
    Arrived taken = std::exchange(own.arrived, {.has_ended = own.arrived.has_ended});
    taken.has_ended = taken.has_ended || shared_->is_blocked(own);
    if (taken.bytes >= shared_->most_untaken_bytes) {
        shared_->changed.notify_all();
    }
    return taken;
}

void StreamReaders::end_soon() {
    const std::lock_guard lock(shared_->mutex);
    shared_->ending_since = shared_->ending_since.value_or(now_ms());
}

int64_t StreamReaders::backlog() const {
    const std::lock_guard lock(shared_->mutex);
    int64_t bytes = 0;
    for (const auto& [id, stream] : shared_->streams) {
        bytes += stream.arrived.bytes + stream.in_source;
    }
    return bytes;
}

} // namespace clweave
