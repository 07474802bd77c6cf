#include "checkpoint/journal.hpp"

#include "core/store.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>

namespace clweave {
namespace {

constexpr std::string_view journal_magic = "clweave checkpoint ";
constexpr int64_t checked_block = 1 << 20;
constexpr int64_t longest_line = 64 << 20;

// The digest of the digests of each MiB, so that checking takes little memory.
template <class Block> std::string data_digest(int64_t bytes, Block block) {
    std::string digests;
    for (int64_t done = 0; done < bytes; done += checked_block) {
        digests += digest(block(done, std::min(checked_block, bytes - done)));
    }
    return digest(digests);
}

class JournalReader {
  public:
    explicit JournalReader(const std::shared_ptr<DataFile>& file)
        : file_(file), size_(file->size()) {}

    JournalContents read() {
        JournalContents contents;
        try {
            read_header(contents);
            while (contents.header && at_ < size_) {
                contents.records.push_back(record());
            }
        } catch (const CutOff&) {
            // A kill or a full disk leaves this.
        } catch (const std::exception&) {
            contents.is_damaged = true;
        }
        return contents;
    }

  private:
    struct CutOff {};

    std::string text(int64_t offset, int64_t bytes) const {
        std::string read(bytes, 0);
        file_->read(offset, bytes, read.data());
        return read;
    }

    std::string line() {
        for (int64_t bytes = 1024; bytes <= longest_line; bytes *= 4) {
            std::string ahead = text(at_, std::min(bytes, size_ - at_));
            if (const size_t end = ahead.find('\n'); end != std::string::npos) {
                at_ += static_cast<int64_t>(end) + 1;
                ahead.resize(end);
                return ahead;
            }
            if (bytes >= size_ - at_) {
                throw CutOff{};
            }
        }
        throw failure("a line is too long");
    }

    // "DIGEST JSON", where the digest also covers what stood before it on the line.
    static std::string checked(const std::string& whole, size_t start) {
        const size_t space = whole.find(' ', start);
        std::string json = whole.substr(space + 1);
        if (whole.substr(start, space - start) != digest(whole.substr(0, start) + json)) {
            throw failure("a line's checksum is wrong");
        }
        return json;
    }

    // The format has only integers, and converting a huge real to one is undefined.
    static nlohmann::json parsed(const std::string& json) {
        return nlohmann::json::parse(json, [](int depth, auto, const nlohmann::json& value) {
            return depth < 8 && !value.is_number_float() ? true
                                                         : throw failure("a line is malformed");
        });
    }

    void read_header(JournalContents& contents) {
        const std::string first = line();
        if (!first.starts_with(journal_magic)) {
            throw failure("no checkpoint");
        }
        const auto text = checked(first, first.find(' ', journal_magic.size()) + 1);
        contents.version = std::stoi(first.substr(journal_magic.size()));
        if (contents.version == journal_version) {
            const auto json = parsed(text);
            JournalHeader header;
            json.at("identity").get_to(header.identity);
            json.at("settings").get_to(header.settings);
            header.plugins = json.value("plugins", header.plugins);
            header.services = json.value("services", header.services);
            contents.header = std::move(header);
        }
    }

    JournalRecord record() {
        const auto json = parsed(checked(line(), 0));
        JournalRecord made{json.at("key"), json.at("device"), json.at("tunings")};
        for (const auto& entry : json.at("pieces")) {
            const SavedPiece piece{entry.at("target"),
                                   {entry.at("start"), entry.at("shape")},
                                   entry.at("bytes"),
                                   file_,
                                   at_};
            if (piece.bytes > size_ - at_) {
                throw CutOff{};
            }
            const auto block = [&](int64_t first, int64_t bytes) {
                return text(at_ + first, bytes);
            };
            if (piece.bytes < 0 ||
                data_digest(piece.bytes, block) != entry.at("digest").get<std::string>()) {
                throw failure("a piece's checksum is wrong");
            }
            at_ += piece.bytes;
            made.pieces.push_back(piece);
        }
        return made;
    }

    std::shared_ptr<DataFile> file_;
    int64_t size_;
    int64_t at_ = 0;
};

std::string compact(const nlohmann::json& json) {
    return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

} // namespace

JournalContents read_journal(const std::shared_ptr<DataFile>& file) {
    return JournalReader(file).read();
}

JournalWriter::JournalWriter(const std::string& path, const JournalHeader& header)
    : file_(std::make_shared<DataFile>(path, O_RDWR | O_CREAT | O_EXCL)) {
    write_line(cat(journal_magic, journal_version, ' '), compact({{"identity", header.identity},
                                                                  {"settings", header.settings},
                                                                  {"plugins", header.plugins},
                                                                  {"services", header.services}}));
}

void JournalWriter::write_line(const std::string& start, const std::string& json) {
    const auto line = cat(start, digest(start + json), ' ', json, '\n');
    file_->write(end_, std::ssize(line), line.data());
    end_ += std::ssize(line);
}

void JournalWriter::append(JournalRecord& record, const std::vector<const std::byte*>& data) {
    auto pieces = nlohmann::json::array();
    for (const SavedPiece& piece : record.pieces) {
        const auto* own = reinterpret_cast<const char*>(data[pieces.size()]);
        const auto block = [&](int64_t first, int64_t bytes) {
            return std::string_view(own + first, bytes);
        };
        pieces.push_back({{"target", piece.target},
                          {"start", piece.region.start},
                          {"shape", piece.region.shape},
                          {"bytes", piece.bytes},
                          {"digest", data_digest(piece.bytes, block)}});
    }
    write_line("", compact({{"key", record.key},
                            {"device", record.device},
                            {"tunings", record.tunings},
                            {"pieces", pieces}}));
    for (size_t k = 0; k < data.size(); ++k) {
        SavedPiece& piece = record.pieces[k];
        file_->write(end_, piece.bytes, data[k]);
        piece.file = file_;
        piece.offset = std::exchange(end_, end_ + piece.bytes);
    }
}

} // namespace clweave
