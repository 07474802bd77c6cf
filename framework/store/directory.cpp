#include "store/directory.hpp"

namespace clweave {

void Directory::enter(const std::shared_ptr<StoredArray>& array) {
    const std::lock_guard lock(mutex_);
    if (arrays_.size() >= 2 * live_at_last_sweep_) {
        std::erase_if(arrays_, [](const auto& known) { return known.expired(); });
        live_at_last_sweep_ = arrays_.size();
    }
    arrays_.push_back(array);
}

std::shared_ptr<StoredArray> Directory::add(ArrayType type, StoredLayout layout) {
    auto array = std::make_shared<StoredArray>(std::move(type), std::move(layout));
    enter(array);
    return array;
}

void Directory::hand_over(const std::shared_ptr<StoredArray>& array) {
    const std::lock_guard lock(mutex_);
    if (std::erase_if(arrays_, [&](const auto& known) { return known.lock() == array; }) > 0) {
        array->keep_in_memory();
        lasting_->enter(array);
    }
}

Memory Directory::take_reserved(ArrayId array, const Context* device, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto entry = reserved_.extract({array, device, bytes});
    return entry ? entry.mapped() : nullptr;
}

std::shared_ptr<StoredArray> Directory::add(const HostArray& array) {
    auto stored = add(array.type);
    stored->insert({Region::whole(array.type.shape), array.data});
    return stored;
}

std::shared_ptr<StoredArray> Directory::add_source(const Graph& graph, const Node& source) {
    auto stored = add(graph.arrays[source.outputs[0]]);
    stored->source = std::make_shared<SourceReader>(graph, source);
    return stored;
}

std::shared_ptr<const DeviceBuffer> Directory::admit(Context& device, Memory memory, int64_t bytes,
                                                     int64_t room,
                                                     std::shared_ptr<std::byte> view) {
    bytes = BufferPool::rounded(bytes);
    const std::lock_guard lock(ledger_->mutex);
    int64_t& held = ledger_->held[&device];
    if (held + bytes > room) {
        return nullptr;
    }
    held += bytes;
    return std::make_shared<DeviceBuffer>(ledger_, device.shared_from_this(), std::move(memory),
                                          bytes, std::move(view));
}

int64_t Directory::bytes_on(const Context* device) const {
    const std::lock_guard lock(ledger_->mutex);
    const auto found = ledger_->held.find(device);
    return found != ledger_->held.end() ? found->second : 0;
}

std::vector<std::shared_ptr<StoredArray>> Directory::live_arrays() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<StoredArray>> live;
    for (const auto& known : arrays_) {
        if (auto array = known.lock()) {
            live.push_back(std::move(array));
        }
    }
    return live;
}

bool Directory::evict(const Context* device) {
    bool moved = lasting_ && lasting_->evict(device);
    for (const auto& array : live_arrays()) {
        moved = array->evict([&](const Context* own) { return own == device; }) || moved;
    }
    return moved;
}

void Directory::clear() {
    for (const auto& array : live_arrays()) {
        array->clear();
    }
}

} // namespace clweave
