// MPI's own error handler ends every rank with the cause, so no call's result is checked.
#include "cluster/transport.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include <mpi.h>

namespace clweave {
namespace {

// A head ends with the size of its payload, which follows in parts, since a count is an int.
enum Tag { head_tag, payload_tag };
constexpr int64_t part_bytes = 1 << 30;

struct Transfer {
    Envelope message;
    std::vector<MPI_Request> requests;

    /// `post` is MPI_Isend or MPI_Irecv.
    template <class Post> void post_payload(Post post) {
        const auto& [data, bytes] = message.payload;
        for (int64_t done = 0; done < bytes; done += part_bytes) {
            post(data.get() + done, static_cast<int>(std::min(part_bytes, bytes - done)), MPI_BYTE,
                 message.rank, payload_tag, MPI_COMM_WORLD, &requests.emplace_back());
        }
    }

    bool is_done() {
        int done = 0;
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
        return done != 0;
    }
};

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
    }

    ~Mpi() override { MPI_Finalize(); }

    void send(Envelope message) override {
        Transfer& sending = sending_.emplace_back(Transfer{std::move(message)});
        auto& [to, head, payload] = sending.message;
        const auto* bytes = reinterpret_cast<const uint8_t*>(&payload.bytes);
        head.insert(head.end(), bytes, bytes + sizeof payload.bytes);
        MPI_Isend(head.data(), static_cast<int>(head.size()), MPI_BYTE, to, head_tag,
                  MPI_COMM_WORLD, &sending.requests.emplace_back());
        sending.post_payload(MPI_Isend);
    }

    std::optional<Envelope> poll(const std::function<Payload(int64_t)>& allocate) override {
        sending_.remove_if(std::mem_fn(&Transfer::is_done));
        if (const auto status = probe()) {
            int count = 0;
            MPI_Get_count(&*status, MPI_BYTE, &count);
            Transfer& receiving = receiving_.emplace_back();
            auto& [from, head, payload] = receiving.message;
            from = status->MPI_SOURCE;
            head.resize(count);
            MPI_Recv(head.data(), count, MPI_BYTE, from, head_tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
            int64_t bytes = 0;
            std::memcpy(&bytes, &head[count - sizeof bytes], sizeof bytes);
            head.resize(count - sizeof bytes);
            payload = bytes > 0 ? allocate(bytes) : Payload();
            receiving.post_payload(MPI_Irecv);
        }
        const auto whole = std::ranges::find_if(receiving_, &Transfer::is_done);
        if (whole == receiving_.end()) {
            return std::nullopt;
        }
        Envelope message = std::move(whole->message);
        receiving_.erase(whole);
        return message;
    }

    [[nodiscard]] bool is_busy() const override { return !sending_.empty() || !receiving_.empty(); }

  private:
    // The first probe may only have fetched the message.
    static std::optional<MPI_Status> probe() {
        int found = 0;
        MPI_Status status;
        for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
            MPI_Iprobe(MPI_ANY_SOURCE, head_tag, MPI_COMM_WORLD, &found, &status);
        }
        return found != 0 ? std::optional(status) : std::nullopt;
    }

    std::list<Transfer> sending_;
    std::list<Transfer> receiving_;
};

} // namespace
} // namespace clweave

extern "C" clweave::Transport* clweave_open_transport() { return new clweave::Mpi; }
