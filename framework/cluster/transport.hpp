// Messages between ranks. It is implemented in a module of its own, so that only a run under
// mpirun or srun loads MPI.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace clweave {

/// Array data, which travels beside a message and is never copied on the way.
struct Payload {
    std::shared_ptr<std::byte> data;
    int64_t bytes = 0;
};

struct Envelope {
    int rank = 0;
    std::vector<uint8_t> head;
    Payload payload;
};

/// One thread at a time. Destroying it ends MPI, once every rank does.
class Transport {
  public:
    virtual ~Transport() = default;

    /// Returns at once. Messages to one rank that have no payload arrive in order.
    virtual void send(Envelope message) = 0;

    /// Moves the messages along, and gives one if it has come whole.
    virtual std::optional<Envelope> poll(const std::function<Payload(int64_t bytes)>& allocate) = 0;

    /// Whether a message is on its way in or out.
    [[nodiscard]] virtual bool is_busy() const = 0;

    int rank = 0;
    int size = 1;
    int host_rank = 0; ///< among the ranks on this host
    int host_size = 1;
};

/// The module's one symbol.
using OpenTransport = Transport*();
inline constexpr const char* transport_symbol = "clweave_open_transport";

} // namespace clweave
