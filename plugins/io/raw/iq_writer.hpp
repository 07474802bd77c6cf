// Writing bare I and Q.
#pragma once

#include "../common/formats.hpp"
#include "../common/sample_writer.hpp"

namespace clweave::io {

/// An RTL2832's silence lies between 127 and 128.
constexpr double iq_zero(Dtype part) { return part == Dtype::uint8 ? 127.5 : 0; }

template <Dtype part> struct IqWriter : SampleWriter {
    static constexpr Encoding encoding{facts(part).name, size_of(part), is_real(part),
                                       iq_zero(part)};

    static void check(const FormatFile& file) {
        PackedWriter::check(file);
        if (const Dtype dtype = file.stage.input().dtype; !is_complex(dtype)) {
            throw bad_file(file.name, "holds I and Q, not ", dtype,
                           "; cast the samples to complex64, or write them as raw");
        }
    }

    explicit IqWriter(const FormatFile& file)
        : SampleWriter(file.stage, {file, encoded_bytes(file.stage.input(), encoding)}, encoding,
                       1) {}
};

} // namespace clweave::io
