#include "elements.hpp"

#include <memory>

#include <zlib.h>

namespace clweave::io {

MatElements::MatElements(const File& file)
    : file_(file),
      order_(file.peek(header_bytes - 2, 2) == "MI" ? std::endian::big : std::endian::little) {}

MatElements::Tag MatElements::tag_of(const std::string& bytes) const {
    if (bytes.size() < 8) {
        throw bad_file(file_.name(), "is cut off within a variable's header");
    }
    const uint64_t type = decode_unsigned(bytes.substr(0, 4), order_);
    // Up to four bytes may lie in the tag itself, with their count above the type.
    if (type >> 16 != 0) {
        return {type & 0xffff, static_cast<int64_t>(type >> 16), 8};
    }
    const auto count = static_cast<int64_t>(decode_unsigned(bytes.substr(4, 4), order_));
    return {type, count, 8 + ceil_div(count, 8) * 8};
}

std::vector<MatElement> MatElements::list() const {
    constexpr uint64_t compressed = 15;
    std::vector<MatElement> elements;
    for (int64_t at = header_bytes, size = file_.size(); at < size;) {
        const Tag tag = tag_of(file_.peek(at, 8));
        if (tag.type == 0) {
            break; // padding
        }
        if (at + 8 + tag.bytes > size) {
            throw bad_file(file_.name(), "is cut off: a variable needs ", at + 8 + tag.bytes,
                           " bytes, but it has ", size, "; copy or save it again");
        }
        elements.push_back({at, tag.bytes, tag.type == compressed});
        at += 8 + tag.bytes;
    }
    return elements;
}

File MatElements::inflated(const MatElement& element, int64_t most) const {
    constexpr int64_t block = 1 << 18;
    File copy = File::temporary(file_.name());
    copy.write(0, file_.peek(0, header_bytes));
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
    std::string packed;
    std::vector<Bytef> plain(block);
    for (int status = Z_OK; status != Z_STREAM_END;) {
        const auto taken = static_cast<int64_t>(stream.total_in);
        const auto done = static_cast<int64_t>(stream.total_out);
        if (stream.avail_in == 0) {
            packed = file_.peek(element.start + 8 + taken, std::min(block, element.bytes - taken));
            stream.next_in = reinterpret_cast<Bytef*>(packed.data());
            stream.avail_in = static_cast<uInt>(packed.size());
        }
        stream.next_out = plain.data();
        stream.avail_out = block;
        status = inflate(&stream, Z_NO_FLUSH);
        copy.write(header_bytes + done, plain.data(), block - stream.avail_out);
        const auto total = static_cast<int64_t>(stream.total_out);
        const int64_t stated = total < 8 ? 8 : tag_of(copy.peek(header_bytes, 8)).size;
        // Some writers leave the stream open after its last byte.
        status = status == Z_BUF_ERROR && total == stated ? Z_STREAM_END : status;
        if (total > std::min(stated, most) || (status == Z_STREAM_END && total + 8 <= stated)) {
            throw bad_file(file_.name(), "is damaged: a variable inflates to ",
                           total > std::min(stated, most) ? "more" : "less",
                           " than its header states");
        }
        if (status != Z_OK && status != Z_STREAM_END) {
            throw bad_file(file_.name(), "is damaged: a variable does not inflate (",
                           stream.msg != nullptr ? stream.msg : zError(status), ')');
        }
    }
    return copy;
}

void MatElements::require_values(int64_t start, int64_t count) const {
    constexpr std::array<int64_t, 14> type_bytes{0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    const int64_t end = start + tag_of(file_.peek(start, 8)).size;
    // The flags, the lengths and the name come before the real and the imaginary parts.
    for (int64_t at = start + 8, k = 0; k < 4 || (k == 4 && at < end); ++k) {
        const Tag tag = tag_of(file_.peek(at, 8));
        at += tag.size;
        if (at > end || (k >= 3 && (tag.type >= type_bytes.size() ||
                                    tag.bytes != count * type_bytes[tag.type]))) {
            throw bad_file(file_.name(), "is damaged: a variable does not hold the ", count,
                           " values that its header promises");
        }
    }
}

void require_whole_version_4(const File& file) {
    constexpr std::array<uint64_t, 10> value_bytes{8, 4, 4, 2, 2, 1};
    constexpr int64_t header = 20;
    for (int64_t at = 0, size = file.size(); at + header <= size;) {
        const std::string head = file.peek(at, header);
        const auto order =
            decode_unsigned(head.substr(0, 4)) < 1000 ? std::endian::little : std::endian::big;
        const auto field = [&](size_t k) { return decode_unsigned(head.substr(4 * k, 4), order); };
        // The kind, the rows, the columns, whether it is complex, and the length of the name.
        const uint64_t item = value_bytes[field(0) / 10 % 10] * (field(3) != 0 ? 2 : 1);
        at += static_cast<int64_t>(header + field(4) +
                                   std::min<uint64_t>(field(1) * field(2), size) * item);
        if (at > size) {
            throw bad_file(file.name(), "is cut off within a variable; copy or save it again");
        }
    }
}

} // namespace clweave::io
