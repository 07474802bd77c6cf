// The chunks of WAV, AIFF, W64 and CAF.
#include "fuzz.hpp"

#include "io/audio/chunks.cpp"
#include "io/common/file.cpp"

using namespace clweave;
using namespace clweave::io;
using namespace std::string_literals;

std::vector<std::string> fuzz::seeds() {
    const auto chunk = [](const std::string& name, const std::string& body) {
        return name + encode_unsigned(body.size(), 4) + body;
    };
    const std::string samples = chunk("data", "abcd");
    return {chunk("RIFF", "WAVE" + chunk("fmt ", "ab") + samples + chunk("kiwi", "a") + samples),
            chunk("RIFF", "WAVE" + chunk("auxi", "<a RadioCenterFreq=\"7\"/>") + samples),
            chunk("RF64",
                  "WAVE" + chunk("ds64", encode_unsigned(0, 8) + encode_unsigned(4, 8)) + samples),
            "FORM\0\0\0\0AIFFSSND\0\0\0\12\0\0\0\0\0\0\0\0ab"s,
            "caff\0\1\0\0data\0\0\0\0\0\0\0\2ab"s,
            "riff" + std::string(36, ' ') + "data" + std::string(12, ' ') + encode_unsigned(26, 8) +
                "ab"};
}

void fuzz::try_input(std::string_view input) {
    const auto chunks = read_chunks(File::for_reading(as_file(input), "input"), 0);
    if (!chunks) {
        return;
    }
    int64_t end = chunks->samples.length;
    for (auto stretch = chunks->samples.stretches.rbegin(); end > 0; end = stretch++->at) {
        require(stretch->at <= end && (stretch->at == end ||
                                       stretch->offset + end - stretch->at <= std::ssize(input)),
                "the samples lie within the file");
    }
    require(chunks->unread >= 0 && chunks->unread < std::ssize(input), "the rest does too");
}
