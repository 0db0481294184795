#pragma once

#include <string_view>

#include "engine/base/error.h"
#include "engine/session/region.h"

namespace assay::opencl {

// A buffer of a layer's own. If it is not guarded, poison() and check() do nothing.
class Scratch {
 public:
  Scratch(TensorFactory& memory, size_t size, bool is_guarded)
      : region_(std::make_shared<Block>(memory, size, is_guarded), {DType::u8, {static_cast<int64_t>(size)}}) {}

  Buffer& buffer() const { return region_.buffer(); }

  // Other bytes each time, so that a result which depends on them is not repeatable.
  void poison() {
    poison_ ^= std::byte{0x33};
    if (region_.is_guarded()) region_.poison(poison_);
  }

  void check(std::string_view kernels, std::string_view what) const {
    if (!region_.is_guarded()) return;
    if (const auto damage = region_.accept_written(poison_)) {
      throw MemoryFault(MemoryFault::Kind::overrun, text("{} wrote outside {}, at byte offset {} of {} bytes", kernels,
                                                         what, damage->offset, region_.type().byte_size()));
    }
  }

 private:
  Region region_;
  std::byte poison_{0x5A};
};

}  // namespace assay::opencl
