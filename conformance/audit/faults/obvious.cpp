// Faults that nearly every case shows, one for each kind of verdict.
#include <unistd.h>

#include "conformance/audit/faults/families.h"

namespace assay::audit {
namespace {

Tensors with_offset(const Launch& launch, double offset) {
  Tensor y = launch.right()[0];
  for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, y.real(i) + offset);
  return {y};
}

Tensors offset_after_first_run(Launch& launch) {
  const bool is_first = launch.remains.last_outputs.try_emplace(launch.site.layer.id()).second;
  return with_offset(launch, is_first ? 0 : 1);
}

Tensors skip_last_element(Launch& launch) {
  Tensor y = launch.right()[0];
  copy_elements(y, y.size() - 1, launch.unwritten(0), y.size() - 1);
  return {y};
}

Tensors flip_a_bit_of_the_input(Launch& launch) {
  *launch.buffers.inputs[0]->host_address() ^= std::byte{1};
  return launch.right();
}

Tensors wait_for_ever(Launch& /*launch*/) {
  for (;;) pause();
}

}  // namespace

const Faults& obvious_faults() {
  static const Faults all{
      {.kind = "always-wrong", .op = "Tanh", .run = [](Launch& launch) { return with_offset(launch, 1e-4); }},
      {.kind = "always-unstable", .op = "Tanh", .run = offset_after_first_run},
      {.kind = "always-unwritten", .op = "Stack", .run = skip_last_element},
      {.kind = "always-overruns", .op = "SpaceToBatchNd", .run = write_past_the_end},
      {.kind = "always-changes-input", .op = "Relu", .run = flip_a_bit_of_the_input},
      {.kind = "always-throws",
       .op = "Relu",
       .run = [](Launch&) -> Tensors { throw DeviceError("the device is out of resources"); }},
      {.kind = "always-crashes", .op = "Relu", .run = crash, .needs_worker = true},
      {.kind = "always-hangs", .op = "Relu", .run = wait_for_ever, .needs_worker = true},
  };
  return all;
}

}  // namespace assay::audit
