// The header of a .npy file.
#include "fuzz.hpp"

#include "io/common/file.cpp"
#include "io/common/numbers.cpp"
#include "io/npy/header.cpp"

using namespace clweave;
using namespace clweave::io;

namespace {

NpyHeader header_of(std::string_view bytes) {
    return read_npy_header("input", std::ssize(bytes),
                           [&](int64_t count) { return std::string(bytes.substr(0, count)); });
}

} // namespace

std::vector<std::string> fuzz::seeds() {
    const std::string old =
        "{\"shape\":(2L,4294967296L),\"fortran_order\":True,\"descr\":\">f2\"}\n";
    return {make_npy_header({Dtype::complex128, {3, 0, 5}}), make_npy_header({Dtype::boolean, {}}),
            cat("\x93NUMPY\3", '\0', encode_unsigned(old.size(), 4), old)};
}

void fuzz::try_input(std::string_view input) {
    const NpyHeader header = header_of(input);
    require(header.offset <= std::ssize(input), "the header lies within the file");
    require(header.item_bytes > 0 && header.item_bytes <= size_of(header.dtype), "items fit");
    try {
        const ArrayType type(header.dtype, header.shape);
        require(header.offset + type.bytes() >= header.offset, "the size is countable");
        const NpyHeader again = header_of(make_npy_header(type));
        require(again.dtype == header.dtype && again.shape == header.shape, "a header round-trips");
    } catch (const Error&) {
        require(false, "what was read can be written and read again");
    }
}
