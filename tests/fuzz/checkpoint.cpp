// A checkpoint's file. Few mutations keep a checksum, so each input is also tried with its lines'
// checksums put right.
#include "fuzz.hpp"

#include "checkpoint/journal.cpp"
#include "core/data_file.cpp"
#include "core/store.cpp"
#include "core/system.cpp"

using namespace clweave;

namespace {

constexpr size_t digest_length = 32;

std::string with_checksums(std::string text) {
    for (size_t line = 0; line < text.size();) {
        const size_t end = std::min(text.find('\n', line), text.size());
        const size_t json = text.find(" {", line);
        if (json < end && json >= line + digest_length) {
            const size_t at = json - digest_length;
            const std::string prefix = line == 0 ? text.substr(0, at) : "";
            text.replace(at, digest_length, digest(prefix + text.substr(json + 1, end - json - 1)));
        }
        line = end + 1;
    }
    return text;
}

void read_as_journal(std::string_view bytes) {
    const JournalContents contents =
        read_journal(std::make_shared<DataFile>(fuzz::as_file(bytes), O_RDONLY));
    fuzz::require(contents.header || contents.records.empty(), "records follow a header");
    int64_t end = 0;
    for (const JournalRecord& record : contents.records) {
        for (const SavedPiece& piece : record.pieces) {
            fuzz::require(piece.offset >= end && piece.bytes >= 0, "pieces follow one another");
            end = piece.offset + piece.bytes;
            fuzz::require(end <= std::ssize(bytes), "a piece lies within the file");
        }
    }
}

} // namespace

std::vector<std::string> fuzz::seeds() {
    const std::string blank(digest_length, '0');
    const auto record = cat(blank, R"( {"key":"k","device":"d","tunings":{"a":"b"},"pieces":[)",
                            R"({"target":0,"start":[4],"shape":[4],"bytes":4,"digest":")",
                            digest(digest("abcd")), "\"}]}\nabcd");
    return {with_checksums(cat("clweave checkpoint 1 ", blank,
                               R"( {"identity":{"input":"x"},"settings":{"lanes":2}})", '\n',
                               record, record))};
}

void fuzz::try_input(std::string_view input) {
    read_as_journal(input);
    read_as_journal(with_checksums(std::string(input)));
}
