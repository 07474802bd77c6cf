// `send`: cuts the results into packets.
#include "operations.hpp"
#include "options.hpp"
#include "transport.hpp"

#include <clweave/sdk/stream.hpp>

namespace clweave::net {
namespace {

bool has_fixed_packets(const Stage& stage) {
    return stage.has("packet") || stage.text("protocol") == "udp";
}

/// The bytes of samples in a packet, or the most if that is not fixed.
int64_t packet_bytes_of(const Stage& stage) {
    const ArrayType& type = stage.input();
    const int64_t sample = size_of(type.dtype);
    if (stage.has("packet")) {
        return stage.integer("packet");
    }
    if (stage.text("protocol") == "udp") {
        constexpr int64_t ethernet_datagram = 1472;
        return (ethernet_datagram - Numbering(stage).bytes) / sample * sample;
    }
    // GNU Radio takes only whole vectors in a message.
    constexpr int64_t usual_message = 1 << 16;
    constexpr int64_t largest_message = 1 << 30;
    const int64_t row = sample * element_count(type.shape, stream_axis(type).value_or(0) + 1);
    return row <= 0 || row > largest_message ? usual_message
                                             : std::max<int64_t>(usual_message / row, 1) * row;
}

class NetworkSink : public Sink {
  public:
    explicit NetworkSink(const Stage& stage)
        : sample_bytes_(size_of(stage.input().dtype)), packet_bytes_(packet_bytes_of(stage)),
          is_fixed_(has_fixed_packets(stage) || stage.input().known()), eof_(stage.flag("eof")),
          sender_(stage.text("protocol") == "udp" ? udp_sender(stage, packet_bytes_)
                                                  : zeromq_sender(stage, packet_bytes_)) {}

    [[nodiscard]] Access access() const override { return Access::ordered; }

    void write(const std::vector<Block>& inputs) override {
        Bytes samples(inputs[0].data, inputs[0].region.count() * sample_bytes_);
        if (!partial_.empty()) {
            keep(take_front(samples, packet_bytes_ - std::ssize(partial_)));
            if (std::ssize(partial_) < packet_bytes_) {
                return;
            }
            sender_->send(partial_);
            partial_.clear();
        }
        const int64_t extra = is_fixed_ ? std::ssize(samples) % packet_bytes_ : 0;
        sender_->send(take_front(samples, std::ssize(samples) - extra));
        keep(samples);
    }

    void finish() override {
        sender_->send(partial_);
        sender_->finish(eof_);
    }

  private:
    void keep(Bytes samples) { partial_.insert(partial_.end(), samples.begin(), samples.end()); }

    int64_t sample_bytes_;
    int64_t packet_bytes_;
    bool is_fixed_;
    bool eof_;
    std::unique_ptr<Sender> sender_;
    std::vector<std::byte> partial_;
};

} // namespace

void check_send(const Stage& stage) {
    const std::string& protocol = protocol_among(stage, {"zmq-pub", "zmq-push", "udp"});
    static_cast<void>(Address(stage));
    const int64_t header = Numbering(stage).bytes;
    require_protocol(stage, "sequence", header != 0, "udp");
    const ArrayType& type = stage.input();
    if (const auto axis = stream_axis(type);
        axis && type.bound == 0 && element_count(type.shape, 0, *axis) > 1) {
        throw invalid("sends row after row, but ", type, " grows along axis ", *axis,
                      "; transpose it so that this axis comes first")
            .at("in");
    }
    const int64_t packet = packet_bytes_of(stage);
    if (packet % size_of(type.dtype) != 0) {
        throw invalid("a packet holds whole samples, so for ", type.dtype,
                      " 'packet' must be a multiple of ", size_of(type.dtype))
            .at("packet");
    }
    if (protocol == "udp" && packet > largest_datagram - header) {
        throw invalid("a UDP packet holds at most ", largest_datagram - header,
                      " bytes of samples; lower 'packet'")
            .at("packet");
    }
}

std::unique_ptr<Sink> open_send(const Stage& stage) { return std::make_unique<NetworkSink>(stage); }

} // namespace clweave::net
