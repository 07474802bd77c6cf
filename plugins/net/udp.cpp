// UDP, many packets to a system call. A packet is a header, if any, and then samples.
#include "sequencer.hpp"
#include "socket.hpp"

#include <cerrno>
#include <cstring>

namespace clweave::net {
namespace {

constexpr size_t batch_packets = 32;

class UdpReceiver : public Receiver {
  public:
    explicit UdpReceiver(Inbox& inbox)
        : inbox_(inbox), endpoint_(inbox.stage), socket_(endpoint_, SOCK_DGRAM),
          numbering_(inbox.stage), header_(header_bytes(inbox.stage)),
          ends_when_empty_(inbox.stage.flag("eof")), sequencer_(inbox) {
        if (endpoint_.is_multicast()) {
            throw invalid("cannot join a multicast group; have the packets sent to this machine")
                .at("address");
        }
        // The system's buffer bridges the moments in which this thread has no core. Only a
        // privileged user gets more than net.core.rmem_max.
        constexpr int system_buffer = 32 << 20;
        if (!socket_.set(SO_RCVBUFFORCE, system_buffer)) {
            socket_.set(SO_RCVBUF, system_buffer);
        }
        socket_.set(SO_RXQ_OVFL, 1);
        socket_.set(SO_RCVTIMEO, timeval{0, 1000L * longest_wait_ms});
        if (bind(socket_.get(), endpoint_.get(), endpoint_.size) != 0) {
            throw socket_failure(inbox.stage, "listen on", errno);
        }
    }

    bool receive() override {
        for (size_t k = 0; k < batch_packets; ++k) {
            Slot& slot = slots_[k];
            slot.part = {slot.packet.data(), slot.packet.size()};
            messages_[k].msg_hdr = {.msg_iov = &slot.part,
                                    .msg_iovlen = 1,
                                    .msg_control = slot.control.data(),
                                    .msg_controllen = slot.control.size()};
        }
        const int count =
            recvmmsg(socket_.get(), messages_.data(), batch_packets, MSG_WAITFORONE, nullptr);
        if (count < 0 && errno != EAGAIN && errno != EINTR) {
            throw socket_failure(inbox_.stage, "receive on", errno);
        }
        const auto now = std::chrono::steady_clock::now();
        for (int k = 0; k < count; ++k) {
            count_system_drops(messages_[k].msg_hdr);
            const Bytes packet(slots_[k].packet.data(), messages_[k].msg_len);
            if (packet.empty() && ends_when_empty_) {
                sequencer_.expire(Sequencer::Time::max());
                return false;
            }
            add(packet, now);
        }
        // A packet that seems overdue may only be unread.
        if (count < std::ssize(messages_)) {
            sequencer_.expire(now);
        }
        return true;
    }

  private:
    struct Slot {
        iovec part;
        alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(uint32_t))> control;
        alignas(64) std::array<std::byte, 1 << 16> packet;
    };

    void add(Bytes packet, Sequencer::Time now) {
        if (packet.empty()) {
            inbox_.warn("an empty packet is ignored; set 'eof: true' if it marks the end");
        } else if (std::ssize(packet) < header_) {
            inbox_.warn("a packet is shorter than its header, and is dropped");
        } else if (numbering_.bytes != 0) {
            sequencer_.add(numbering_.read(packet.data()), packet.subspan(header_), now);
        } else {
            const Bytes samples = inbox_.whole_samples(packet.subspan(header_));
            inbox_.add(samples);
            last_bytes_ = std::ssize(samples);
        }
    }

    /// The system says with each packet how many it had dropped when that packet came.
    void count_system_drops(const msghdr& message) {
        const cmsghdr* control = CMSG_FIRSTHDR(&message);
        uint32_t drops = system_drops_;
        if (control != nullptr && control->cmsg_type == SO_RXQ_OVFL) {
            std::memcpy(&drops, CMSG_DATA(control), sizeof drops);
        }
        if (drops != system_drops_) {
            inbox_.warn("the system dropped packets before they could be read, and they become "
                        "zeros; raise net.core.rmem_max with sysctl, or free a core");
            // Numbered packets leave `last_bytes_` at 0, since their numbers show the gap.
            inbox_.queue.add_lost(int64_t{drops - system_drops_} * last_bytes_);
            system_drops_ = drops;
        }
    }

    Inbox& inbox_;
    Endpoint endpoint_;
    Socket socket_;
    Numbering numbering_;
    int64_t header_;
    bool ends_when_empty_;
    Sequencer sequencer_;
    std::vector<Slot> slots_{batch_packets};
    std::array<mmsghdr, batch_packets> messages_{};
    uint32_t system_drops_ = 0;
    int64_t last_bytes_ = 0;
};

/// The socket is not connected, so a receiver that is not there yet is no error.
class UdpSender : public Sender {
  public:
    UdpSender(const Stage& stage, int64_t packet_bytes)
        : stage_(stage), endpoint_(stage), socket_(endpoint_, SOCK_DGRAM), numbering_(stage),
          packet_bytes_(packet_bytes) {}

    void send(Bytes samples) override {
        while (!samples.empty()) {
            size_t count = 0;
            for (; count < batch_packets && !samples.empty(); ++count) {
                Slot& slot = slots_[count];
                const Bytes payload = take_front(samples, packet_bytes_);
                numbering_.write(++number_, slot.header.data());
                slot.parts = {iovec{slot.header.data(), static_cast<size_t>(numbering_.bytes)},
                              iovec{const_cast<std::byte*>(payload.data()), payload.size()}};
            }
            send_slots(count);
        }
    }

    void finish(bool eof) override {
        // Three, as GNU Radio sends, in case one is lost.
        constexpr size_t empty_packets = 3;
        slots_ = {};
        send_slots(eof ? empty_packets : 0);
    }

  private:
    struct Slot {
        std::array<std::byte, sizeof(uint64_t)> header;
        std::array<iovec, 2> parts;
    };

    void send_slots(size_t count) {
        std::array<mmsghdr, batch_packets> messages{};
        for (size_t k = 0; k < count; ++k) {
            messages[k].msg_hdr = {.msg_name = &endpoint_.storage,
                                   .msg_namelen = endpoint_.size,
                                   .msg_iov = slots_[k].parts.data(),
                                   .msg_iovlen = slots_[k].parts.size()};
        }
        for (size_t done = 0; done < count;) {
            const int sent =
                sendmmsg(socket_.get(), &messages[done], static_cast<unsigned>(count - done), 0);
            if (sent < 0 && errno != EINTR) {
                throw socket_failure(stage_, "send to", errno);
            }
            done += std::max(sent, 0);
        }
    }

    Stage stage_;
    Endpoint endpoint_;
    Socket socket_;
    Numbering numbering_;
    int64_t packet_bytes_;
    uint64_t number_ = 0;
    std::array<Slot, batch_packets> slots_{};
};

} // namespace

std::unique_ptr<Receiver> udp_receiver(Inbox& inbox) {
    return std::make_unique<UdpReceiver>(inbox);
}

std::unique_ptr<Sender> udp_sender(const Stage& stage, int64_t packet_bytes) {
    return std::make_unique<UdpSender>(stage, packet_bytes);
}

} // namespace clweave::net
