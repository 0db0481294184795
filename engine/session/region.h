#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/backend/memory.h"
#include "engine/tensor/tensor.h"

namespace assay {

// Memory that holds one tensor at a time. A guarded block has a margin on either side of the tensor.
struct Block {
  Block(TensorFactory& factory, size_t capacity, bool guarded);

  bool mappable;
  size_t margin;  // Zero without guards, which only mappable memory can have.
  std::shared_ptr<Buffer> buffer;
  std::vector<std::byte> expected;  // With guards: the margins and the tensor, as they must stay.
};

// One tensor's place in a block. Each call that touches the memory is a single transfer.
class Region {
 public:
  Region(std::shared_ptr<Block> block, TensorType type);
  // The same bytes, as another factory sees them.
  Region imported(TensorFactory& factory) const;

  const TensorType& type() const { return type_; }
  Buffer& buffer() const { return *view_; }
  bool is_mappable() const { return block_->mappable; }
  bool is_guarded() const { return block_->margin > 0; }

  Tensor read() const;
  void write(const Tensor& tensor, std::byte poison) const;

  // The rest is for guarded regions. Damage is told by its byte offset from the tensor's start.
  struct Damage {
    int64_t offset;
    bool is_outside;
  };
  // Fills the tensor and its margins, before a kernel writes it.
  void poison(std::byte value) const;
  // After that kernel: checks the margins, and remembers the values.
  std::optional<Damage> accept_written(std::byte poison) const;
  // After a kernel that reads it.
  std::optional<Damage> find_change() const;

 private:
  size_t guarded_size() const { return type_.byte_size() + 2 * block_->margin; }
  std::vector<std::byte> read_with_margins() const;
  std::optional<Damage> margin_damage(std::span<const std::byte> bytes, std::byte poison) const;

  std::shared_ptr<Block> block_;
  TensorType type_;
  std::shared_ptr<Buffer> view_;
};

}  // namespace assay
