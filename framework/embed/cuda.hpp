// Memory that NVIDIA's OpenCL and CUDA both see. CUDA allocates it, and OpenCL imports it.
#pragma once

#include "device/context.hpp"

namespace clweave {

/// An OpenCL device as CUDA knows it. Thread-safe.
class CudaDevice : public std::enable_shared_from_this<CudaDevice> {
  public:
    /// Null for another maker's device, a driver that imports no memory, or one hidden from CUDA.
    static std::shared_ptr<CudaDevice> of(std::shared_ptr<Context> context);

    CudaDevice(std::shared_ptr<Context> context, int number);
    CudaDevice(const CudaDevice&) = delete;
    CudaDevice& operator=(const CudaDevice&) = delete;
    ~CudaDevice();

    /// At least `bytes`, in CUDA's granules of 2 MiB.
    Memory allocate(int64_t bytes);

    /// Another lease on a buffer that `allocate` gave, or null for any other buffer.
    Memory find(cl_mem buffer);

    /// CUDA's pointer to such a buffer.
    void* address(cl_mem buffer);

    /// Copies to such a buffer on the legacy default stream, and waits for the copy.
    void copy(const void* from, cl_mem to, int64_t bytes);

    /// Waits for every stream, since any of them may be using a buffer that CUDA has seen.
    void wait();

    /// Frees the buffers that are kept for reuse.
    void trim();

    const int ordinal;

  private:
    class Block;

    void give_back(std::unique_ptr<Block> block) noexcept;

    std::shared_ptr<Context> context_;
    int handle_ = 0;
    void* cuda_context_ = nullptr;
    int64_t granule_ = 0;
    std::mutex mutex_;
    std::map<cl_mem, std::weak_ptr<Block>> leased_;
    std::multimap<int64_t, std::unique_ptr<Block>> idle_; ///< by size
    int64_t idle_bytes_ = 0;
};

} // namespace clweave
