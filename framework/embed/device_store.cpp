#include "embed/device_store.hpp"

#include "core/system.hpp"

namespace clweave {

DeviceStore::DeviceStore(const PipelineSettings& settings)
    : devices_(settings.devices), memory_cap_(memory_cap_of(settings)) {}

const Workers& DeviceStore::workers() {
    refuse_after_fork();
    const std::lock_guard lock(mutex_);
    if (workers_.empty()) {
        workers_ = local_workers({devices_for_jobs(devices_).at(0)}, memory_cap_);
    }
    return workers_;
}

Context& DeviceStore::context() { return static_cast<LocalWorker&>(*workers()[0]).context(); }

CudaDevice* DeviceStore::cuda() {
    Context& device = context();
    const std::lock_guard lock(mutex_);
    if (!cuda_) {
        cuda_ = CudaDevice::of(device.shared_from_this());
    }
    return cuda_->get();
}

// One core copies to pinned memory far more slowly than the bus takes it away.
void DeviceStore::in_parts(int64_t bytes,
                           const std::function<void(Transfers&, int64_t, int64_t)>& copy) {
    constexpr int64_t least_part = 4 * Transfers::piece_bytes;
    Context& device = context();
    const int64_t lanes = device.device().shares_host_memory ? 1 : workers_[0]->info.lanes;
    const int64_t part = std::max(ceil_div(bytes, lanes * 4096) * 4096, least_part);
    const auto copy_part = [&](size_t number) {
        const int64_t first = static_cast<int64_t>(number) * part;
        Lane& lane = device.lane(number);
        const std::lock_guard lock(lane.mutex);
        try {
            copy(lane.transfers, first, std::min(part, bytes - first));
        } catch (const Error&) {
            lane.drain();
            throw;
        }
        lane.finish();
    };
    if (bytes > part) {
        parallel_for(ceil_div(bytes, part), copy_part);
    } else {
        copy_part(0);
    }
}

// What is left of the device is for the runs that read the arrays.
Memory DeviceStore::memory_with_room(int64_t bytes) {
    Context& device = context();
    const int64_t cap = device.limits().memory_bytes;
    const bool fits =
        bytes > 0 && bytes <= cap / 2 && lasting_->bytes_on(&device) + bytes <= cap / 4 * 3;
    return fits ? device.lane(0).acquire(bytes) : nullptr;
}

Stored DeviceStore::adopt(const ArrayType& type, Memory memory, bool pinned) {
    const StoredLayout layout{.most_in_memory = INT64_MAX};
    Stored array =
        pinned ? std::make_shared<StoredArray>(type, layout) : lasting_->add(type, layout);
    array->insert({Region::whole(type.shape), nullptr,
                   lasting_->admit(context(), std::move(memory), type.bytes(), INT64_MAX)});
    return array;
}

Stored DeviceStore::upload(const ArrayType& type, const std::byte* data) {
    try {
        if (const Memory memory = memory_with_room(type.bytes())) {
            in_parts(type.bytes(), [&](Transfers& transfers, int64_t first, int64_t bytes) {
                transfers.write({memory.get(), first, bytes}, data + first);
            });
            bytes_to_device_ += type.bytes();
            return adopt(type, memory, false);
        }
    } catch (const Error& error) {
        if (error.cause != Error::Cause::memory) {
            throw;
        }
    }
    const HostArray copy = HostArray::allocate(type);
    std::copy_n(data, type.bytes(), copy.data.get());
    return lasting_->add(copy);
}

Memory DeviceStore::buffer_of(const StoredArray& array) {
    const Region whole = Region::whole(array.type().shape);
    const auto pieces = array.pieces_on(&context(), whole);
    if (pieces.size() != 1 || pieces[0].packed() != whole) {
        return nullptr;
    }
    return {pieces[0].buffer, pieces[0].buffer->memory().get()};
}

void DeviceStore::download(const StoredArray& array, std::byte* data) {
    if (const Memory memory = buffer_of(array)) {
        in_parts(array.type().bytes(), [&](Transfers& transfers, int64_t first, int64_t bytes) {
            transfers.read({memory.get(), first, bytes}, data + first);
        });
    } else if (array.type().count() > 0) {
        array.read(Region::whole(array.type().shape), data);
    }
    bytes_from_device_ += array.uses_a_device() ? array.type().bytes() : 0;
}

Memory DeviceStore::allocate_shared(int64_t bytes) {
    CudaDevice* const device = cuda();
    if (device == nullptr) {
        throw invalid(context().device().name, " cannot share memory with CUDA; copy the values "
                                               "through the host");
    }
    for (int attempt = 0;; ++attempt) {
        try {
            return device->allocate(bytes);
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory || attempt == 2) {
                throw;
            }
        }
        if (attempt == 1) {
            lasting_->evict(&context());
        }
        workers_[0]->rest(nullptr);
        device->trim();
    }
}

Stored DeviceStore::shared_with_cuda(const StoredArray& array) {
    const ArrayType& type = array.type();
    const Region whole = Region::whole(type.shape);
    if (const Memory own = buffer_of(array); own && cuda() != nullptr) {
        if (Memory shared = cuda()->find(own.get())) {
            return adopt(type, std::move(shared), true);
        }
    }
    const Memory memory = allocate_shared(type.bytes());
    if (const auto pieces = array.pieces_on(&context(), whole); !pieces.empty()) {
        in_parts(0, [&](Transfers& transfers, int64_t /*first*/, int64_t /*bytes*/) {
            for (const StoredPiece& piece : pieces) {
                piece.for_rows(whole, size_of(type.dtype), [&](const RowCopy& rows) {
                    transfers.copy(piece.buffer->memory().get(), memory.get(), rows);
                });
            }
        });
    } else {
        const auto data = array.view(whole);
        in_parts(type.bytes(), [&](Transfers& transfers, int64_t first, int64_t bytes) {
            transfers.write({memory.get(), first, bytes}, data.get() + first);
        });
        bytes_to_device_ += type.bytes();
    }
    return adopt(type, memory, true);
}

Arrays DeviceStore::run(Job& job, Arrays inputs, const Reservations& reservations) {
    refuse_after_fork();
    auto directory = std::make_shared<Directory>(lasting_);
    for (const auto& [array, memory] : reservations) {
        directory->reserve(array, &context(), memory, job.graph().arrays[array].bytes());
    }
    JobResult done = job.run_in(std::move(directory), std::move(inputs));
    commit_unless_interrupted(done);
    ++runs_;
    kernel_launches_ += done.measurements.kernel_launches;
    bytes_to_device_ += done.measurements.bytes_to_device;
    bytes_from_device_ += done.measurements.bytes_from_device;
    return std::move(done.stored);
}

std::map<std::string, int64_t> DeviceStore::counters() {
    const std::lock_guard lock(mutex_);
    return {{"plans", plans},
            {"runs", runs_},
            {"kernel_launches", kernel_launches_},
            {"bytes_to_device", bytes_to_device_},
            {"bytes_from_device", bytes_from_device_},
            {"bytes_on_device", workers_.empty() ? 0 : lasting_->bytes_on(workers_[0]->place())}};
}

} // namespace clweave
