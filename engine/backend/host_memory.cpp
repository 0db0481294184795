#include <algorithm>
#include <new>

#include "engine/backend/memory.h"

namespace assay {
namespace {

class HostBuffer final : public Buffer {
 public:
  HostBuffer(std::shared_ptr<void> owner, std::byte* data, size_t size)
      : owner_(std::move(owner)), data_(data), size_(size) {}

  size_t size() const override { return size_; }
  void write(size_t offset, std::span<const std::byte> bytes) override {
    std::copy(bytes.begin(), bytes.end(), data_ + offset);
  }
  void read(size_t offset, std::span<std::byte> bytes) const override {
    std::copy_n(data_ + offset, bytes.size(), bytes.begin());
  }
  void fill(size_t offset, size_t count, std::byte value) override { std::fill_n(data_ + offset, count, value); }
  std::shared_ptr<Buffer> slice(size_t offset, size_t count) override {
    return std::make_shared<HostBuffer>(owner_, data_ + offset, count);
  }
  std::byte* host_address() const override { return data_; }

 private:
  std::shared_ptr<void> owner_;
  std::byte* data_;
  size_t size_;
};

class HostMemory final : public TensorFactory {
 public:
  const Traits& traits() const override { return traits_; }

  std::shared_ptr<Buffer> allocate(size_t size) override {
    static constexpr std::align_val_t alignment{buffer_alignment};
    const std::shared_ptr<void> block(operator new(size, alignment), [](void* p) { operator delete(p, alignment); });
    return std::make_shared<HostBuffer>(block, static_cast<std::byte*>(block.get()), size);
  }

  std::shared_ptr<Buffer> import_buffer(std::shared_ptr<Buffer> source) override {
    return std::make_shared<HostBuffer>(source, source->host_address(), source->size());
  }

 private:
  Traits traits_{.name = "host", .exports = host_pointer, .imports = host_pointer};
};

}  // namespace

std::shared_ptr<TensorFactory> host_memory() {
  static const auto factory = std::make_shared<HostMemory>();
  return factory;
}

}  // namespace assay
