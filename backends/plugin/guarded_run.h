#pragma once

#include <assay_plugin.h>

#include <exception>

#include "engine/session/region.h"

namespace assay::plugin {

// The buffers of one run, between guard bytes. Outputs hold the poison until they are written.
class GuardedRun {
 public:
  GuardedRun(std::span<const Tensor> inputs, std::byte poison);
  GuardedRun(const GuardedRun&) = delete;
  GuardedRun& operator=(const GuardedRun&) = delete;

  const AssayRun& call() { return call_; }
  // After the run, whatever its status. Throws HarnessError if the plug-in was denied an output for its size.
  void require_within_limits() const;
  // After the run. Throws MemoryFault if the plug-in strayed, and DeviceError if it asked for an impossible output.
  std::vector<Tensor> outputs() const;

 private:
  static void* add_output(const AssayRun* run, AssayType type, int32_t rank, const int64_t* shape) noexcept;

  std::byte poison_;
  std::vector<Region> inputs_;
  std::vector<Region> outputs_;
  std::vector<TensorType> types_;  // Of the outputs that it asked for, also those that it did not get.
  alignas(64) std::byte no_elements_{};
  std::vector<const void*> addresses_;
  std::exception_ptr error_;  // It cannot be thrown through C.
  AssayRun call_{};
};

}  // namespace assay::plugin
