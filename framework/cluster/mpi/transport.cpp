// MPI's own error handler ends every rank with the cause, so no call's result is checked.
#include "cluster/transport.hpp"

#include <list>

#include <mpi.h>

namespace clweave {
namespace {

// A count is an int, so messages go in blocks to reach past 2 GiB.
constexpr size_t block_bytes = 256;

class Mpi final : public Transport {
  public:
    Mpi() {
        int level = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        MPI_Comm host = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
        MPI_Comm_rank(host, &host_rank);
        MPI_Comm_size(host, &host_size);
        MPI_Comm_free(&host);
        MPI_Type_contiguous(block_bytes, MPI_BYTE, &block_);
        MPI_Type_commit(&block_);
    }

    ~Mpi() override {
        MPI_Type_free(&block_);
        MPI_Finalize();
    }

    void send(Envelope message) override {
        const size_t blocks = (message.bytes.size() + block_bytes - 1) / block_bytes;
        message.bytes.resize(blocks * block_bytes);
        Sending& sending = sending_.emplace_back(Sending{std::move(message.bytes)});
        MPI_Isend(sending.bytes.data(), static_cast<int>(blocks), block_, message.rank, 0,
                  MPI_COMM_WORLD, &sending.request);
    }

    std::optional<Envelope> poll() override {
        sending_.remove_if([](Sending& sending) {
            int done = 0;
            MPI_Test(&sending.request, &done, MPI_STATUS_IGNORE);
            return done != 0;
        });
        int found = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
        // The first probe may only have fetched the message.
        if (found == 0) {
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
        }
        if (found == 0) {
            return std::nullopt;
        }
        int blocks = 0;
        MPI_Get_count(&status, block_, &blocks);
        Envelope message{status.MPI_SOURCE, std::vector<uint8_t>(blocks * block_bytes)};
        MPI_Recv(message.bytes.data(), blocks, block_, status.MPI_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        return message;
    }

    [[nodiscard]] bool is_sending() const override { return !sending_.empty(); }

  private:
    struct Sending {
        std::vector<uint8_t> bytes;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    MPI_Datatype block_ = MPI_DATATYPE_NULL;
    std::list<Sending> sending_;
};

} // namespace
} // namespace clweave

extern "C" clweave::Transport* clweave_open_transport() { return new clweave::Mpi; }
