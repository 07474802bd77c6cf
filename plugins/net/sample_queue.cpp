#include "sample_queue.hpp"

#include <cstdlib>
#include <cstring>

#include <sys/mman.h>

namespace clweave::net {
namespace {

/// One huge page. With small pages, a growing backlog costs more in faults than in copying.
constexpr int64_t page_bytes = 2 << 20;

} // namespace

SampleQueue::SampleQueue(const ArrayType& stream, Decoder decoder, int64_t capacity)
    : decoder_(decoder), sample_bytes_(size_of(stream.dtype) / decoder.growth),
      row_bytes_(sample_bytes_ * element_count(stream.shape, 1)), capacity_(capacity) {}

bool SampleQueue::is_full() const {
    const int64_t held = stored_ - copied_ + std::ssize(gaps_) * int64_t{sizeof(Gap)};
    return held >= capacity_ && added_ - taken_ >= row_bytes_;
}

void SampleQueue::store(Bytes samples) {
    while (!samples.empty()) {
        const int64_t used = stored_ % page_bytes;
        if (used == 0) {
            if (spare_pages_.empty()) {
                Page page(static_cast<std::byte*>(std::aligned_alloc(page_bytes, page_bytes)),
                          std::free);
                if (!page) {
                    throw std::bad_alloc();
                }
                madvise(page.get(), page_bytes, MADV_HUGEPAGE);
                spare_pages_.push_back(std::move(page));
            }
            pages_.push_back(std::move(spare_pages_.back()));
            spare_pages_.pop_back();
        }
        const int64_t bytes = std::min(std::ssize(samples), page_bytes - used);
        std::memcpy(pages_.back().get() + used, samples.data(), bytes);
        samples = samples.subspan(bytes);
        stored_ += bytes;
        added_ += bytes;
    }
}

void SampleQueue::store_gap(int64_t bytes) {
    if (gaps_.empty() || gaps_.back().start + gaps_.back().bytes != added_) {
        gaps_.push_back({added_, 0});
    }
    gaps_.back().bytes += bytes;
    added_ += bytes;
}

bool SampleQueue::add(Bytes samples) {
    const std::lock_guard lock(mutex_);
    if (is_full() && !samples.empty()) {
        store_gap(std::ssize(samples));
        return false;
    }
    store(samples);
    return true;
}

void SampleQueue::add_when_room(Bytes samples) {
    std::unique_lock lock(mutex_);
    if (is_full()) {
        has_rows_.notify_one();
        has_room_.wait(lock, [&] { return has_ended_ || !is_full(); });
    }
    store(samples);
}

void SampleQueue::add_lost(int64_t bytes) {
    if (bytes > 0) {
        const std::lock_guard lock(mutex_);
        store_gap(bytes);
    }
}

void SampleQueue::announce() {
    std::unique_lock lock(mutex_);
    const bool has_a_row = added_ - taken_ >= row_bytes_;
    lock.unlock();
    if (has_a_row) {
        has_rows_.notify_one();
    }
}

void SampleQueue::end(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    error_ = std::move(error);
    has_rows_.notify_one();
    has_room_.notify_one();
}

bool SampleQueue::has_ended() {
    const std::lock_guard lock(mutex_);
    return has_ended_;
}

void SampleQueue::take(int64_t rows, std::byte* data, Arrival& arrival) {
    std::unique_lock lock(mutex_);
    const auto rows_waiting = [&] { return (added_ - taken_) / row_bytes_; };
    has_rows_.wait_for(lock, std::chrono::milliseconds(arrival.wait_ms),
                       [&] { return has_ended_ || rows_waiting() > 0; });
    if (error_ && rows_waiting() == 0) {
        std::rethrow_exception(error_);
    }
    arrival.rows = std::min(rows, rows_waiting());
    int64_t lost = 0;
    for (const int64_t stop = taken_ + arrival.rows * row_bytes_; taken_ < stop;) {
        const int64_t next_gap = gaps_.empty() ? stop : std::min(stop, gaps_.front().start);
        int64_t bytes = 0;
        if (taken_ == next_gap) {
            Gap& gap = gaps_.front();
            bytes = std::min(gap.bytes, stop - taken_);
            gap = {gap.start + bytes, gap.bytes - bytes};
            if (gap.bytes == 0) {
                gaps_.pop_front();
            }
            lost += bytes;
            lock.unlock();
            std::memset(data, 0, bytes * decoder_.growth);
            lock.lock();
        } else {
            const int64_t used = copied_ % page_bytes;
            const std::byte* from = pages_.front().get() + used;
            bytes = std::min(next_gap - taken_, page_bytes - used);
            lock.unlock();
            decoder_.copy(Bytes(from, bytes), data);
            lock.lock();
            copied_ += bytes;
            if (used + bytes == page_bytes) {
                spare_pages_.push_back(std::move(pages_.front()));
                pages_.pop_front();
            }
        }
        taken_ += bytes;
        data += bytes * decoder_.growth;
    }
    arrival.lost_elements = lost / sample_bytes_;
    arrival.waiting_bytes = added_ - taken_;
    arrival.has_ended = has_ended_ && !error_ && rows_waiting() == 0 ? 1 : 0;
    has_room_.notify_one();
}

} // namespace clweave::net
