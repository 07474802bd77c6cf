#include "store/device_buffer.hpp"

#include "store/boxes.hpp"

namespace clweave {

DeviceBuffer::~DeviceBuffer() {
    const std::lock_guard lock(ledger_->mutex);
    ledger_->held[device()] -= bytes_;
}

void DeviceBuffer::read(std::byte* to, const RowCopy& rows) const {
    if (view_) {
        copy_rows(view_.get(), to, rows);
        ledger_->bytes_read += rows.rows * rows.row_bytes;
        return;
    }
    try {
        Lane& lane = device_->spare_lane();
        const std::lock_guard lock(lane.mutex);
        lane.transfers.read(memory_.get(), to, rows);
        ledger_->bytes_read += rows.rows * rows.row_bytes;
    } catch (const Error& error) {
        ledger_->lost = device();
        // The cause is not that of the device whose chunk wanted the piece.
        throw failure("cannot read a result back from ", device_->device().name, ": ",
                      error.what());
    }
}

} // namespace clweave
