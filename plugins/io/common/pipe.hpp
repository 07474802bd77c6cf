// Reading a pipe or a device, without waiting longer than the caller allows.
#pragma once

#include "file.hpp"

#include <chrono>

namespace clweave::io {

class Pipe {
  public:
    using Clock = std::chrono::steady_clock;

    /// "-" is standard input, which a process can take once. Does not wait for a writer.
    Pipe(const std::string& path, const std::string& name);

    /// Lets the reads from now on wait for so long in all.
    void allow(int32_t wait_ms) { deadline_ = Clock::now() + std::chrono::milliseconds(wait_ms); }

    /// Takes what has arrived, up to `most` bytes. It waits only while it has fewer than `least`.
    int64_t read(void* data, int64_t least, int64_t most);

    [[nodiscard]] bool has_ended() const { return has_ended_; }
    [[nodiscard]] int64_t waiting_bytes() const;

  private:
    File file_;
    /// The writer waits while the kernel copies, which is far quicker into memory that is cached.
    std::vector<char> cached_ = std::vector<char>(512 << 10);
    Clock::time_point deadline_;
    bool has_ended_ = false;
};

/// `read` for a reader that has `read_arrived`: waits for all the region's rows, or for the end.
template <class Reader>
int64_t await_rows(Reader& reader, Region region, std::byte* data, Dtype dtype) {
    const int64_t row_bytes = element_count(region.shape, 1) * size_of(dtype);
    int64_t rows = 0;
    for (Arrival arrival{}; region.shape[0] > 0 && arrival.has_ended == 0; rows += arrival.rows) {
        arrival = {sizeof arrival, INT32_MAX};
        reader.read_arrived(region, data + rows * row_bytes, arrival);
        region.set(0, region.start[0] + arrival.rows, region.end(0));
    }
    return rows;
}

} // namespace clweave::io
