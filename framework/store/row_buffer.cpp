#include "store/row_buffer.hpp"

namespace clweave {

RowBuffer::RowBuffer(Directory& directory, const ArrayType& type, int64_t most_in_memory)
    : directory_(directory), axis_(stream_axis(type).value()),
      stored_(directory.add(type, {.axis = axis_, .most_in_memory = most_in_memory})) {}

Region RowBuffer::region(Rows rows) const {
    Region box = Region::whole(stored_->type().shape);
    box.set(axis_, rows.first, rows.end);
    return box;
}

void RowBuffer::append(std::shared_ptr<std::byte> data, int64_t count) {
    stored_->add(region({rows_, rows_ + count}), std::move(data));
    rows_ += count;
}

void RowBuffer::append(const StoredArray& from, Rows rows) {
    stored_->share(from, region(rows), axis_, rows_ - rows.first);
    rows_ += rows.count();
}

std::shared_ptr<StoredArray> RowBuffer::window(Rows rows) const {
    ArrayType type = stored_->type();
    type.shape[axis_] = rows.count();
    auto array =
        directory_.add(type, {.axis = axis_, .most_in_memory = INT64_MAX, .may_have_gaps = true});
    array->share(*stored_, region(rows), axis_, -rows.first);
    return array;
}

std::shared_ptr<std::byte> RowBuffer::view(Rows rows) const { return stored_->view(region(rows)); }

std::shared_ptr<StoredArray> RowBuffer::whole() {
    stored_->set_shape(region({0, rows_}).shape);
    return stored_;
}

} // namespace clweave
