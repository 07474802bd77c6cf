// `receive`: typed as `read` types a pipe, and filled by a thread that does nothing but receive.
#include "operations.hpp"
#include "options.hpp"
#include "transport.hpp"

#include <clweave/sdk/samples.hpp>

#include <thread>

namespace clweave::net {
namespace {

void check_receive(const Stage& stage) {
    const std::string& protocol = protocol_among(stage, {"zmq-sub", "zmq-pull", "udp", "tcp"});
    static_cast<void>(Address(stage));
    require_protocol(stage, "sequence", Numbering(stage).bytes != 0, "udp");
    require_protocol(stage, "header", stage.has("header"), "udp");
    require_protocol(stage, "offset", stage.has("offset"), "tcp");
    if (protocol == "tcp" && stage.flag("eof")) {
        throw invalid("a TCP stream ends with its connection; remove 'eof'").at("eof");
    }
    header_bytes(stage);
    buffer_bytes(stage);
}

/// Asks the file format of the same name, which does not open a stream to describe it.
Contents contents_of_stream(const Stage& stage, bool keep_integers) {
    const std::string& name = stage.text("format");
    const char* address = stage.text("address").c_str();
    for (const clw_format* format : stage.services<clw_format>(CLW_SERVICE_FORMAT)) {
        if (text_or_empty(format->name) == name && format->probe != nullptr) {
            return contents_of({sizeof(clw_file), stage.raw, address, "-", 1, keep_integers},
                               format->probe);
        }
    }
    throw invalid("the format '", name, "' needs the plugin io, which is not loaded").at("format");
}

/// No byte of cu8 stands for 0, which a lost sample must be. So the job gets 2 x - 255 as int16.
bool is_recentred(const Stage& stage) { return stage.text("format") == "cu8"; }

/// What `receive_stored` gives.
Contents stored_contents(const Stage& stage) {
    Contents contents = contents_of_stream(stage, true);
    if (is_recentred(stage)) {
        contents.type.dtype = Dtype::int32;
        contents.full_scale *= 2;
        contents.zero = 0;
    } else if (stage.text("format") == "cf32") {
        contents.type.dtype = Dtype::complex64; // The format itself would widen it on the host.
    }
    return contents;
}

Decoder decoder_for(const Stage& stage) {
    if (is_recentred(stage)) {
        return {sizeof(int16_t), [](Bytes from, std::byte* to) {
                    std::ranges::transform(from, reinterpret_cast<int16_t*>(to), [](std::byte x) {
                        return static_cast<int16_t>(2 * std::to_integer<int>(x) - 255);
                    });
                }};
    }
    if (stage.output().dtype == Dtype::boolean) {
        return {1, [](Bytes from, std::byte* to) {
                    std::ranges::transform(from, to,
                                           [](std::byte x) { return std::min(x, std::byte{1}); });
                }};
    }
    return {};
}

class NetworkSource : public Source {
  public:
    explicit NetworkSource(const Stage& stage)
        : inbox_(stage, decoder_for(stage)), receiver_(open_receiver()),
          thread_([this] { receive_to_end(); }) {}

    ~NetworkSource() override {
        inbox_.queue.end();
        thread_.join();
    }

    [[nodiscard]] Access access() const override { return Access::ordered; }

    void read_arrived(const Region& region, std::byte* data, Arrival& arrival) override {
        inbox_.queue.take(region.shape[0], data, arrival);
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const int64_t row_bytes =
            element_count(region.shape, 1) * size_of(inbox_.stage.output().dtype);
        Region rest = region;
        Arrival arrival{};
        while (rest.shape[0] > 0 && arrival.has_ended == 0) {
            arrival = {sizeof arrival, 1000};
            read_arrived(rest, data, arrival);
            data += arrival.rows * row_bytes;
            rest.shape[0] -= arrival.rows;
        }
        return region.shape[0] - rest.shape[0];
    }

  private:
    std::unique_ptr<Receiver> open_receiver() {
        const std::string& protocol = inbox_.stage.text("protocol");
        return protocol == "udp"   ? udp_receiver(inbox_)
               : protocol == "tcp" ? tcp_receiver(inbox_)
                                   : zeromq_receiver(inbox_);
    }

    void receive_to_end() {
        SampleQueue& queue = inbox_.queue;
        try {
            while (receiver_->receive()) {
                if (queue.has_ended()) {
                    return;
                }
                queue.announce();
            }
            if (queue.partial_row() != 0) {
                inbox_.stage.warn("the stream ended with ", queue.partial_row(),
                                  " bytes of an unfinished row, which are dropped");
            }
            queue.end();
        } catch (...) {
            queue.end(std::current_exception());
        }
    }

    Inbox inbox_;
    std::unique_ptr<Receiver> receiver_;
    std::thread thread_;
};

} // namespace

ArrayType infer_receive(const Stage& stage, bool is_stored) {
    check_receive(stage);
    return timed_type(stage, is_stored ? stored_contents(stage) : contents_of_stream(stage, false),
                      std::nullopt);
}

void expand_receive(const Stage& stage, Subgraph& graph) {
    const Contents contents = stored_contents(stage);
    const Dtype dtype = stage.output().dtype;
    if (contents.type.dtype == dtype) {
        return;
    }
    const Array stored = graph.add("receive_stored", {}, stage.options);
    graph.output(contents.full_scale != 0
                     ? add_scaling(graph, stored, contents, real_of(dtype))
                     : graph.add("cast", {stored}, options({{"dtype", dtype}})));
}

std::unique_ptr<Source> open_receive(const Stage& stage) {
    if (stage.output().dtype != stored_contents(stage).type.dtype) {
        throw failure("scales its samples only through its expansion");
    }
    return std::make_unique<NetworkSource>(stage);
}

} // namespace clweave::net
