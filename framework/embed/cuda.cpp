#include "embed/cuda.hpp"

#include <clweave/sdk/array.hpp>
#include <clweave/sdk/loaded_library.hpp>

#include <unistd.h>

namespace clweave {
namespace {

// From cl_khr_device_uuid and cl_khr_external_memory, which older headers lack.
constexpr cl_device_info device_uuid = 0x106A;
constexpr cl_ulong memory_handle_opaque_fd = 0x2060;

using Uuid = std::array<char, 16>;
using Address = unsigned long long;
using Allocation = unsigned long long;

// CUDA's driver API, declared here so that building needs no CUDA. These two are
// CUmemAllocationProp and CUmemAccessDesc, set for a device's own memory.
struct AllocationProperties {
    int type = 1;         // pinned
    int handle_types = 1; // a POSIX file descriptor
    int location_type = 1;
    int device = 0;
    void* windows_only = nullptr;
    std::array<char, 8> flags{};
};

struct AccessDescription {
    int location_type = 1;
    int device = 0;
    int flags = 3; // read and write
};

struct CudaDriver : LoadedLibrary {
    CudaDriver() : LoadedLibrary("libcuda.so.1", "sharing memory with CUDA", "") {}

    /// Calling it throws unless it succeeds.
    template <class... Arguments> struct Function {
        const char* name;
        int (*unchecked)(Arguments...);

        void operator()(Arguments... arguments) const { check(unchecked(arguments...), name); }
    };

    struct Symbol {
        const char* name;
        void* address;

        template <class... Arguments> operator Function<Arguments...>() const {
            return {name, reinterpret_cast<int (*)(Arguments...)>(address)};
        }
    };

    [[nodiscard]] Symbol symbol(const char* name) const { return {name, find(name)}; }
    static void check(int code, const char* call);

    Function<unsigned> init = symbol("cuInit");
    Function<int, const char**> error_name = symbol("cuGetErrorName");
    Function<int*> device_count = symbol("cuDeviceGetCount");
    Function<int*, int> device = symbol("cuDeviceGet");
    Function<Uuid*, int> uuid = symbol("cuDeviceGetUuid_v2");
    Function<void**, int> retain_context = symbol("cuDevicePrimaryCtxRetain");
    Function<int> release_context = symbol("cuDevicePrimaryCtxRelease_v2");
    Function<void*> push_context = symbol("cuCtxPushCurrent_v2");
    Function<void**> pop_context = symbol("cuCtxPopCurrent_v2");
    Function<> wait_for_context = symbol("cuCtxSynchronize");
    Function<void*> wait_for_stream = symbol("cuStreamSynchronize");
    Function<Address, Address, size_t, void*> copy = symbol("cuMemcpyDtoDAsync_v2");
    Function<size_t*, const AllocationProperties*, int> granularity =
        symbol("cuMemGetAllocationGranularity");
    Function<Allocation*, size_t, const AllocationProperties*, unsigned long long> create =
        symbol("cuMemCreate");
    Function<Allocation> release = symbol("cuMemRelease");
    Function<Address*, size_t, size_t, Address, unsigned long long> reserve =
        symbol("cuMemAddressReserve");
    Function<Address, size_t> free_addresses = symbol("cuMemAddressFree");
    Function<Address, size_t, size_t, Allocation, unsigned long long> map = symbol("cuMemMap");
    Function<Address, size_t> unmap = symbol("cuMemUnmap");
    Function<Address, size_t, const AccessDescription*, size_t> set_access =
        symbol("cuMemSetAccess");
    Function<int*, Allocation, int, unsigned long long> export_handle =
        symbol("cuMemExportToShareableHandle");
};

const CudaDriver& cuda_driver() {
    static const CudaDriver driver;
    return driver;
}

void CudaDriver::check(int code, const char* call) {
    constexpr int out_of_memory = 2;
    if (code != 0) {
        const char* name = nullptr;
        cuda_driver().error_name.unchecked(code, &name);
        throw failure(call, " failed with ", name != nullptr ? name : cat(code))
            .caused_by(code == out_of_memory ? Error::Cause::memory : Error::Cause::job);
    }
}

// Leaves the calling thread with the CUDA context that it had. A failure shows in the next call.
class CurrentContext {
  public:
    explicit CurrentContext(void* context)
        : is_pushed_(cuda_driver().push_context.unchecked(context) == 0) {}
    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;

    ~CurrentContext() {
        if (void* popped = nullptr; is_pushed_) {
            cuda_driver().pop_context.unchecked(&popped);
        }
    }

  private:
    bool is_pushed_;
};

// It came with OpenCL 3.0, and the framework links only to 1.2.
auto buffer_importer() {
    using Create = cl_mem (*)(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*);
    return reinterpret_cast<Create>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
}

} // namespace

class CudaDevice::Block {
  public:
    Block(const CudaDevice& device, int64_t size) : bytes(size), device_(device) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    ~Block() {
        const CudaDriver& driver = cuda_driver();
        {
            const CurrentContext current(device_.cuda_context_);
            driver.wait_for_context.unchecked();
        }
        buffer.reset();
        const CurrentContext current(device_.cuda_context_);
        if (address != 0) {
            driver.unmap.unchecked(address, bytes);
            driver.free_addresses.unchecked(address, bytes);
        }
        if (allocation_) {
            driver.release.unchecked(*allocation_);
        }
    }

