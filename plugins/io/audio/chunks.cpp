#include "chunks.hpp"

#include <utility>

namespace clweave::io {
namespace {

struct Container {
    std::string_view magic;
    std::endian order;
    int64_t first = 12; ///< where its chunks begin
    int64_t name_bytes = 4;
    int64_t length_bytes = 4;
    int64_t alignment = 2;
    bool counts_header = false; ///< a chunk's length includes its name and that length
};

const Container* find_container(std::string_view head) {
    static constexpr std::array<Container, 6> containers{
        {{"RIFF", std::endian::little},
         {"RF64", std::endian::little},
         {"RIFX", std::endian::big},
         {"FORM", std::endian::big},
         {"riff", std::endian::little, 40, 16, 8, 8, true},
         {"caff", std::endian::big, 8, 4, 8, 1}}};
    const auto* found = std::ranges::find(containers, head.substr(0, 4), &Container::magic);
    return found == containers.end() ? nullptr : found;
}

/// Programs that write to a pipe state the largest length that they can, or a little less.
bool is_placeholder(uint64_t bytes) {
    constexpr uint64_t sox_aiff = 0x7f000008;
    const auto is_near = [&](uint64_t most) { return bytes <= most && most - bytes <= 1 << 16; };
    return is_near(0x80000000) || is_near(0xffffffff) || is_near(sox_aiff) || bytes > INT64_MAX / 2;
}

/// Most programs put the frequency after two Windows dates. SDR Console writes XML in UTF-16.
double auxi_centre(std::string body) {
    constexpr size_t dates_bytes = 32;
    if (!body.starts_with('<') && !body.starts_with("\xff\xfe")) {
        body.resize(dates_bytes + 4);
        return static_cast<double>(decode_unsigned(body.substr(dates_bytes)));
    }
    constexpr std::string_view key = "RadioCenterFreq=\"";
    std::erase(body, '\0');
    double centre = 0;
    if (const size_t at = body.find(key); at != body.npos) {
        std::from_chars(&body[at + key.size()], body.data() + body.size(), centre);
    }
    return centre;
}

class ChunkWalker {
  public:
    ChunkWalker(const File& file, const Container& container)
        : file_(file), size_(file.size()), container_(container) {}

    AudioChunks walk(int64_t origin) {
        const Chunk first = find_samples(origin + container_.first);
        const int64_t bytes = true_length(first);
        // AIFF's samples follow two numbers, of which the first counts further bytes to pass.
        const auto lead = static_cast<int64_t>(
            first.name == "SSND" ? 8 + decode_unsigned(file_.peek(first.body, 4), std::endian::big)
                                 : 0);
        found_.samples.add(first.body + lead, std::max<int64_t>(bytes - lead, 0));
        found_.outgrows_header = std::cmp_greater(bytes, first.bytes);
        if (container_.magic == "caff" && found_.is_unstated) { // libsndfile refuses CAF's -1.
            const std::string length = encode_unsigned(bytes, 8);
            found_.patches[first.body - 8].assign(length.rbegin(), length.rend());
        }
        found_.unread = size_ - follow(first.body + bytes, [&](const Chunk& chunk) {
                            if (chunk.name == "data") {
                                require_whole(chunk);
                                found_.samples.add(chunk.body, static_cast<int64_t>(chunk.bytes));
                                found_.outgrows_header = true;
                            }
                            note(chunk);
                        });
        return std::move(found_);
    }

  private:
    struct Chunk {
        std::string name;
        int64_t body;
        uint64_t bytes;
    };

    [[nodiscard]] std::optional<Chunk> chunk_at(int64_t at) const {
        const int64_t header = container_.name_bytes + container_.length_bytes;
        const std::string head = file_.peek(at, header);
        if (std::ssize(head) < header) {
            return std::nullopt;
        }
        const uint64_t bytes =
            decode_unsigned(head.substr(container_.name_bytes), container_.order);
        return Chunk{head.substr(0, 4), at + header,
                     bytes - (container_.counts_header ? std::min<uint64_t>(bytes, header) : 0)};
    }

    [[nodiscard]] bool is_whole(const Chunk& chunk) const {
        return std::cmp_less_equal(chunk.bytes, size_ - chunk.body);
    }

    void require_whole(const Chunk& chunk) const {
        if (!is_whole(chunk)) {
            throw bad_file(file_.name(), "is cut off: its header promises ", chunk.bytes,
                           " bytes of samples, but it has ", size_ - chunk.body,
                           "; copy it again, or rewrite it with an audio editor");
        }
    }

