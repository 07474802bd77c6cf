// Messages between ranks. It is implemented in a module of its own, so that only a run under
// mpirun or srun loads MPI.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace clweave {

struct Envelope {
    int rank = 0;
    std::vector<uint8_t> bytes; ///< may arrive with zeros appended
};

/// One thread at a time. Destroying it ends MPI, once every rank does.
class Transport {
  public:
    virtual ~Transport() = default;

    /// Returns at once. Messages to one rank arrive in order.
    virtual void send(Envelope message) = 0;

    /// Moves the sends along, and gives a message if one has come.
    virtual std::optional<Envelope> poll() = 0;

    [[nodiscard]] virtual bool is_sending() const = 0;

    int rank = 0;
    int size = 1;
    int host_rank = 0; ///< among the ranks on this host
    int host_size = 1;
};

/// The module's one symbol.
using OpenTransport = Transport*();
inline constexpr const char* transport_symbol = "clweave_open_transport";

} // namespace clweave
