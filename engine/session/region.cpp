#include "engine/session/region.h"

#include <algorithm>
#include <cstring>

namespace assay {

Block::Block(TensorFactory& factory, size_t capacity, bool guarded)
    : mappable(factory.traits().mappable),
      margin(guarded && mappable ? factory.traits().slice_alignment : 0),
      buffer(factory.allocate(capacity + 2 * margin)) {}

Region::Region(std::shared_ptr<Block> block, TensorType type)
    : block_(std::move(block)), type_(std::move(type)), view_(block_->buffer) {
  if (view_->size() != type_.byte_size()) view_ = view_->slice(block_->margin, type_.byte_size());
}

Region Region::imported(TensorFactory& factory) const {
  Region region = *this;
  region.view_ = factory.import_buffer(view_);
  return region;
}

Tensor Region::read() const {
  Tensor tensor(type_);
  if (tensor.size() > 0) block_->buffer->read(block_->margin, tensor.mutable_bytes());
  return tensor;
}

void Region::write(const Tensor& tensor, std::byte poison) const {
  std::span<const std::byte> bytes = tensor.bytes();
  if (is_guarded()) {
    block_->expected.assign(guarded_size(), poison);
    std::copy(bytes.begin(), bytes.end(), block_->expected.data() + block_->margin);
    bytes = block_->expected;
  }
  if (!bytes.empty()) block_->buffer->write(0, bytes);
}

void Region::poison(std::byte value) const { block_->buffer->fill(0, guarded_size(), value); }

std::optional<Region::Damage> Region::accept_written(std::byte poison) const {
  block_->expected = read_with_margins();
  return margin_damage(block_->expected, poison);
}

std::optional<Region::Damage> Region::find_change() const {
  const std::vector<std::byte>& expected = block_->expected;
  const std::vector<std::byte> found = read_with_margins();
  if (std::memcmp(found.data(), expected.data(), found.size()) == 0) return std::nullopt;
  if (const std::optional<Damage> damage = margin_damage(found, expected.front())) return damage;
  const int64_t position = std::mismatch(found.begin(), found.end(), expected.begin()).first - found.begin();
  return Damage{position - static_cast<int64_t>(block_->margin), false};
}

std::vector<std::byte> Region::read_with_margins() const {
  std::vector<std::byte> bytes(guarded_size());
  block_->buffer->read(0, bytes);
  return bytes;
}

std::optional<Region::Damage> Region::margin_damage(std::span<const std::byte> bytes, std::byte poison) const {
  const std::byte* start = bytes.data() + block_->margin;
  for (const std::span<const std::byte> margin : {bytes.last(block_->margin), bytes.first(block_->margin)}) {
    const auto changed = std::find_if(margin.begin(), margin.end(), [&](std::byte value) { return value != poison; });
    if (changed != margin.end()) return Damage{&*changed - start, true};
  }
  return std::nullopt;
}

}  // namespace assay
