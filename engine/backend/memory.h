#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace assay {

// Every buffer starts at a multiple of this. So must a slice, unless its factory asks for more.
inline constexpr size_t buffer_alignment = 512;

// Bytes that a backend's kernels can use. It may be empty.
// Reads and writes return when they are done, and all three take their turn behind the kernels already started.
class Buffer {
 public:
  virtual ~Buffer() = default;

  virtual size_t size() const = 0;
  virtual void write(size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(size_t offset, std::span<std::byte> bytes) const = 0;
  virtual void fill(size_t offset, size_t count, std::byte value) = 0;
  // Part of a buffer that came from allocate(), which it keeps alive.
  virtual std::shared_ptr<Buffer> slice(size_t offset, size_t count) = 0;

  // Not null if the factory exports MemoryKind::host_pointer.
  virtual std::byte* host_address() const { return nullptr; }
  // An import edge calls the first on its source and the second on its target, on every run. No bytes move.
  virtual void publish_to_host() {}
  virtual void refresh_from_host() {}
};

// Ways in which factories can share memory, as a bit mask.
enum MemoryKind : uint32_t { no_memory_kind = 0, host_pointer = 1, dma_buf = 2 };

// One kind of memory. Two backends that list the same factory exchange tensors directly.
class TensorFactory {
 public:
  struct Traits {
    std::string name;
    bool mappable = true;  // The host can read and write its buffers.
    uint32_t exports = no_memory_kind;
    uint32_t imports = no_memory_kind;
    size_t slice_alignment = buffer_alignment;  // In bytes.
  };

  virtual ~TensorFactory() = default;
  virtual const Traits& traits() const = 0;
  virtual std::shared_ptr<Buffer> allocate(size_t size) = 0;
  // A buffer of this factory over the same bytes. Called only if the source exports a kind that this one imports.
  virtual std::shared_ptr<Buffer> import_buffer(std::shared_ptr<Buffer> source) = 0;
};

// Ordinary memory. There is one such factory in a process.
std::shared_ptr<TensorFactory> host_memory();

}  // namespace assay
