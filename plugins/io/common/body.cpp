#include "body.hpp"

#include "formats.hpp"

#include <unistd.h>

namespace clweave::io {

Body::Body(const FormatFile& file, int64_t bytes, Header header, int64_t alignment)
    : file_(file.is_live ? File::duplicate(file.descriptor, file.name)
                         : File::for_writing(file.path, file.name)),
      header_(std::move(header)), is_live_(file.is_live), is_stream_(file.is_stream),
      alignment_(alignment) {
    file.require_room(bytes);
    if (header_) {
        file_.show(header_(is_live_ && !is_stream_ ? 0 : bytes));
        start_ = is_stream_ ? 0 : lseek(file_.descriptor(), 0, SEEK_CUR);
    }
}

Body Body::temporary(FormatFile file, int64_t bytes) {
    const File samples = File::temporary(file.name);
    file.path = samples.path();
    Body body(file, 0);
    file.name = cat("$TMPDIR/", file.name.substr(file.name.rfind('/') + 1));
    file.require_room(bytes);
    return body;
}

void Body::write(int64_t offset, const void* data, int64_t bytes) {
    if (!is_live_) {
        file_.write(start_ + offset, data, bytes);
        end_ = std::max(end_, offset + bytes);
        return;
    }
    file_.show({static_cast<const char*>(data), static_cast<size_t>(bytes)});
    end_ += bytes;
    if (header_ && !is_stream_) {
        const std::string header = header_(end_);
        file_.write(start_ - std::ssize(header), header);
    }
}

void Body::close() {
    if (!is_stream_ && end_ % alignment_ != 0) {
        file_.write(start_ + end_, std::string(alignment_ - end_ % alignment_, '\0'));
    }
    file_.close();
}

void PackedWriter::check(const FormatFile& file) {
    require_one_input(file);
    if (file.is_live) {
        require_growth_along(0, file.stage.inputs);
    }
}

PackedWriter::PackedWriter(const FormatFile& file, Body::Header header)
    : type_(file.stage.input()),
      body_(file, stored_bytes(type_, size_of(type_.dtype)), std::move(header)) {}

void PackedWriter::write(const std::vector<Block>& inputs) {
    const int64_t item = size_of(type_.dtype);
    for_each_run(inputs[0].region, type_.shape, [&](int64_t index, int64_t done, int64_t count) {
        body_.write(index * item, inputs[0].data + done * item, count * item);
    });
}

} // namespace clweave::io
