// The outer structure of a MAT file.
#include "fuzz.hpp"

#include "io/common/file.cpp"
#include "io/mat/elements.cpp"

using namespace clweave;
using namespace clweave::io;

std::vector<std::string> fuzz::seeds() {
    const auto element = [](uint64_t type, const std::string& body) {
        return encode_unsigned(type, 4) + encode_unsigned(body.size(), 4) + body;
    };
    const std::string header = std::string(126, ' ') + "IM";
    const std::string word(8, '\1');
    const std::string matrix =
        element(14, element(6, word) + element(5, word) + element(1, word) + element(9, word));
    std::string packed(compressBound(matrix.size()), '\0');
    uLongf bytes = packed.size();
    compress(reinterpret_cast<Bytef*>(packed.data()), &bytes,
             reinterpret_cast<const Bytef*>(matrix.data()), matrix.size());
    return {header + matrix, header + element(15, packed.substr(0, bytes)) + matrix};
}

void fuzz::try_input(std::string_view input) {
    constexpr int64_t most = 1 << 16;
    const File file = File::for_reading(as_file(input), "input");
    for (const MatElement& element : MatElements(file).list()) {
        require(element.start + 8 + element.bytes <= std::ssize(input), "it lies within the file");
        if (element.is_compressed) {
            const File copy = MatElements(file).inflated(element, most);
            require(copy.size() <= MatElements::header_bytes + most, "it inflates within bounds");
        } else {
            MatElements(file).require_values(element.start, 1);
        }
    }
    require_whole_version_4(file);
}
