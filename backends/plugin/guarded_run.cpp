#include "backends/plugin/guarded_run.h"

#include "engine/base/limits.h"

namespace assay::plugin {
namespace {

Region guarded_region(const TensorType& type) {
  return {std::make_shared<Block>(*host_memory(), type.byte_size(), true), type};
}

TensorType checked_type(size_t index, AssayType type, int32_t rank, const int64_t* extents) {
  const std::optional<DType> dtype = dtype_from_onnx(type);
  if (!dtype) throw DeviceError(text("output {} has the unknown element type {}", index, static_cast<int>(type)));
  if (rank < 0 || !is_within(Limit::rank, rank)) throw DeviceError(text("output {} has the rank {}", index, rank));
  const Shape shape(extents, extents + rank);
  if (!is_addressable(shape) || !is_within(Limit::elements, element_count(shape))) {
    throw DeviceError(text("output {} has the shape {}", index, shape));
  }
  return {*dtype, shape};
}

void reject(const std::optional<Region::Damage>& damage, std::string_view side, size_t index, const Region& region) {
  if (!damage) return;
  throw MemoryFault(damage->is_outside ? MemoryFault::Kind::overrun : MemoryFault::Kind::input_changed,
                    text("the plug-in {} its {} {}, at byte offset {} of {} ({} bytes)",
                         damage->is_outside ? "wrote outside" : "changed", side, index, damage->offset, region.type(),
                         region.type().byte_size()));
}

}  // namespace

GuardedRun::GuardedRun(std::span<const Tensor> inputs, std::byte poison) : poison_(poison) {
  for (const Tensor& input : inputs) {
    const Region& region = inputs_.emplace_back(guarded_region(input.type()));
    region.write(input, poison);
    addresses_.push_back(region.buffer().host_address());
  }
  call_ = {addresses_.data(), add_output, this};
}

void* GuardedRun::add_output(const AssayRun* run, AssayType type, int32_t rank, const int64_t* shape) noexcept {
  auto& self = *static_cast<GuardedRun*>(run->host);
  try {
    const Region& region =
        self.outputs_.emplace_back(guarded_region(checked_type(self.outputs_.size(), type, rank, shape)));
    region.poison(self.poison_);
    return region.buffer().host_address();
  } catch (const std::exception&) {
    self.error_ = std::current_exception();
    return nullptr;
  }
}

std::vector<Tensor> GuardedRun::outputs() const {
  if (error_) std::rethrow_exception(error_);
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    reject(outputs_[i].accept_written(poison_), "output", i, outputs_[i]);
    tensors.push_back(outputs_[i].read());
  }
  for (size_t i = 0; i < inputs_.size(); ++i) reject(inputs_[i].find_change(), "input", i, inputs_[i]);
  return tensors;
}

}  // namespace assay::plugin
