// ZeroMQ over TCP, as GNU Radio's stream blocks speak it: each message is bare samples.
#include "socket.hpp"
#include "transport.hpp"

#include <clweave/sdk/loaded_library.hpp>

#include <cerrno>
#include <cstring>

#include <zmq.h>

namespace clweave::net {
namespace {

struct Libzmq : LoadedLibrary {
    using LoadedLibrary::LoadedLibrary;
    CLWEAVE_IMPORT(zmq_ctx_new);
    CLWEAVE_IMPORT(zmq_ctx_term);
    CLWEAVE_IMPORT(zmq_socket);
    CLWEAVE_IMPORT(zmq_close);
    CLWEAVE_IMPORT(zmq_setsockopt);
    CLWEAVE_IMPORT(zmq_bind);
    CLWEAVE_IMPORT(zmq_connect);
    CLWEAVE_IMPORT(zmq_send);
    CLWEAVE_IMPORT(zmq_msg_init);
    CLWEAVE_IMPORT(zmq_msg_recv);
    CLWEAVE_IMPORT(zmq_msg_data);
    CLWEAVE_IMPORT(zmq_msg_size);
    CLWEAVE_IMPORT(zmq_msg_more);
    CLWEAVE_IMPORT(zmq_msg_close);
};

const Libzmq& libzmq() {
    static const Libzmq library("libzmq.so.5", "ZeroMQ", "protocol");
    return library;
}

/// PUSH and PULL wait for each other, so they need queue only enough to keep the connection busy.
constexpr int pipeline_messages = 64;

/// With a context of its own, since only ending a context waits for a socket's last messages.
class ZeromqSocket {
  public:
    ZeromqSocket(const Stage& stage, int type)
        : endpoint_(stage), context_(libzmq().zmq_ctx_new(), end_context),
          socket_(libzmq().zmq_socket(context_.get(), type), libzmq().zmq_close) {
        if (!socket_) {
            throw socket_failure(stage, "open a socket for", errno);
        }
        set(ZMQ_LINGER, 0);
        set(ZMQ_IPV6, endpoint_.storage.ss_family == AF_INET6 ? 1 : 0);
    }

    [[nodiscard]] void* get() const { return socket_.get(); }
    [[nodiscard]] std::string url() const { return cat("tcp://", endpoint_.text()); }

    void set(int option, int value) const {
        libzmq().zmq_setsockopt(get(), option, &value, sizeof value);
    }

    /// Waits so long for the queued messages to leave; -1 is without limit.
    void close(int linger_ms) {
        set(ZMQ_LINGER, linger_ms);
        socket_.reset();
        context_.reset();
    }

  private:
    static void end_context(void* context) {
        while (libzmq().zmq_ctx_term(context) != 0 && errno == EINTR) {
        }
    }

    Endpoint endpoint_;
    std::unique_ptr<void, void (*)(void*)> context_;
    std::unique_ptr<void, int (*)(void*)> socket_;
};

/// With "Pass Tags", GNU Radio starts a message with 0x5FF0, the version 1, and two numbers of 64
/// bits: the offset, and a count of tags, which is small.
bool has_tag_header(Bytes message) {
    constexpr size_t header = 19;
    return message.size() >= header && std::memcmp(message.data(), "\xF0\x5F\x01", 3) == 0 &&
           std::memcmp(message.data() + header - 4, "\0\0\0", 4) == 0;
}

class ZeromqReceiver : public Receiver {
  public:
    explicit ZeromqReceiver(Inbox& inbox)
        : inbox_(inbox), is_subscriber_(inbox.stage.text("protocol") == "zmq-sub"),
          ends_when_empty_(inbox.stage.flag("eof")),
          socket_(inbox.stage, is_subscriber_ ? ZMQ_SUB : ZMQ_PULL) {
        socket_.set(ZMQ_RCVTIMEO, longest_wait_ms);
        if (is_subscriber_) {
            libzmq().zmq_setsockopt(socket_.get(), ZMQ_SUBSCRIBE, "", 0);
        } else {
            socket_.set(ZMQ_RCVHWM, pipeline_messages);
        }
        if (libzmq().zmq_connect(socket_.get(), socket_.url().c_str()) != 0) {
            throw socket_failure(inbox.stage, "connect to", errno);
        }
        libzmq().zmq_msg_init(&part_);
    }

