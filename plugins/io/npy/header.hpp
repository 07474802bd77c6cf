// The header of a .npy file, versions 1 to 3.
#pragma once

#include "../common/packed.hpp"

namespace clweave::io {

struct NpyHeader : Packed {
    Dtype dtype = Dtype::float32;
    bool big_endian = false;
};

/// Up to that many bytes from the start of a file.
using PeekStart = std::function<std::string(int64_t bytes)>;

NpyHeader read_npy_header(const std::string& name, int64_t size, const PeekStart& peek);
std::string make_npy_header(const ArrayType& type, size_t least_bytes = 0);

} // namespace clweave::io