    Chunk find_samples(int64_t at) {
        std::optional<uint64_t> rf64_bytes;
        while (auto chunk = chunk_at(at)) {
            if (chunk->name == "data" || chunk->name == "SSND") {
                chunk->bytes = rf64_bytes.value_or(chunk->bytes);
                return *chunk;
            }
            if (!is_whole(*chunk)) {
                break;
            }
            if (container_.magic == "RF64" && chunk->name == "ds64") {
                rf64_bytes = decode_unsigned(file_.peek(chunk->body + 8, 8));
            }
            note(*chunk);
            at = chunk->body + ceil_div(static_cast<int64_t>(chunk->bytes), container_.alignment) *
                                   container_.alignment;
        }
        throw bad_file(file_.name(), "is cut off or damaged before its samples");
    }

    void note(const Chunk& chunk) {
        const auto body = [&] {
            return file_.peek(chunk.body,
                              static_cast<int64_t>(std::min<uint64_t>(chunk.bytes, 1 << 16)));
        };
        if (chunk.name == "auxi") {
            found_.centre = auxi_centre(body());
        } else if (chunk.name == "fmt " && container_.order == std::endian::little) {
            if (!found_.format.empty() && found_.format != body() && found_.samples.length > 0) {
                throw bad_file(file_.name(), "changes its encoding at byte ", chunk.body);
            }
            found_.format = found_.format.empty() ? body() : found_.format;
            // In W64, libsndfile takes any extensible format for integers. Its real tag is here.
            constexpr size_t tag_at = 24;
            if (container_.magic == "riff" && found_.samples.stretches.empty() &&
                found_.format.starts_with("\xfe\xff") && found_.format.size() > tag_at) {
                found_.patches = {{chunk.body, found_.format.substr(tag_at, 2)}};
            }
        }
    }

    /// Visits the chunks from the end of another, and returns where they stop.
    template <class Visit> int64_t follow(int64_t at, const Visit& visit) const {
        while (at < size_) {
            // A chunk may lack its padding.
            const int64_t end = at;
            const std::string padding = file_.peek(at, container_.alignment - 1);
            at += static_cast<int64_t>(std::min(padding.find_first_not_of('\0'), padding.size()));
            const auto chunk = chunk_at(at);
            if (!chunk) {
                return size_ - end < std::max<int64_t>(container_.alignment, 2) ? size_ : end;
            }
            if (chunk->name.starts_with("TAG") && size_ - at == 128) {
                return size_; // ID3 version 1
            }
            if (find_container(chunk->name) != nullptr) {
                throw joined_files(file_, at);
            }
            const auto is_letter = [](char c) { return c >= ' ' && c <= '~'; };
            if (!std::ranges::all_of(chunk->name, is_letter) ||
                (!is_whole(*chunk) && chunk->name != "data")) {
                return chunk->name.starts_with("ID3") || chunk->name == "APET" ? size_ : end;
            }
            visit(*chunk);
            at = is_whole(*chunk) ? chunk->body + static_cast<int64_t>(chunk->bytes) : size_;
        }
        return size_;
    }

    /// A length is true if only chunks follow it. One of 32 bits may have wrapped.
    int64_t true_length(const Chunk& chunk) {
        constexpr int64_t wrap = int64_t{1} << 32;
        const int64_t present = size_ - chunk.body;
        const bool may_wrap =
            container_.length_bytes == 4 && container_.magic != "RF64" && present >= wrap;
        if (!may_wrap && !is_placeholder(chunk.bytes)) {
            require_whole(chunk);
            return static_cast<int64_t>(chunk.bytes);
        }
        if (is_whole(chunk)) {
            const auto stated = static_cast<int64_t>(chunk.bytes);
            for (const int64_t bytes : {stated, stated + (present - stated) / wrap * wrap}) {
                if (follow(chunk.body + bytes, [](const Chunk&) {}) == size_) {
                    return bytes;
                }
            }
        }
        found_.is_unstated = true;
        return present;
    }

    const File& file_;
    int64_t size_;
    const Container& container_;
    AudioChunks found_;
};

} // namespace

std::optional<AudioChunks> read_chunks(const File& file, int64_t origin) {
    const Container* container = find_container(file.peek(origin, 4));
    return container == nullptr ? std::nullopt
                                : std::optional(ChunkWalker(file, *container).walk(origin));
}

Error joined_files(const File& file, int64_t second) {
    return bad_file(
        file.name(), "is several files end to end, the second from byte ", second,
        "; split it there, or join its parts as audio, as `sox a.wav b.wav both.wav` does");
}

} // namespace clweave::io