    ~ZeromqReceiver() override { libzmq().zmq_msg_close(&part_); }

    bool receive() override {
        const Libzmq& zmq = libzmq();
        if (zmq.zmq_msg_recv(&part_, socket_.get(), 0) < 0) {
            if (errno != EAGAIN && errno != EINTR) {
                throw socket_failure(inbox_.stage, "receive from", errno);
            }
            return true;
        }
        const Bytes part(static_cast<std::byte*>(zmq.zmq_msg_data(&part_)),
                         zmq.zmq_msg_size(&part_));
        const bool is_first = !std::exchange(has_more_, zmq.zmq_msg_more(&part_) != 0);
        if (is_subscriber_ && is_first && has_more_) {
            return true; // The topic, which GNU Radio calls the key.
        }
        if (part.empty()) {
            return !(ends_when_empty_ && is_first && !has_more_);
        }
        if (!std::exchange(has_begun_, true) && has_tag_header(part)) {
            throw invalid("the messages carry GNU Radio's tags, which are not samples; set the "
                          "sink's Pass Tags to No")
                .at("protocol");
        }
        if (is_subscriber_) {
            inbox_.add(inbox_.whole_samples(part));
        } else {
            inbox_.queue.add_when_room(inbox_.whole_samples(part));
        }
        return true;
    }

  private:
    Inbox& inbox_;
    bool is_subscriber_;
    bool ends_when_empty_;
    ZeromqSocket socket_;
    zmq_msg_t part_{};
    bool has_more_ = false;
    bool has_begun_ = false;
};

class ZeromqSender : public Sender {
  public:
    ZeromqSender(const Stage& stage, int64_t packet_bytes)
        : stage_(stage), is_publisher_(stage.text("protocol") == "zmq-pub"),
          socket_(stage, is_publisher_ ? ZMQ_PUB : ZMQ_PUSH), packet_bytes_(packet_bytes) {
        // A publisher drops what it cannot queue, and a large block comes all at once.
        constexpr int64_t publisher_bytes = 256 << 20;
        constexpr int64_t message_overhead = 128;
        constexpr int patience_ms = 3000;
        const int64_t messages = ceil_div(publisher_bytes, packet_bytes + message_overhead);
        socket_.set(ZMQ_SNDHWM, is_publisher_ ? static_cast<int>(messages) : pipeline_messages);
        socket_.set(ZMQ_SNDTIMEO, patience_ms);
        if (libzmq().zmq_bind(socket_.get(), socket_.url().c_str()) != 0) {
            throw socket_failure(stage, "listen on", errno);
        }
    }

    void send(Bytes samples) override {
        while (!samples.empty()) {
            send_message(take_front(samples, packet_bytes_));
        }
    }

    void finish(bool eof) override {
        constexpr int subscribers_ms = 5000;
        if (eof) {
            send_message({});
        }
        socket_.close(is_publisher_ ? subscribers_ms : -1);
    }

  private:
    void send_message(Bytes message) const {
        while (libzmq().zmq_send(socket_.get(), message.data(), message.size(), 0) < 0) {
            if (errno == EAGAIN) {
                stage_.warn("the job waits until a receiver at ", stage_.text("address"),
                            " takes its samples; zmq-pub would not wait");
            } else if (errno != EINTR) {
                throw socket_failure(stage_, "send on", errno);
            }
        }
    }

    Stage stage_;
    bool is_publisher_;
    ZeromqSocket socket_;
    int64_t packet_bytes_;
};

} // namespace

std::unique_ptr<Receiver> zeromq_receiver(Inbox& inbox) {
    return std::make_unique<ZeromqReceiver>(inbox);
}

std::unique_ptr<Sender> zeromq_sender(const Stage& stage, int64_t packet_bytes) {
    return std::make_unique<ZeromqSender>(stage, packet_bytes);
}

} // namespace clweave::net
