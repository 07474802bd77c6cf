// The samples that have come from the network and that the job has not yet taken.
#pragma once

#include <clweave/sdk/io.hpp>

#include <condition_variable>
#include <cstring>
#include <deque>
#include <exception>
#include <mutex>
#include <span>

namespace clweave::net {

using Bytes = std::span<const std::byte>;

/// Turns each byte that travelled into `growth` bytes of the stream.
struct Decoder {
    int64_t growth = 1;
    void (*copy)(Bytes from, std::byte* to) = [](Bytes from, std::byte* to) {
        std::memcpy(to, from.data(), from.size());
    };
};

/// Between one thread that adds and one that takes. Lost samples are only counted, so they take no
/// memory until they are handed out as zeros.
class SampleQueue {
  public:
    /// Bytes are counted as they travel. The queue is full once it holds `capacity` bytes and a
    /// whole row.
    SampleQueue(const ArrayType& stream, Decoder decoder, int64_t capacity);

    [[nodiscard]] int64_t sample_bytes() const { return sample_bytes_; }
    [[nodiscard]] int64_t capacity() const { return capacity_; }

    /// If the queue is full, counts the samples as lost and returns false.
    bool add(Bytes samples);
    void add_when_room(Bytes samples);
    void add_lost(int64_t bytes);

    /// The bytes after the last whole row.
    [[nodiscard]] int64_t partial_row() const { return added_ % row_bytes_; }
    /// Counts the rest of a partial row as lost.
    void finish_row() { add_lost((row_bytes_ - partial_row()) % row_bytes_); }

    /// Wakes the thread that takes. It is separate from adding, to wake it once for many packets.
    void announce();

    /// Nothing more comes. `take` throws `error`, if there is one, after the last row.
    void end(std::exception_ptr error = nullptr);
    [[nodiscard]] bool has_ended();

    /// Gives up to `rows` rows; see clw_source.read_arrived.
    void take(int64_t rows, std::byte* data, Arrival& arrival);

  private:
    struct Gap {
        int64_t start; ///< counted as `added_` is
        int64_t bytes;
    };
    using Page = std::unique_ptr<std::byte, void (*)(void*)>;

    [[nodiscard]] bool is_full() const;
    void store(Bytes samples);
    void store_gap(int64_t bytes);

    Decoder decoder_;
    int64_t sample_bytes_;
    int64_t row_bytes_;
    int64_t capacity_;

    std::mutex mutex_;
    std::condition_variable has_rows_;
    std::condition_variable has_room_;
    int64_t added_ = 0, taken_ = 0;   ///< bytes since the start, gaps included
    int64_t stored_ = 0, copied_ = 0; ///< the same without gaps
    std::deque<Page> pages_;
    std::vector<Page> spare_pages_;
    std::deque<Gap> gaps_;
    bool has_ended_ = false;
    std::exception_ptr error_;
};

} // namespace clweave::net