    /// Apart from the constructor, so that the destructor undoes the steps before a failure.
    void create() {
        const int descriptor = create_in_cuda();
        const std::array<cl_ulong, 3> properties{memory_handle_opaque_fd,
                                                 static_cast<cl_ulong>(descriptor), 0};
        cl_int code = CL_SUCCESS;
        buffer.reset(buffer_importer()(device_.context_->handle(), properties.data(),
                                       CL_MEM_READ_WRITE, bytes, nullptr, &code));
        // OpenCL owns a descriptor that it has imported.
        if (code != CL_SUCCESS) {
            close(descriptor);
        }
        check_cl(code, "clCreateBufferWithProperties");
    }

    const int64_t bytes;
    Address address = 0;
    MemoryHandle buffer;

  private:
    int create_in_cuda() {
        const CudaDriver& driver = cuda_driver();
        const CurrentContext current(device_.cuda_context_);
        const AllocationProperties properties{.device = device_.ordinal};
        const AccessDescription access{.device = device_.ordinal};
        Allocation allocation = 0;
        driver.create(&allocation, bytes, &properties, 0);
        allocation_ = allocation;
        driver.reserve(&address, bytes, 0, 0, 0);
        driver.map(address, bytes, 0, allocation, 0);
        driver.set_access(address, bytes, &access, 1);
        int descriptor = -1;
        driver.export_handle(&descriptor, allocation, properties.handle_types, 0);
        return descriptor;
    }

    const CudaDevice& device_;
    std::optional<Allocation> allocation_;
};

std::shared_ptr<CudaDevice> CudaDevice::of(std::shared_ptr<Context> context) {
    const DeviceInfo& info = context->device();
    const auto extensions = query_cl<std::string>(clGetDeviceInfo, info.id, CL_DEVICE_EXTENSIONS);
    if (!info.platform.starts_with("NVIDIA") || buffer_importer() == nullptr ||
        extensions.find("cl_khr_external_memory_opaque_fd") == std::string::npos) {
        return nullptr;
    }
    const CudaDriver& driver = cuda_driver();
    driver.init(0);
    int count = 0;
    driver.device_count(&count);
    for (int number = 0; number < count; ++number) {
        int handle = 0;
        Uuid uuid{};
        driver.device(&handle, number);
        driver.uuid(&uuid, handle);
        if (uuid == query_cl<Uuid>(clGetDeviceInfo, info.id, device_uuid)) {
            return std::make_shared<CudaDevice>(std::move(context), number);
        }
    }
    return nullptr;
}

CudaDevice::CudaDevice(std::shared_ptr<Context> context, int number)
    : ordinal(number), context_(std::move(context)) {
    const CudaDriver& driver = cuda_driver();
    const AllocationProperties properties{.device = ordinal};
    size_t granule = 0;
    driver.device(&handle_, ordinal);
    driver.granularity(&granule, &properties, 0);
    granule_ = static_cast<int64_t>(granule);
    driver.retain_context(&cuda_context_, handle_);
}

CudaDevice::~CudaDevice() {
    idle_.clear();
    cuda_driver().release_context.unchecked(handle_);
}

Memory CudaDevice::allocate(int64_t bytes) {
    bytes = std::max<int64_t>(ceil_div(bytes, granule_), 1) * granule_;
    std::unique_lock lock(mutex_);
    auto idle = idle_.extract(bytes);
    idle_bytes_ -= idle ? bytes : 0;
    lock.unlock();
    auto block = idle ? std::move(idle.mapped()) : std::make_unique<Block>(*this, bytes);
    if (block->buffer) {
        // A library drops its tensor as soon as the last kernel that uses it is queued.
        wait();
    } else {
        block->create();
    }
    const std::shared_ptr<Block> lease(block.release(), [self = shared_from_this()](Block* done) {
        self->give_back(std::unique_ptr<Block>(done));
    });
    lock.lock();
    leased_[lease->buffer.get()] = lease;
    return {lease, lease->buffer.get()};
}

// Allocating takes far longer than most runs, so some of the device's memory is kept for reuse.
void CudaDevice::give_back(std::unique_ptr<Block> block) noexcept {
    const int64_t most_idle = context_->limits().memory_bytes / 16;
    const std::lock_guard lock(mutex_);
    leased_.erase(block->buffer.get());
    if (const int64_t bytes = block->bytes; bytes <= most_idle) {
        while (idle_bytes_ + bytes > most_idle) {
            idle_bytes_ -= idle_.extract(std::prev(idle_.end())).key();
        }
        idle_bytes_ += bytes;
        idle_.emplace(bytes, std::move(block));
    }
}

void CudaDevice::trim() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
    idle_bytes_ = 0;
}

Memory CudaDevice::find(cl_mem buffer) {
    const std::lock_guard lock(mutex_);
    const auto found = leased_.find(buffer);
    return found != leased_.end() ? Memory(found->second.lock(), buffer) : nullptr;
}

void* CudaDevice::address(cl_mem buffer) {
    std::unique_lock lock(mutex_);
    const auto block = leased_.at(buffer).lock();
    lock.unlock();
    return reinterpret_cast<void*>(block->address); // NOLINT(performance-no-int-to-ptr)
}

void CudaDevice::copy(const void* from, cl_mem to, int64_t bytes) {
    const CurrentContext current(cuda_context_);
    cuda_driver().copy(reinterpret_cast<Address>(address(to)), reinterpret_cast<Address>(from),
                       bytes, nullptr);
    cuda_driver().wait_for_stream(nullptr);
}

void CudaDevice::wait() {
    const CurrentContext current(cuda_context_);
    cuda_driver().wait_for_context();
}

} // namespace clweave
