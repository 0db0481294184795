#include "backends/plugin/guarded_run.h"

#include <algorithm>

#include "engine/backend/runtime.h"
#include "engine/base/limits.h"

namespace assay::plugin {
namespace {

// No limit can be set higher. A greater number is garbage, and so would the extents be that it counts.
constexpr int32_t highest_credible_rank = 1024;

Region guarded_region(const TensorType& type) {
  return {std::make_shared<Block>(*host_memory(), type.byte_size(), true), type};
}

TensorType checked_type(size_t index, AssayType type, int32_t rank, const int64_t* extents) {
  const std::optional<DType> dtype = dtype_from_onnx(type);
  if (!dtype || is_low_bit(*dtype))
    throw DeviceError(text("output {} has the unknown element type {}", index, static_cast<int>(type)));
  if (rank < 0 || rank > highest_credible_rank) throw DeviceError(text("output {} has the rank {}", index, rank));
  const Shape shape(extents, extents + rank);
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; })) {
    throw DeviceError(text("output {} has the shape {}", index, shape));
  }
  return {*dtype, shape};
}

bool can_be_held(const TensorType& type) {
  return is_addressable(type.shape) && is_within(Limit::elements, type.size()) &&
         is_within(Limit::message, type.byte_size());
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
    const TensorType& wanted = self.types_.emplace_back(checked_type(self.types_.size(), type, rank, shape));
    if (!can_be_held(wanted)) {
      // An empty output needs no memory whatever its other extents, so the plug-in may carry on.
      return std::ranges::count(wanted.shape, 0) > 0 ? &self.no_elements_ : nullptr;
    }
    const Region& region = self.outputs_.emplace_back(guarded_region(wanted));
    region.poison(self.poison_);
    return region.buffer().host_address();
  } catch (const std::exception&) {
    self.error_ = std::current_exception();
    return nullptr;
  }
}

void GuardedRun::require_within_limits() const {
  const auto found = std::ranges::find_if_not(types_, can_be_held);
  if (found == types_.end()) return;
  throw HarnessError(text("output {}, {}, is past Assay's limits; see --limit", found - types_.begin(), *found),
                     types_);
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
