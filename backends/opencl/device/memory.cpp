#include "backends/opencl/device/memory.h"

namespace assay::opencl {
namespace {

// The memory that a buffer and its slices share.
struct Allocation {
  cl::CommandQueue queue;
  std::shared_ptr<Buffer> host;  // Holds the bytes, if they are in ordinary memory.
  cl::Buffer whole;
  bool is_direct = false;  // The host may touch those bytes whenever the queue is idle.

  // OpenCL keeps its own memory until the kernels that use it have ended, but it cannot keep ours.
  ~Allocation() {
    if (host) queue.finish();
  }
};

class DeviceBuffer final : public Buffer {
 public:
  DeviceBuffer(std::shared_ptr<Allocation> allocation, cl::Buffer handle, size_t origin, size_t size)
      : allocation_(std::move(allocation)), handle_(std::move(handle)), origin_(origin), size_(size) {}

  cl_mem handle() const { return handle_(); }
  size_t size() const override { return size_; }

  void write(size_t offset, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    if (allocation_->is_direct) return idle_host().write(origin_ + offset, bytes);
    check(queue().enqueueWriteBuffer(whole(), CL_TRUE, origin_ + offset, bytes.size(), bytes.data()),
          "writing a buffer");
  }

  void read(size_t offset, std::span<std::byte> bytes) const override {
    if (bytes.empty()) return;
    if (allocation_->is_direct) return idle_host().read(origin_ + offset, bytes);
    check(queue().enqueueReadBuffer(whole(), CL_TRUE, origin_ + offset, bytes.size(), bytes.data()),
          "reading a buffer");
  }

  void fill(size_t offset, size_t count, std::byte value) override {
    if (count == 0) return;
    if (allocation_->is_direct) return idle_host().fill(origin_ + offset, count, value);
    check(queue().enqueueFillBuffer(whole(), value, origin_ + offset, count), "filling a buffer");
  }

  std::shared_ptr<Buffer> slice(size_t offset, size_t count) override {
    const cl_buffer_region region{origin_ + offset, count};
    cl::Buffer part;
    if (count > 0) {
      cl_int status = CL_SUCCESS;
      part = allocation_->whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
      check(status, "slicing a buffer");
    }
    return std::make_shared<DeviceBuffer>(allocation_, part, region.origin, count);
  }

  std::byte* host_address() const override {
    return allocation_->host ? allocation_->host->host_address() + origin_ : nullptr;
  }
  void publish_to_host() override { synchronise(CL_MAP_READ); }
  void refresh_from_host() override { synchronise(CL_MAP_WRITE_INVALIDATE_REGION); }

 private:
  const cl::CommandQueue& queue() const { return allocation_->queue; }
  const cl::Buffer& whole() const { return allocation_->whole; }

  Buffer& idle_host() const {
    check(queue().finish(), "waiting for kernels");
    return *allocation_->host;
  }

  // Mapping is how OpenCL makes host and device agree on memory that they share.
  void synchronise(cl_map_flags flags) {
    if (size_ == 0) return;
    cl_int status = CL_SUCCESS;
    void* const mapped = queue().enqueueMapBuffer(whole(), CL_TRUE, flags, origin_, size_, nullptr, nullptr, &status);
    check(status, "mapping a buffer");
    check(queue().enqueueUnmapMemObject(whole(), mapped), "unmapping a buffer");
  }

  std::shared_ptr<Allocation> allocation_;
  cl::Buffer handle_;
  size_t origin_;
  size_t size_;
};

class DeviceMemory final : public TensorFactory {
 public:
  DeviceMemory(const cl::CommandQueue& queue, DeviceTraits device)
      : queue_(queue), context_(queue.getInfo<CL_QUEUE_CONTEXT>()), device_(std::move(device)) {
    traits_.slice_alignment = std::max(buffer_alignment, device_.slice_alignment);
    // Host memory may not be aligned as the device needs it.
    if (!device_.is_cpu || device_.slice_alignment > buffer_alignment) return;
    traits_.exports = traits_.imports = host_pointer;
    is_direct_ = works_in_place();
  }

  const Traits& traits() const override { return traits_; }

  std::shared_ptr<Buffer> allocate(size_t size) override {
    require_buffer_fits(size, device_);
    return buffer_over(traits_.exports == host_pointer ? host_memory()->allocate(size) : nullptr, size);
  }

  std::shared_ptr<Buffer> import_buffer(std::shared_ptr<Buffer> source) override {
    require_buffer_fits(source->size(), device_);
    return buffer_over(source, source->size());
  }

 private:
  // OpenCL lets a driver keep a copy of host memory. One that keeps none spares us a command, and so two switches of
  // thread, for every transfer.
  bool works_in_place() {
    constexpr std::byte mark{0x5A};
    const std::shared_ptr<Buffer> host = host_memory()->allocate(2);
    host->fill(0, 2, std::byte{});
    const std::shared_ptr<Buffer> buffer = buffer_over(host, 2);
    buffer->fill(0, 2, std::byte{});
    check(queue_.finish(), "filling a buffer");
    host->fill(0, 1, mark);
    cl_mem handle = handle_of(buffer.get());
    check(clEnqueueCopyBuffer(queue_(), handle, handle, 0, 1, 1, 0, nullptr, nullptr), "copying within a buffer");
    check(queue_.finish(), "copying within a buffer");
    return host->host_address()[1] == mark;
  }

  std::shared_ptr<Buffer> buffer_over(const std::shared_ptr<Buffer>& host, size_t size) {
    const auto allocation = std::make_shared<Allocation>();
    allocation->queue = queue_;
    allocation->host = host;
    allocation->is_direct = is_direct_;
    if (size > 0) {
      const cl_mem_flags flags = CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0);
      void* const address = host ? host->host_address() : nullptr;
      allocation->whole = create<cl::Buffer>(text("allocating {} bytes", size), context_, flags, size, address);
    }
    return std::make_shared<DeviceBuffer>(allocation, allocation->whole, 0, size);
  }

  cl::CommandQueue queue_;
  cl::Context context_;
  DeviceTraits device_;
  Traits traits_{.name = "opencl"};
  bool is_direct_ = false;
};

}  // namespace

std::shared_ptr<TensorFactory> device_memory(const cl::CommandQueue& queue, const DeviceTraits& device) {
  return std::make_shared<DeviceMemory>(queue, device);
}

cl_mem handle_of(const Buffer* buffer) {
  return buffer != nullptr ? dynamic_cast<const DeviceBuffer&>(*buffer).handle() : nullptr;
}

}  // namespace assay::opencl
